package monitor_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/metrics"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

// BenchmarkObserve is all that monitoring adds to the path of an event with one delivery.
func BenchmarkObserve(b *testing.B) {
	g := gatewaytest.Start(b, storetest.SQLite.New(b), gatewaytest.OneEndpoint(gatewaytest.NewReceiver(b, nil).URL))
	m, counters := monitor.New(g.Store, g.Catalog, slog.New(slog.DiscardHandler)), metrics.NewCounters()
	e := g.Catalog.Endpoint(model.DefaultTenant, "out")
	event := &model.Event{Tenant: e.Tenant, ReceivedAt: time.Now()}
	accept := &store.Accept{Event: event, Jobs: []*store.Job{{Endpoint: e.ID, Event: event}}}
	result := &store.Result{Job: accept.Jobs[0], State: model.Delivered, Attempt: &model.Attempt{Outcome: model.Succeeded, Duration: time.Millisecond}}
	b.ReportAllocs()
	for b.Loop() {
		m.Stored(accept)
		counters.Stored(accept)
		m.Settled(e, result)
		counters.Settled(e, result)
	}
}
