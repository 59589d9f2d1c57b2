package monitor

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// The kinds of alert.
const (
	DeadLetters = "dead_letters"
	CircuitOpen = "circuit_open"
	BacklogOld  = "backlog_old"
	Refusing    = "source_refusing"
)

const (
	judgeEvery = 200 * time.Millisecond
	// alertsPerWrite bounds how long a change keeps other writers waiting.
	alertsPerWrite = 50
)

type alertKey struct {
	subject model.ID
	kind    string
}

func endpointAlert(kind string, e *catalog.Endpoint, since time.Time) store.Alert {
	return store.Alert{Tenant: e.Tenant, Kind: kind, Subject: e.ID, Name: e.Name, Consumer: e.Consumer, Since: since}
}

func sourceAlert(s *catalog.Source, r store.Refusal) store.Alert {
	return store.Alert{Tenant: s.Tenant, Kind: Refusing, Subject: s.ID, Name: s.Name, Consumer: s.Consumer, Cause: r.Code, Since: r.LastAt}
}

// alarming leaves out a pause and an outage, which are not the source's trouble.
func (m *Monitor) alarming(r store.Refusal) bool {
	return r.Status < http.StatusInternalServerError && time.Since(r.LastAt) < m.catalog.Settings().RefusalQuiet
}

func (m *Monitor) changeAlerts(ctx context.Context, end []model.ID, open []store.Alert) error {
	for chunk := range slices.Chunk(end, alertsPerWrite) {
		if err := m.store.ChangeAlerts(ctx, chunk, nil); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(open, alertsPerWrite) {
		if err := m.store.ChangeAlerts(ctx, nil, chunk); err != nil {
			return err
		}
	}
	if len(end)+len(open) > 0 {
		m.herald.ask()
	}
	return nil
}

// judge opens and ends alerts. The census only says where to look: it may be
// older than another node's, so each change rests on what the database holds now.
func (m *Monitor) judge(ctx context.Context) (time.Duration, error) {
	if err := m.judgeCircuits(ctx); err != nil {
		return 0, err
	}
	c, _, _ := m.census.latest()
	if c == nil || c == m.signs.judged {
		return 0, nil
	}
	alerts, err := m.store.OpenAlerts(ctx)
	if err == nil && len(alerts) > 0 {
		// Another node may have raised one for something so new that this node would take it for deleted.
		err = m.catalog.Sync(ctx)
	}
	if err != nil {
		return 0, err
	}
	if err := errors.Join(m.endAlerts(ctx, c, alerts), m.openAlerts(ctx, c, alerts)); err != nil {
		return 0, err
	}
	m.signs.judged = c
	m.signs.noteOpen(alerts)
	m.herald.ask() // for what a node left unannounced when it stopped
	return 0, nil
}

func (m *Monitor) endAlerts(ctx context.Context, c *Census, alerts []store.Alert) error {
	var end []model.ID
	for _, a := range alerts {
		lasts, err := m.lasts(ctx, c, a)
		if err != nil {
			return err
		}
		if !lasts {
			end = append(end, a.ID)
		}
	}
	return m.changeAlerts(ctx, end, nil)
}

func (m *Monitor) lasts(ctx context.Context, c *Census, a store.Alert) (bool, error) {
	if a.Kind == Refusing {
		if s := m.catalog.Source(a.Tenant, a.Name); s == nil || s.ID != a.Subject {
			return false, nil
		}
		refusals, err := m.Refusals(ctx, a.Subject)
		return slices.ContainsFunc(refusals, m.alarming), err
	}
	e, load := m.catalog.EndpointByID(a.Subject), c.Endpoints[a.Subject]
	var before Load
	if m.signs.judged != nil {
		before = m.signs.judged.Endpoints[a.Subject]
	}
	switch {
	case e == nil:
		return false, nil
	case a.Kind == CircuitOpen:
		return e.Circuit.Failures > 0, nil
	case a.Kind == DeadLetters && load.Dead.Count > 0 && load.Dead == before.Dead:
		return true, nil
	case a.Kind == DeadLetters:
		_, dead, err := m.deadCause(ctx, e)
		return dead, err
	}
	// It ends at half the age that starts it, so that a backlog near that age does not flap.
	young := time.Now().Add(-m.catalog.Settings().BacklogAge / 2)
	if olderThan(load.Backlog, young) && load.Backlog == before.Backlog {
		return true, nil
	}
	return m.store.QueuedBefore(ctx, e.ID, catalog.AlertSource, young)
}

func olderThan(p store.Pile, t time.Time) bool { return p.Count > 0 && p.Since < t.UnixMilli() }

// deadCause leaves alerts out, as every judgement does, so that an alert's own failure raises none.
func (m *Monitor) deadCause(ctx context.Context, e *catalog.Endpoint) (cause string, found bool, err error) {
	if cause, err = m.store.DeadCause(ctx, e.ID, catalog.AlertSource); errors.Is(err, store.ErrNotFound) {
		return "", false, nil
	}
	return cause, err == nil, err
}

func (m *Monitor) openAlerts(ctx context.Context, c *Census, alerts []store.Alert) error {
	isOpen := make(map[alertKey]bool, len(alerts))
	for _, a := range alerts {
		isOpen[alertKey{a.Subject, a.Kind}] = true
	}
	var open []store.Alert
	old := time.Now().Add(-m.catalog.Settings().BacklogAge)
	for id, load := range c.Endpoints {
		e := m.catalog.EndpointByID(id)
		if e != nil && load.Dead.Count > 0 && !isOpen[alertKey{id, DeadLetters}] {
			a := endpointAlert(DeadLetters, e, time.Now())
			var found bool
			var err error
			if a.Cause, found, err = m.deadCause(ctx, e); err != nil {
				return err
			} else if found {
				open = append(open, a)
			}
		}
		if e != nil && olderThan(load.Backlog, old) && !isOpen[alertKey{id, BacklogOld}] {
			if found, err := m.store.QueuedBefore(ctx, id, catalog.AlertSource, old); err != nil {
				return err
			} else if found {
				open = append(open, endpointAlert(BacklogOld, e, time.Now()))
			}
		}
		if len(open) >= alertsPerWrite { // while it is still true
			if err := m.changeAlerts(ctx, nil, open); err != nil {
				return err
			}
			open = nil
		}
	}
	return m.changeAlerts(ctx, nil, open)
}
