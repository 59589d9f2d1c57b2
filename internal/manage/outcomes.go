package manage

import (
	"context"

	"github.com/hooklab/hooklab/internal/model"
)

// EventOutcome is an event with its deliveries counted by state.
type EventOutcome struct {
	Event
	// Deliveries is nil if the page's events have too many to count.
	Deliveries map[model.DeliveryState]int
}

// Unrouted says that the event is known to have no delivery.
func (e EventOutcome) Unrouted() bool { return e.Deliveries != nil && len(e.Deliveries) == 0 }

// EventOutcomes is Events, with what became of each.
func (s *Service) EventOutcomes(ctx context.Context, c Caller, tenant string, q EventQuery) (List[EventOutcome], error) {
	return run(s, c, tenant, Viewer, func() (List[EventOutcome], error) {
		events, err := s.Events(ctx, c, tenant, q)
		if err != nil {
			return List[EventOutcome]{}, err
		}
		ids := make([]model.ID, len(events.Items))
		for i, event := range events.Items {
			ids[i], _ = model.ParseID(model.EventPrefix, event.ID)
		}
		outcomes, err := s.o.Store.Outcomes(ctx, tenant, ids)
		list := List[EventOutcome]{make([]EventOutcome, len(ids)), events.Next}
		for i, event := range events.Items {
			list.Items[i] = EventOutcome{event, outcomes[ids[i]]}
		}
		return list, err
	})
}
