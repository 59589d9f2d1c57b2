package storetest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// walk reads a whole list, two at a time, and gives the positions of its items in ids.
func walk[T any](f *fixture, span store.Span, ids []model.ID, id func(T) model.ID, list func(store.Span) (store.Page[T], error)) (found []int) {
	for span.Limit = 2; ; {
		page, err := list(span)
		f.must(err)
		for _, item := range page.Items {
			found = append(found, slices.Index(ids, id(item)))
		}
		if span.Before = page.Next; page.Next == 0 {
			return found
		}
	}
}

var listTests = map[string]func(*fixture){
	"events are filtered and paged, newest first": func(f *fixture) {
		var ids []model.ID
		for _, change := range []func(*model.Event){
			func(e *model.Event) { e.Type = "order" },
			func(e *model.Event) { e.Type, e.Consumer = "orders.x", "cus_1" },
			func(e *model.Event) { e.Source, e.Key = "github", "k'1" },
			func(e *model.Event) { e.State, e.Consumer = model.Rejected, "cus_1" },
			func(e *model.Event) { e.Tenant, e.Consumer = "other", "cus_1" },
		} {
			a := f.event("")
			change(a.Event)
			f.accept(a)
			ids = append(ids, a.Event.ID)
		}
		check := func(filter store.EventFilter, span store.Span, want ...int) {
			f.Helper()
			filter.Tenant = tenant
			equal(f, fmt.Sprintf("%+v", filter), walk(f, span, ids, func(e model.Event) model.ID { return e.ID },
				func(s store.Span) (store.Page[model.Event], error) { return f.Events(f.Context(), filter, s) }), want)
		}
		all := store.Span{}
		check(store.EventFilter{}, all, 3, 2, 1, 0)
		check(store.EventFilter{Type: "order.*"}, all, 3, 2, 0)
		check(store.EventFilter{Type: "order"}, all, 0)
		check(store.EventFilter{Type: "order.*"}, store.Span{Scan: 1}, 3, 2, 0)
		check(store.EventFilter{Source: "github", Key: "k'1"}, all, 2)
		check(store.EventFilter{Consumer: "cus_1"}, all, 3, 1)
		check(store.EventFilter{Consumer: "cus_1", State: model.Rejected}, all, 3)
		check(store.EventFilter{Consumer: "cus_1", State: model.Accepted}, all, 1)
		check(store.EventFilter{}, store.Span{Since: time.Now().Add(-long), Until: time.Now().Add(long)}, 3, 2, 1, 0)
		check(store.EventFilter{}, store.Span{Since: time.Now().Add(long)})
		check(store.EventFilter{}, store.Span{Until: time.Now().Add(-long)})
	},

	"deliveries are filtered and paged, newest first": func(f *fixture) {
		second := f.NextID()
		f.saveEndpoint(second, "second", false)
		var ids []model.ID
		var jobs []*store.Job
		states := []model.DeliveryState{model.Delivered, model.Dead, model.Pending, model.InFlight, model.Cancelled}
		for _, place := range []struct {
			tenant, consumer string
			endpoint         model.ID
		}{{tenant, "", f.endpoint}, {tenant, "cus_1", second}, {"other", "cus_1", f.NextID()}} {
			for _, state := range states {
				a := f.event("")
				a.Event.Tenant, a.Event.Consumer, a.Jobs[0].Endpoint = place.tenant, place.consumer, place.endpoint
				job := f.acceptLeased(a, long)
				if state == model.Cancelled {
					_, err := f.Cancel(f.Context(), []model.ID{job.ID.ID})
					f.must(err)
				} else if state != model.InFlight {
					f.finish(job, state, long)
				}
				ids, jobs = append(ids, job.ID.ID), append(jobs, job)
			}
		}
		check := func(filter store.DeliveryFilter, want ...int) {
			f.Helper()
			filter.Tenant = tenant
			equal(f, fmt.Sprintf("%+v", filter), walk(f, store.Span{}, ids, func(d model.Delivery) model.ID { return d.ID.ID },
				func(s store.Span) (store.Page[model.Delivery], error) { return f.Deliveries(f.Context(), filter, s) }), want)
		}
		check(store.DeliveryFilter{}, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
		for i, state := range states {
			check(store.DeliveryFilter{State: state}, 5+i, i)
			check(store.DeliveryFilter{State: state, Endpoint: second}, 5+i)
			check(store.DeliveryFilter{State: state, Consumer: "cus_1", Source: "app", Type: "order.*"}, 5+i)
		}
		check(store.DeliveryFilter{State: model.Dead, Cause: "http_500"}, 6, 1)
		check(store.DeliveryFilter{State: model.Dead, Cause: "timeout"})
		check(store.DeliveryFilter{Event: jobs[6].Event.ID}, 6)
		check(store.DeliveryFilter{Event: jobs[10].Event.ID})

		d := f.delivery(jobs[6])
		equal(f, "delivery", []string{d.Endpoint, d.Consumer, d.EventType, d.Source}, []string{"second", "cus_1", "order.paid", "app"})
		_, err := f.Delivery(f.Context(), tenant, jobs[10].ID)
		equal(f, "another tenant's", errors.Is(err, store.ErrNotFound), true)
		_, err = f.Delivery(f.Context(), tenant, model.DeliveryID{ID: ids[0], Salt: jobs[0].ID.Salt ^ 1})
		equal(f, "another installation's", errors.Is(err, store.ErrNotFound), true)
	},
}
