package monitor

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// signs are what the judge has yet to look at.
type signs struct {
	judge  *chore
	judged *Census // the judge's own

	mu       sync.Mutex
	circuits map[model.ID]circuitSigns
	// open is the endpoints whose circuits are stored as open, as far as this node knows.
	open map[model.ID]bool
}

// circuitSigns are when a circuit last opened on this node, and when it last was seen closed.
type circuitSigns struct{ opened, closed time.Time }

func (s *signs) noteCircuit(endpoint model.ID, open bool, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.circuits[endpoint]
	if open && at.After(c.opened) {
		c.opened = at
		if s.open == nil {
			s.open = map[model.ID]bool{}
		}
		s.open[endpoint] = true
	} else if !open && at.After(c.closed) {
		c.closed = at
	}
	if s.circuits[endpoint] = c; s.open[endpoint] {
		s.judge.ask()
	}
}

func (s *signs) noteOpen(alerts []store.Alert) {
	open := map[model.ID]bool{}
	for _, a := range alerts {
		if a.Kind == CircuitOpen {
			open[a.Subject] = true
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for endpoint, c := range s.circuits {
		open[endpoint] = open[endpoint] || !c.opened.IsZero()
	}
	s.open = open
}

// judgeCircuits stores the state of the circuits that this node runs, where other nodes can read it.
func (m *Monitor) judgeCircuits(ctx context.Context) error {
	m.signs.mu.Lock()
	seen := m.signs.circuits
	m.signs.circuits = map[model.ID]circuitSigns{}
	m.signs.mu.Unlock()
	for endpoints := range slices.Chunk(slices.Collect(maps.Keys(seen)), alertsPerWrite) {
		if err := m.storeCircuits(ctx, endpoints, seen); err != nil {
			for endpoint, c := range seen {
				m.signs.noteCircuit(endpoint, true, c.opened)
				m.signs.noteCircuit(endpoint, false, c.closed)
			}
			return err
		}
		for _, endpoint := range endpoints {
			delete(seen, endpoint)
		}
	}
	return nil
}

func (m *Monitor) storeCircuits(ctx context.Context, endpoints []model.ID, seen map[model.ID]circuitSigns) error {
	var open []store.Alert
	for _, id := range endpoints {
		if e := m.catalog.EndpointByID(id); e != nil && !seen[id].opened.IsZero() {
			a := endpointAlert(CircuitOpen, e, seen[id].opened)
			matters, err := m.matters(ctx, e, a.Since)
			if err != nil {
				return err
			}
			a.Silent = !matters
			open = append(open, a)
		}
	}
	if err := m.changeAlerts(ctx, nil, open); err != nil {
		return err
	}
	alerts, err := m.store.AlertsOf(ctx, endpoints)
	var end []model.ID
	for _, a := range alerts {
		// A success from before it opened, on this node or another, says nothing.
		if a.Kind == CircuitOpen && !seen[a.Subject].closed.Before(a.Since) && !m.circuits.CircuitOpen(a.Subject) {
			end = append(end, a.ID)
		}
	}
	if err != nil {
		return err
	}
	return m.changeAlerts(ctx, end, nil)
}

// matters reports whether a circuit holds back, or was opened by, anything but alerts.
func (m *Monitor) matters(ctx context.Context, e *catalog.Endpoint, opened time.Time) (bool, error) {
	if waiting, err := m.store.QueuedBefore(ctx, e.ID, catalog.AlertSource, time.Now().Add(time.Hour)); waiting || err != nil {
		return waiting, err
	}
	return m.store.FailedSince(ctx, e.ID, catalog.AlertSource, opened.Add(-e.Timeout-time.Second))
}
