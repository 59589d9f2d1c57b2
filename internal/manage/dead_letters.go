package manage

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

// DeadLetterGroup is the dead letters of one endpoint that have one cause.
type DeadLetterGroup struct {
	Endpoint string    `json:"endpoint"`
	Consumer string    `json:"consumer,omitempty" doc:"The endpoint's consumer."`
	Deleted  bool      `json:"deleted,omitempty" doc:"The endpoint was deleted, so they cannot be retried. Replay their events, or discard them."`
	Cause    string    `json:"cause"`
	Count    int64     `json:"count"`
	FirstAt  time.Time `json:"first_at" doc:"When the first of them died."`
	LastAt   time.Time `json:"last_at"`
}

// DeadLetterQuery selects groups of dead letters.
type DeadLetterQuery struct {
	Endpoint string `query:"endpoint"`
}

// DeadLetters sums up dead letters by endpoint and cause. It gives the MaxLimit largest groups, largest first.
func (s *Service) DeadLetters(ctx context.Context, c Caller, tenant string, q DeadLetterQuery) (List[DeadLetterGroup], error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (List[DeadLetterGroup], error) {
		endpoints, err := s.chosenEndpoints(c, tenant, q.Endpoint)
		if err != nil {
			return List[DeadLetterGroup]{}, err
		}
		groups, err := s.o.Store.DeadGroups(ctx, tenant, endpoints)
		return listOf(groups[:min(len(groups), MaxLimit)], 0, func(g store.DeadGroup) DeadLetterGroup {
			view := DeadLetterGroup{Endpoint: g.Name, Deleted: g.Deleted, Cause: g.Cause, Count: g.Count, FirstAt: g.First, LastAt: g.Last}
			if endpoint := s.o.Catalog.EndpointByID(g.Endpoint); endpoint != nil {
				view.Consumer = endpoint.Consumer
			}
			return view
		}), err
	})
}

// chosenEndpoints gives the one that is named, or else a consumer's own, or else nil for all.
func (s *Service) chosenEndpoints(c Caller, tenant, name string) ([]model.ID, error) {
	if name != "" {
		endpoint, err := s.findEndpoint(c, tenant, name)
		if err != nil {
			return nil, err
		}
		return []model.ID{endpoint.ID}, nil
	} else if c.Consumer == "" {
		return nil, nil
	}
	ids := []model.ID{}
	for filter := (catalog.Filter{Limit: MaxLimit}); ; {
		endpoints, err := s.o.Catalog.ManageEndpoints().Of(c.Consumer).List(tenant, filter)
		for _, endpoint := range endpoints.Items {
			ids = append(ids, endpoint.RecordID)
		}
		if filter.Before = endpoints.Next; filter.Before == 0 || err != nil {
			return ids, err
		}
	}
}

// RejectedGroup is the rejected events of one source that have one type.
type RejectedGroup struct {
	Source  string    `json:"source"`
	Type    string    `json:"type"`
	Count   int64     `json:"count"`
	FirstAt time.Time `json:"first_at"`
	LastAt  time.Time `json:"last_at"`
}

// RejectedEvents sums up rejected events by source and type, as DeadLetters does.
func (s *Service) RejectedEvents(ctx context.Context, c Caller, tenant string) (List[RejectedGroup], error) {
	return run(s, c, tenant, Viewer, func() (List[RejectedGroup], error) {
		groups, err := s.o.Store.RejectedGroups(ctx, tenant, MaxLimit)
		return listOf(groups, 0, func(g store.RejectedGroup) RejectedGroup {
			return RejectedGroup{g.Source, g.Type, g.Count, g.First, g.Last}
		}), err
	})
}

// Cancel gives up a pending delivery, or discards a dead one.
func (s *Service) Cancel(ctx context.Context, c Caller, tenant, id string) (Delivery, error) {
	return run(s, c, tenant, Developer, func() (Delivery, error) {
		d, err := s.findDelivery(ctx, c, tenant, id)
		if err != nil {
			return Delivery{}, err
		}
		ctx, cancel := outlasting(ctx)
		defer cancel()
		defer s.o.Dispatcher.Wake(d.EndpointID) // for the next of its order key
		n, err := s.o.Store.CancelUnsent(ctx, d.ID.ID)
		if err != nil {
			return Delivery{}, err
		} else if n > 0 {
			s.audit(ctx, c, tenant, "delivery.cancel", id, "was "+string(d.State))
		}
		if d, err = s.findDelivery(ctx, c, tenant, id); err == nil && d.State != model.Cancelled {
			err = problem.New(http.StatusConflict, "not_cancellable",
				fmt.Sprintf("the delivery is %s, and only a pending or dead one is cancelled", d.State),
				"If it is being sent, wait for that attempt to end.")
		}
		return viewDelivery(d), err
	})
}

// Discard gives up a rejected event, which then expires like any other.
func (s *Service) Discard(ctx context.Context, c Caller, tenant, id string) (Event, error) {
	return s.changeEvent(ctx, c, tenant, id, Developer, "event.discard", func(ctx context.Context, event *model.Event) error {
		was, err := s.o.Store.Discard(ctx, event.ID)
		if err == nil && !was && event.State != model.Discarded {
			return problem.New(http.StatusConflict, "not_rejected", "only a rejected event is discarded",
				"Cancel its deliveries, or erase it.")
		}
		return err
	})
}

// Erase removes an event's body, headers and transformed copies for good, and cancels its deliveries.
func (s *Service) Erase(ctx context.Context, c Caller, tenant, id string) (Event, error) {
	return s.changeEvent(ctx, c, tenant, id, Owner, "event.erase", func(ctx context.Context, event *model.Event) error {
		woken, err := s.o.Store.Erase(ctx, event.ID)
		for _, endpoint := range woken {
			s.o.Dispatcher.Wake(endpoint)
		}
		return err
	})
}

func (s *Service) changeEvent(
	ctx context.Context, c Caller, tenant, id string, needs Access, action string, change func(context.Context, *model.Event) error,
) (Event, error) {
	return run(s, c, tenant, needs, func() (Event, error) {
		event, err := s.findEvent(ctx, tenant, id)
		if err != nil {
			return Event{}, err
		}
		ctx, cancel := outlasting(ctx)
		defer cancel()
		if err := change(ctx, event); err != nil {
			return Event{}, err
		}
		s.audit(ctx, c, tenant, action, id, "")
		// Retention may have taken it at once.
		if now, err := s.findEvent(ctx, tenant, id); err == nil {
			event = now
		}
		return viewEvent(*event), nil
	})
}
