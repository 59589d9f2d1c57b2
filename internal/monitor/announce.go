package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/payload"
)

// wording has each kind's event type and sentence: for its start, and for its end.
var wording = map[string][2]struct{ eventType, summary string }{
	DeadLetters: {{"hooklab.dead_letters.appeared", "Endpoint %s has dead letters"}, {"hooklab.dead_letters.cleared", "Endpoint %s has no dead letters left"}},
	CircuitOpen: {{"hooklab.circuit.opened", "The circuit of endpoint %s is open"}, {"hooklab.circuit.closed", "The circuit of endpoint %s is closed"}},
	BacklogOld:  {{"hooklab.backlog.old", "The backlog of endpoint %s is growing old"}, {"hooklab.backlog.cleared", "The backlog of endpoint %s is no longer old"}},
	Refusing:    {{"hooklab.source.refusing", "Source %s is refusing events"}, {"hooklab.source.recovered", "Source %s is no longer refusing events"}},
}

// Notice is an alert as people see it, and the body of its events.
type Notice struct {
	ID       string    `json:"id" doc:"The same for its start and its end."`
	Type     string    `json:"type" doc:"The type of its event."`
	Kind     string    `json:"kind" enum:"dead_letters,circuit_open,backlog_old,source_refusing"`
	State    string    `json:"state" enum:"open,ended"`
	Summary  string    `json:"summary"`
	Tenant   string    `json:"tenant"`
	Endpoint string    `json:"endpoint,omitempty"`
	Source   string    `json:"source,omitempty"`
	Consumer string    `json:"consumer,omitempty"`
	Cause    string    `json:"cause,omitempty" doc:"Of the dead letter or refusal that started it, such as http_500 or signature_mismatch."`
	Since    time.Time `json:"since"`
	EndedAt  time.Time `json:"ended_at,omitzero"`
}

// NoticeOf describes an alert's end if it has one, and otherwise its start.
func NoticeOf(a store.Alert) Notice {
	words, state := wording[a.Kind][0], "open"
	if !a.EndedAt.IsZero() {
		words, state = wording[a.Kind][1], "ended"
	}
	n := Notice{
		ID: a.ID.Text("alr_"), Type: words.eventType, Kind: a.Kind, State: state, Summary: fmt.Sprintf(words.summary, a.Name),
		Tenant: a.Tenant, Endpoint: a.Name, Consumer: a.Consumer, Cause: a.Cause, Since: a.Since, EndedAt: a.EndedAt,
	}
	if a.Kind == Refusing {
		n.Source, n.Endpoint = a.Name, ""
	}
	return n
}

// announce turns stored changes of state into events. Each has a duplicate key, so neither
// a crash halfway nor two nodes at once can announce one twice.
func (m *Monitor) announce(ctx context.Context) (time.Duration, error) {
	alerts, err := m.store.UntoldAlerts(ctx, alertsPerWrite)
	if err != nil || len(alerts) == 0 {
		return 0, err
	}
	// The alert's tenant, or its route, may be new from another node.
	if err := m.catalog.Sync(ctx); err != nil {
		return 0, err
	}
	var started, ended []model.ID
	bySubject := map[model.ID][]store.Alert{}
	for _, a := range alerts {
		if start := a; !a.Told {
			start.EndedAt = time.Time{}
			started, bySubject[a.Subject] = append(started, a.ID), append(bySubject[a.Subject], start)
		}
		if !a.EndedAt.IsZero() {
			ended, bySubject[a.Subject] = append(ended, a.ID), append(bySubject[a.Subject], a)
		}
	}
	var subjects errgroup.Group // so that they share commits
	for _, changes := range bySubject {
		subjects.Go(func() error {
			for _, a := range changes {
				if err := m.tell(ctx, a); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := subjects.Wait(); err != nil {
		return 0, err
	}
	return time.Millisecond, m.store.AlertsTold(ctx, started, ended)
}

func (m *Monitor) tell(ctx context.Context, a store.Alert) error {
	n, source := NoticeOf(a), m.catalog.Source(a.Tenant, catalog.AlertSource)
	if a.Silent || source == nil {
		return nil
	}
	// A tenant that has not asked for alerts finds only its own events in its lists.
	if len(m.catalog.Routes(source, "")) > 0 {
		body, err := json.Marshal(n)
		if err != nil {
			return err
		}
		receipt, err := m.intake.Submit(ctx, intake.Submission{
			Source: source, Type: n.Type, Key: n.ID + "." + n.State, Header: http.Header{}, Body: payload.New(body, "application/json", "", 0),
		})
		if err != nil || receipt.Duplicate {
			return err
		}
	}
	level := slog.LevelWarn
	if !a.EndedAt.IsZero() {
		level = slog.LevelInfo
	}
	m.log.Log(ctx, level, "alert", "type", n.Type, "id", n.ID, "tenant", a.Tenant, "name", a.Name, "consumer", a.Consumer, "cause", a.Cause)
	return nil
}
