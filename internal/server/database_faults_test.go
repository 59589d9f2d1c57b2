package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

type commitFunc func(context.Context, store.Engine, *store.Batch) error

// faultyEngine commits through its fault while it has one.
type faultyEngine struct {
	store.Engine
	fault atomic.Pointer[commitFunc]
}

func (e *faultyEngine) Commit(ctx context.Context, b *store.Batch) error {
	if fault := e.fault.Load(); fault != nil {
		return (*fault)(ctx, e.Engine, b)
	}
	return e.Engine.Commit(ctx, b)
}

func (e *faultyEngine) inject(fault commitFunc) { e.fault.Store(&fault) }
func (e *faultyEngine) heal()                   { e.fault.Store(nil) }

func startFaulty(t *testing.T, db string, settings ...string) (*gatewaytest.Gateway, *gatewaytest.Receiver, *faultyEngine) {
	t.Helper()
	receiver, engine := gatewaytest.NewReceiver(t, nil), new(faultyEngine)
	return gatewaytest.Start(t, db, gatewaytest.OneEndpoint(receiver.URL, settings...),
		wrapEngine(func(e store.Engine) store.Engine { engine.Engine = e; return engine }),
		func(o *server.Options) { o.Lease = 2 * time.Second },
	), receiver, engine
}

func awaitReadyz(g *gatewaytest.Gateway, status int) {
	g.Await(fmt.Sprint("readyz to give ", status), func() bool { return g.Do(http.MethodGet, "/readyz", "").Status == status })
}

func TestReadyzAndTheBacklogsAgeShowADispatcherThatStallsWhileIntakeGoesOn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, _, engine := startFaulty(t, db, "concurrency: 1")
		engine.inject(func(ctx context.Context, e store.Engine, b *store.Batch) error {
			if len(b.Results)+len(b.Claims) > 0 {
				return fmt.Errorf("the queue is broken: %w", store.ErrRefused)
			}
			return e.Commit(ctx, b)
		})
		publish(t, g, `{}`)
		awaitReadyz(g, http.StatusServiceUnavailable)
		for range 5 {
			publish(t, g, `{}`)
		}
		g.Do(http.MethodGet, "/readyz", "").Expect(http.StatusServiceUnavailable)
		g.Do(http.MethodGet, "/healthz", "").Expect(http.StatusOK)
		g.AwaitLog("the queue is broken")
		g.AwaitMetrics(map[string]float64{"hooklab_ready": 0, "hooklab_backlog_deliveries": 6})
		const age = "hooklab_backlog_oldest_age_seconds"
		before := g.Metrics()[age]
		g.Await("the backlog to age", func() bool { return g.Metrics()[age] > before+.1 })
		backlog := gatewaytest.Decode[manage.Backlog](g.Manage(http.MethodGet, "backlog", ""))
		if backlog.Open != 6 || backlog.OldestAgeSeconds == nil || *backlog.OldestAgeSeconds < before+.1 {
			t.Errorf("got %+v", backlog)
		}

		engine.heal()
		g.AwaitDeliveries(model.Delivered, 6)
		g.AwaitMetrics(map[string]float64{"hooklab_ready": 1, "hooklab_backlog_deliveries": 0, age: 0})
		awaitReadyz(g, http.StatusOK)
	})
}

func TestASenderThatRetriesAfterA503GetsOneEvent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault commitFunc
		retry int
	}{
		"failed": {func(context.Context, store.Engine, *store.Batch) error { return errors.New("disk full") }, http.StatusAccepted},
		"committed unbeknown": {func(ctx context.Context, e store.Engine, b *store.Batch) error {
			return errors.Join(e.Commit(ctx, b), errors.New("connection lost"))
		}, http.StatusOK},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db string) {
				g, receiver, engine := startFaulty(t, db)
				engine.inject(c.fault)
				refusal := g.Publish("order.paid", `{}`, "Idempotency-Key", "k").Refused(http.StatusServiceUnavailable, "storage_unavailable")
				if refusal.Header.Get("Retry-After") == "" || receiver.Waiting() != 0 {
					t.Errorf("got %v and %d requests, want Retry-After and none", refusal.Header, receiver.Waiting())
				}
				engine.heal()
				g.Publish("order.paid", `{}`, "Idempotency-Key", "k").Expect(c.retry)
				g.AwaitDeliveries(model.Delivered, 1)
				expectStored(t, g, 1, 1)
				awaitReadyz(g, http.StatusOK)
			})
		})
	}
}
