package manage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// Delivery is one event on its way to one endpoint.
type Delivery struct {
	ID            string              `json:"id" doc:"Also its webhook-id."`
	EventID       string              `json:"event_id"`
	Type          string              `json:"type" doc:"The event's type."`
	Source        string              `json:"source"`
	Consumer      string              `json:"consumer,omitempty" doc:"The event's consumer."`
	Endpoint      string              `json:"endpoint"`
	State         model.DeliveryState `json:"state" enum:"pending,in_flight,delivered,dead,cancelled"`
	Attempts      int                 `json:"attempts" doc:"How many attempts have ended."`
	CreatedAt     time.Time           `json:"created_at"`
	NextAttemptAt time.Time           `json:"next_attempt_at,omitzero" doc:"When a pending one is due. It has none while it waits behind another of its order key."`
	LastAttemptAt time.Time           `json:"last_attempt_at,omitzero"`
	LastStatus    int                 `json:"last_status,omitempty" doc:"The HTTP status of the last attempt."`
	Cause         string              `json:"cause,omitempty" doc:"Why it is dead, or why its last attempt failed, such as http_503 or timeout."`
}

// DeliveryDetail is a delivery with its body as it is sent, after any transform, and redacted.
type DeliveryDetail struct {
	Delivery
	Size int64 `json:"size" doc:"The body's size in bytes."`
	Content
}

// DeliveryQuery selects deliveries.
type DeliveryQuery struct {
	Paging
	State    model.DeliveryState `query:"state" enum:"pending,in_flight,delivered,dead,cancelled"`
	Endpoint string              `query:"endpoint"`
	EventID  string              `query:"event_id"`
	Source   string              `query:"source"`
	Consumer string              `query:"consumer"`
	Type     string              `query:"type" doc:"An exact event type, or a pattern such as order.*"`
	Cause    string              `query:"cause" doc:"Only dead letters with this cause."`
}

func viewDelivery(d model.Delivery) Delivery {
	return Delivery{
		ID: d.ID.String(), EventID: d.EventID.Text(model.EventPrefix), Type: d.EventType, Source: d.Source, Consumer: d.Consumer,
		Endpoint: d.Endpoint, State: d.State, Attempts: d.Attempts, CreatedAt: d.ID.ID.Time().UTC(),
		NextAttemptAt: d.DueAt, LastAttemptAt: d.Last.At, LastStatus: d.Last.Status, Cause: d.Last.Cause,
	}
}

// Deliveries lists deliveries.
func (s *Service) Deliveries(ctx context.Context, c Caller, tenant string, q DeliveryQuery) (List[Delivery], error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (List[Delivery], error) {
		f, span, err := s.deliveryFilter(tenant, q)
		if err != nil {
			return List[Delivery]{}, err
		}
		var page store.Page[model.Delivery]
		if c.Consumer != "" {
			page, err = s.consumersDeliveries(ctx, c.Consumer, q.Endpoint, f, span)
		} else {
			page, err = s.o.Store.Deliveries(ctx, f, span)
		}
		return listOf(page.Items, page.Next, viewDelivery), err
	})
}

func (s *Service) deliveryFilter(tenant string, q DeliveryQuery) (store.DeliveryFilter, store.Span, error) {
	f := store.DeliveryFilter{Tenant: tenant, Source: q.Source, Consumer: q.Consumer, Type: q.Type, Cause: q.Cause, State: q.State}
	span, err := q.span(map[string]string{"endpoint": q.Endpoint, "source": q.Source, "consumer": q.Consumer, "type": q.Type, "cause": q.Cause})
	err = cmp.Or(err, oneOf("state", q.State, model.Pending, model.InFlight, model.Delivered, model.Dead, model.Cancelled))
	if f.Event, _ = model.ParseID(model.EventPrefix, q.EventID); f.Event == 0 && q.EventID != "" {
		err = cmp.Or(err, invalidParameter("event_id", "is not an event's id"))
	}
	if q.Cause != "" {
		f.State = cmp.Or(f.State, model.Dead)
	}
	if endpoint := s.o.Catalog.Endpoint(tenant, q.Endpoint); endpoint != nil {
		f.Endpoint = endpoint.ID
	} else {
		f.FormerEndpoint = q.Endpoint
	}
	return f, span, err
}

// consumersDeliveries merges the lists of a consumer's endpoints. The event's consumer
// would not do as the filter: the tenant's own endpoints may get that event too.
func (s *Service) consumersDeliveries(
	ctx context.Context, consumer, only string, f store.DeliveryFilter, span store.Span,
) (merged store.Page[model.Delivery], err error) {
	for filter := (catalog.Filter{Limit: MaxLimit}); ; {
		endpoints, err := s.o.Catalog.ManageEndpoints().Of(consumer).List(f.Tenant, filter)
		if err != nil {
			return merged, err
		}
		each := span
		if only == "" && span.Scan > 0 {
			each.Scan = max(span.Scan/max(len(endpoints.Items), 1), span.Limit)
		}
		for _, endpoint := range endpoints.Items {
			if only != "" && only != endpoint.Name {
				continue
			}
			f.Endpoint = endpoint.RecordID
			page, err := s.o.Store.Deliveries(ctx, f, each)
			if err != nil {
				return merged, err
			}
			merged = merge(merged, page, span.Limit)
		}
		if filter.Before = endpoints.Next; filter.Before == 0 {
			return merged, nil
		}
	}
}

// merge keeps what is newer than anything that either list has yet to give.
func merge(a, b store.Page[model.Delivery], limit int) store.Page[model.Delivery] {
	next := max(a.Next, b.Next)
	items := slices.DeleteFunc(slices.Concat(a.Items, b.Items), func(d model.Delivery) bool { return d.ID.ID < next })
	slices.SortFunc(items, func(x, y model.Delivery) int { return cmp.Compare(y.ID.ID, x.ID.ID) })
	if len(items) > limit {
		items, next = items[:limit], items[limit-1].ID.ID
	}
	return store.Page[model.Delivery]{Items: items, Next: next}
}

// Delivery reads a delivery.
func (s *Service) Delivery(ctx context.Context, c Caller, tenant, id string) (DeliveryDetail, error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (DeliveryDetail, error) {
		d, err := s.findDelivery(ctx, c, tenant, id)
		if err != nil {
			return DeliveryDetail{}, err
		}
		detail := DeliveryDetail{Delivery: viewDelivery(d)}
		event, err := s.findEvent(ctx, tenant, detail.EventID)
		if err == nil {
			detail.Content, detail.Size, err = s.content(ctx, event, d.BodyID)
		}
		return detail, err
	})
}

func (s *Service) findDelivery(ctx context.Context, c Caller, tenant, text string) (model.Delivery, error) {
	if id, ok := model.ParseDeliveryID(text); ok {
		d, err := s.o.Store.Delivery(ctx, tenant, id)
		if err != nil && !errors.Is(err, store.ErrNotFound) || err == nil && c.sees(s.o.Catalog.EndpointByID(d.EndpointID)) {
			return d, err
		}
	}
	return model.Delivery{}, notFound("delivery", "deliveries")
}

// sees says whether a caller sees an endpoint of its tenant, which is nil if it is gone.
func (c Caller) sees(e *catalog.Endpoint) bool {
	return c.Consumer == "" || e != nil && e.Consumer == c.Consumer
}
