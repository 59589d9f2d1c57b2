//go:build services

package cluster_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/testenv"
	"github.com/hooklab/hooklab/signature"
)

// bothWays runs a test on an empty database, directly and through PgBouncer, where no notification arrives.
func bothWays(t *testing.T, test func(t *testing.T, db string)) {
	t.Parallel()
	t.Run("direct", func(t *testing.T) { t.Parallel(); test(t, testenv.PostgresURL(t)) })
	t.Run("pgbouncer", func(t *testing.T) { t.Parallel(); test(t, testenv.PgBouncer(t, testenv.PostgresURL(t))) })
}

func twoNodes(t *testing.T, db, config string, options ...gatewaytest.Option) (a, b *gatewaytest.Gateway) {
	return gatewaytest.Start(t, db, config, options...), gatewaytest.Start(t, db, config, options...)
}

func lease(d time.Duration) gatewaytest.Option { return func(o *server.Options) { o.Lease = d } }

func connect(t *testing.T, url string) *sql.DB {
	db, err := sql.Open("pgx", url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func exec(t *testing.T, db *sql.DB, statement string) {
	t.Helper()
	if _, err := db.Exec(statement); err != nil {
		t.Fatal(err)
	}
}

func slot(g *gatewaytest.Gateway) model.ID { return g.Store.NextID() % model.NodeSlots }

func TestACatalogChangeReachesTheOtherNodes(t *testing.T) {
	bothWays(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		a, b := twoNodes(t, db, gatewaytest.OneEndpoint(receiver.URL))
		a.Manage("POST", "endpoints/out/pause", "").Expect(http.StatusOK)
		changed := time.Now()
		b.Await("the pause", func() bool { return b.Catalog.Endpoint(model.DefaultTenant, "out").Paused })
		t.Log("the change arrived within", time.Since(changed))
		b.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
		a.Manage("POST", "endpoints/out/resume", "").Expect(http.StatusOK)
		receiver.Next()
	})
}

func TestConcurrencyHoldsAcrossNodes(t *testing.T) {
	bothWays(t, func(t *testing.T, db string) {
		var open atomic.Int32
		release := make(chan struct{})
		receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			if n := open.Add(1); n > 2 {
				t.Errorf("%d requests are open at once", n)
			}
			gatewaytest.Until(release)(w, r)
			open.Add(-1)
		})
		a, b := twoNodes(t, db, gatewaytest.OneEndpoint(receiver.URL, "concurrency: 2"))
		for range 10 {
			a.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
			b.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
		}
		receiver.Next()
		receiver.Next()
		close(release)
		a.AwaitDeliveries(model.Delivered, 20)
		// With the queue empty, only a signal can tell the node that runs the endpoint.
		for i, g := range []*gatewaytest.Gateway{a, b} {
			g.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
			g.AwaitDeliveries(model.Delivered, 21+i)
		}
	})
}

func TestRateHoldsAcrossNodes(t *testing.T) {
	t.Parallel()
	receiver := gatewaytest.NewReceiver(t, nil)
	a, b := twoNodes(t, testenv.PostgresURL(t), gatewaytest.OneEndpoint(receiver.URL, "rate: 20/s"))
	began := time.Now()
	for range 10 {
		a.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
		b.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
	}
	for i := range 20 {
		if after := receiver.Next().At.Sub(began); after < time.Duration(i)*50*time.Millisecond-10*time.Millisecond {
			t.Fatalf("request %d came after only %v", i+1, after)
		}
	}
}

func TestAnOpenCircuitHoldsAcrossNodesUntilARetryOnAny(t *testing.T) {
	bothWays(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(500)))
		a, b := twoNodes(t, db, gatewaytest.OneEndpoint(receiver.URL, "circuit: {failures: 1, pause: 1h}", "retry: [1h]"))
		a.Publish("order.paid", `{"n":1}`).Expect(http.StatusAccepted)
		receiver.Next()
		a.AwaitLog("circuit changed")
		b.Publish("order.paid", `{"n":2}`).Expect(http.StatusAccepted)
		pending := b.AwaitDeliveries(model.Pending, 2)

		b.Manage("POST", "deliveries/"+pending[1].ID.String()+"/retry", "").Expect(http.StatusAccepted)
		if probe := receiver.Next(); probe.Body != `{"n":1}` {
			t.Errorf("%s got past the open circuit", probe.Body)
		}
		b.AwaitDeliveries(model.Delivered, 2)
	})
}

