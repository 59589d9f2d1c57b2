package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// Event is an event in a list.
type Event struct {
	ID         string           `json:"id"`
	Source     string           `json:"source"`
	Consumer   string           `json:"consumer,omitempty"`
	Type       string           `json:"type"`
	Key        string           `json:"key,omitempty" doc:"The sender's own id for it, or its Idempotency-Key."`
	State      model.EventState `json:"state" enum:"accepted,rejected,discarded,erased"`
	Refusal    string           `json:"refusal,omitempty" doc:"Why it was rejected."`
	ReceivedAt time.Time        `json:"received_at"`
	Size       int64            `json:"size" doc:"The body's size in bytes, as it came."`
}

// EventDetail is an event with its redacted headers and body.
type EventDetail struct {
	Event
	Headers map[string]string `json:"headers" doc:"The headers that it came with, with sensitive values hidden."`
	Content
}

// EventQuery selects events.
type EventQuery struct {
	Paging
	Source   string           `query:"source"`
	Consumer string           `query:"consumer"`
	Type     string           `query:"type" doc:"An exact type, or a pattern such as order.*"`
	Key      string           `query:"key" doc:"The sender's own id, or the Idempotency-Key."`
	Search   string           `query:"q" doc:"Words that must all be in the event's id, type, key, source, consumer or redacted body, in any case."`
	State    model.EventState `query:"state" enum:"accepted,rejected,discarded,erased"`
}

func viewEvent(e model.Event) Event {
	return Event{e.ID.Text(model.EventPrefix), e.Source, e.Consumer, e.Type, e.Key, e.State, e.Refusal, e.ReceivedAt, e.Size}
}

// Events lists events.
func (s *Service) Events(ctx context.Context, c Caller, tenant string, q EventQuery) (List[Event], error) {
	return run(s, c, tenant, Viewer, func() (List[Event], error) {
		span, err := q.span(map[string]string{"source": q.Source, "consumer": q.Consumer, "type": q.Type, "key": q.Key, "q": q.Search})
		if err = cmp.Or(err, oneOf("state", q.State, model.Accepted, model.Rejected, model.Discarded, model.Erased)); err != nil {
			return List[Event]{}, err
		}
		page, err := s.search(ctx, q.Search, store.EventFilter{
			Tenant: tenant, Source: q.Source, Consumer: q.Consumer, Key: q.Key, Type: q.Type, State: q.State,
		}, span)
		return listOf(page.Items, page.Next, viewEvent), err
	})
}

// Event reads an event.
func (s *Service) Event(ctx context.Context, c Caller, tenant, id string) (EventDetail, error) {
	return run(s, c, tenant, Viewer, func() (EventDetail, error) {
		event, err := s.findEvent(ctx, tenant, id)
		if err != nil {
			return EventDetail{}, err
		}
		detail := EventDetail{Event: viewEvent(*event), Headers: map[string]string{}}
		for name, values := range s.o.Catalog.Settings().Redactor.Headers(intake.Header(event)) {
			detail.Headers[name] = strings.Join(values, ", ")
		}
		detail.Content, _, err = s.content(ctx, event, event.ID)
		return detail, err
	})
}

func (s *Service) findEvent(ctx context.Context, tenant, text string) (*model.Event, error) {
	if id, ok := model.ParseID(model.EventPrefix, text); ok {
		if event, err := s.o.Store.Event(ctx, tenant, id); !errors.Is(err, store.ErrNotFound) {
			return &event, err
		}
	}
	return nil, notFound("event", "events")
}

// Replay asks for an event to be routed again.
type Replay struct {
	Endpoint string `json:"endpoint,omitempty" doc:"Only to this endpoint, if a route leads there. The default is all that match."`
}

// Replayed says what a replay planned.
type Replayed struct {
	ID         string `json:"id" doc:"The event's id."`
	Deliveries int    `json:"deliveries" doc:"How many new deliveries there are."`
}

// Replay plans new deliveries of an event with today's routes.
func (s *Service) Replay(ctx context.Context, c Caller, tenant, id string, ask Replay) (Replayed, error) {
	return run(s, c, tenant, Developer, func() (Replayed, error) {
		event, err := s.findEvent(ctx, tenant, id)
		if err != nil {
			return Replayed{}, err
		}
		var only model.ID
		if ask.Endpoint != "" {
			endpoint, err := s.findEndpoint(c, tenant, ask.Endpoint)
			if err != nil {
				return Replayed{}, err
			}
			only = endpoint.ID
		}
		receipt, err := s.o.Intake.Replay(ctx, event, only)
		if err == nil {
			s.audit(ctx, c, tenant, "event.replay", id, fmt.Sprintf("deliveries: %d", receipt.Deliveries))
		}
		return Replayed{id, receipt.Deliveries}, err
	})
}
