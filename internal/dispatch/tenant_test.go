package dispatch_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/payload"
)

const quiet = "quiet"

// quietTenant adds a tenant with one endpoint, and gives a way to publish for it.
func (w *world) quietTenant(n *node) (publish func(body string)) {
	c, ctx := n.Catalog, w.Context()
	_, err := c.CreateTenant(ctx, "test", []byte(`{"name":"quiet"}`))
	w.must(err)
	_, err = c.ManageSources().Create(ctx, "test", quiet, []byte(`{"name":"app","type":"application"}`))
	w.must(err)
	_, err = c.ManageEndpoints().Create(ctx, "test", quiet, []byte(`{"name":"out","url":"http://127.0.0.1:1"}`))
	w.must(err)
	_, err = c.ManageRoutes().Create(ctx, "test", quiet, []byte(`{"name":"all","from":"app","to":"out"}`))
	w.must(err)
	return func(body string) {
		_, err := n.intake.Submit(ctx, intake.Submission{
			Source: c.Source(quiet, "app"), Type: "a", Header: http.Header{}, Body: payload.New([]byte(body), "application/json", "", 0),
		})
		w.must(err)
	}
}

func manyEndpoints(n int) map[string]string {
	endpoints := map[string]string{}
	for i := range n {
		endpoints[fmt.Sprint("e", i)] = ""
	}
	return endpoints
}

func TestATenantWithSlowEndpointsLeavesRequestsForAnother(t *testing.T) {
	inWorld(t, manyEndpoints(66), func(w *world) { // at 64 requests each, more than the process allows
		var flooded, served atomic.Int64
		n := w.startWith(func(ctx context.Context, r request) dispatch.Reply {
			if r.endpoint.Tenant == quiet {
				served.Add(1)
				return dispatch.Reply{Status: 200}
			}
			defer flooded.Add(1)
			return answer(ctx, 2*time.Second, 200)
		})
		publish := w.quietTenant(n)
		w.publish(n, "all", 1, "{}")
		pass(3 * time.Second) // they have answered, so none counts as hanging
		w.publish(n, "all", 64, "{}")
		publish("{}")
		if synctest.Wait(); served.Load() != 1 {
			w.Error("the other tenant's delivery waits")
		}
		if pass(5 * time.Second); flooded.Load() != 66*65 {
			w.Errorf("only %d of the flood were sent", flooded.Load())
		}
	})
}

func TestATenantsLargeBodiesWaitInALineOfTheirOwn(t *testing.T) {
	inWorld(t, manyEndpoints(100), func(w *world) {
		var served atomic.Int64
		n := w.start(func(n *node, _ *dispatch.Options) {
			n.send = func(ctx context.Context, r request) dispatch.Reply {
				if r.endpoint.Tenant == quiet {
					served.Add(1)
				}
				return answer(ctx, time.Second, 200)
			}
		})
		publish := w.quietTenant(n)
		w.publish(n, "all", 1, strings.Repeat("x", 2<<20)) // three times what may be in memory
		publish(strings.Repeat("x", 2<<20))
		if pass(time.Second); served.Load() != 1 {
			w.Error("the other tenant's body waits behind the whole flood")
		}
	})
}

func TestAFloodOfEventsKeepsAnotherTenantOutOfNoCommit(t *testing.T) {
	for name, c := range map[string]struct{ events, endpoints int }{"many events": {1100, 1}, "wide events": {45, 100}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, manyEndpoints(c.endpoints), func(w *world) {
				var ahead atomic.Int64
				n := w.start(func(n *node, _ *dispatch.Options) {
					n.commit = func(ctx context.Context, b *store.Batch) error {
						<-time.After(time.Second)
						for _, a := range b.Accepts {
							ahead.Add(int64(len(a.Jobs)))
						}
						return w.engine.Commit(ctx, b)
					}
				})
				n.Drain() // only intake is on trial
				publish := w.quietTenant(n)
				var flood sync.WaitGroup
				for i := range c.events {
					flood.Go(func() {
						_, err := n.submit("all", "", "{}")
						w.must(err)
					})
					if i == 0 || i == c.events-1 {
						synctest.Wait()
					}
				}
				began := time.Now()
				publish("{}")
				if took := time.Since(began); took != 2*time.Second || ahead.Load() > int64(c.events*c.endpoints) {
					w.Errorf("the event waited for %v and %d deliveries, want the commit under way and its own, without the whole flood", took, ahead.Load())
				}
				flood.Wait()
			})
		})
	}
}