func TestAFullNodeSharesItsWork(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	receiver := gatewaytest.NewReceiver(t, gatewaytest.Until(release))
	a, _ := twoNodes(t, testenv.PostgresURL(t), gatewaytest.OneEndpoint(receiver.URL, "timeout: 5m"))
	for range 70 { // a node opens 64
		a.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
	}
	for range 70 {
		receiver.Next()
	}
	close(release)
}

func TestALeavingNodeHandsOverItsRetries(t *testing.T) {
	t.Parallel()
	receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(500)))
	a, b := twoNodes(t, testenv.PostgresURL(t), gatewaytest.OneEndpoint(receiver.URL, "retry: [1s]", "concurrency: 1"), lease(time.Hour))
	a.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
	receiver.Next()
	a.Stop()
	b.AwaitDeliveries(model.Delivered, 1)
}

func TestOneNodeRunsAJobAndAnotherTakesOver(t *testing.T) {
	t.Parallel()
	const job model.ID = 99
	db := testenv.PostgresURL(t)
	a, b := twoNodes(t, db, "", lease(4*time.Second))
	var (
		onA, onB atomic.Bool
		jobs     sync.WaitGroup
	)
	t.Cleanup(jobs.Wait)
	run := func(g *gatewaytest.Gateway, here, there *atomic.Bool) {
		jobs.Go(func() {
			g.RunAlone(t.Context(), job, func(ctx context.Context) {
				if here.Store(true); there.Load() {
					t.Error("the job runs on both nodes")
				}
				<-ctx.Done()
				here.Store(false)
			})
		})
	}
	run(a, &onA, &onB)
	a.Await("the job to start", onA.Load)
	run(b, &onB, &onA)

	// From here on, the first node's heartbeats fail.
	admin := connect(t, db)
	exec(t, admin, fmt.Sprintf(`ALTER TABLE nodes ADD CHECK (slot <> %d) NOT VALID`, slot(a)))
	b.Await("the takeover", onB.Load)
	if onA.Load() {
		t.Error("the old owner still runs the job")
	}
}

func TestANodeThatLostItsSlotTakesAnother(t *testing.T) {
	t.Parallel()
	db := testenv.PostgresURL(t)
	a, b := twoNodes(t, db, "", lease(5*time.Second))
	old := slot(a)
	if old == slot(b) {
		t.Fatalf("both nodes have slot %d", old)
	}
	exec(t, connect(t, db), fmt.Sprintf(`WITH gone AS (DELETE FROM nodes WHERE slot = %d RETURNING *)
		INSERT INTO nodes SELECT 1, slot, expires_at * 2 FROM gone`, old))
	a.AwaitLog("has joined again")
	if now := slot(a); now == old || now == slot(b) {
		t.Errorf("it has slot %d, beside %d and %d", now, old, slot(b))
	}
}

func TestCopiesSentToTwoNodesAtOnceAreOneEventPerTenant(t *testing.T) {
	bothWays(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		a, b := twoNodes(t, db, gatewaytest.OneEndpoint(receiver.URL))
		a.As(gatewaytest.AdminToken, "POST", "/api/v1/tenants", `{"name":"other"}`).Expect(http.StatusCreated)
		a.As(gatewaytest.AdminToken, "POST", "/api/v1/tenants/other/sources",
			`{"name":"github","type":"github","secret":"`+gatewaytest.ProviderSecret+`"}`).Expect(http.StatusCreated)
		b.Await("the new source", func() bool { return b.Catalog.Source("other", "github") != nil })

		var (
			mu      sync.Mutex
			events  = map[string]int{} // first copies, by source and id
			senders sync.WaitGroup
		)
		for i := range 100 {
			senders.Go(func() {
				source := []string{"github", "other/github"}[i/50]
				r := []*gatewaytest.Gateway{a, b}[i%2].Hook(source, "github", push("same"))
				if r.Status != http.StatusOK {
					t.Errorf("got %d %s", r.Status, r.Body)
				}
				mu.Lock()
				defer mu.Unlock()
				events[source+" "+r.Header.Get("Hooklab-Event-Id")] += 1 - strings.Count(r.Header.Get("Hooklab-Duplicate"), "true")
			})
		}
		senders.Wait()
		for event, firsts := range events {
			if firsts != 1 || len(events) != 2 {
				t.Errorf("%s is one of %d events, and %d callers were told that it is new", event, len(events), firsts)
			}
		}
		if a.AwaitDeliveries(model.Delivered, 1); len(a.Events()) != 1 || receiver.Waiting() != 1 {
			t.Errorf("%d events are stored and %d arrived", len(a.Events()), receiver.Waiting())
		}
	})
}

func push(id string) signature.Message {
	return signature.Message{ID: id, Type: "push", Body: []byte(`{"id":"` + id + `"}`)}
}
