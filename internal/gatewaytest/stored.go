package gatewaytest

import (
	"context"
	"fmt"
	"testing"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// Events gives all that the default tenant has stored, newest first.
func (g *Gateway) Events() []model.Event {
	g.t.Helper()
	return all(g.t, g.Store.Events, store.EventFilter{Tenant: model.DefaultTenant})
}

// Deliveries gives the default tenant's deliveries in a state, or all for "", newest first.
func (g *Gateway) Deliveries(state model.DeliveryState) []model.Delivery {
	g.t.Helper()
	return all(g.t, g.Store.Deliveries, store.DeliveryFilter{Tenant: model.DefaultTenant, State: state})
}

// AwaitDeliveries gives the deliveries in a state, once there are exactly n.
func (g *Gateway) AwaitDeliveries(state model.DeliveryState, n int) (found []model.Delivery) {
	g.t.Helper()
	g.Await(fmt.Sprintf("%d deliveries to be %s", n, state), func() bool {
		found = g.Deliveries(state)
		return len(found) == n
	})
	return found
}

// Attempts gives a delivery's attempts, newest first.
func (g *Gateway) Attempts(d model.Delivery) []model.Attempt {
	g.t.Helper()
	attempts, err := g.Store.Attempts(context.Background(), d.ID.ID)
	if err != nil {
		g.t.Fatal(err)
	}
	return attempts
}

func all[T, F any](t testing.TB, list func(context.Context, F, store.Span) (store.Page[T], error), filter F) (items []T) {
	t.Helper()
	for span := (store.Span{Limit: 5000}); ; {
		page, err := list(context.Background(), filter, span)
		if err != nil {
			t.Fatal(err)
		}
		if items, span.Before = append(items, page.Items...), page.Next; page.Next == 0 {
			return items
		}
	}
}
