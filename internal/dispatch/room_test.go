package dispatch_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/store"
)

func withSettings(endpoints map[string]string, settings string) map[string]string {
	for name := range endpoints {
		endpoints[name] = settings
	}
	return endpoints
}

func TestSlowEndpointsDoNotWaitForCommits(t *testing.T) {
	const endpoints, answerTime, commitTime = 500, 200 * time.Millisecond, 50 * time.Millisecond
	inWorld(t, withSettings(manyEndpoints(endpoints), "concurrency: 4"), func(w *world) {
		var started atomic.Int64
		n := w.start(func(n *node, _ *dispatch.Options) {
			n.send = func(ctx context.Context, _ request) dispatch.Reply {
				started.Add(1)
				return answer(ctx, answerTime, 200)
			}
			n.commit = func(ctx context.Context, b *store.Batch) error {
				<-time.After(commitTime)
				return w.engine.Commit(ctx, b)
			}
		})
		w.publish(n, "all", 40, "{}")
		pass(time.Millisecond)
		before := started.Load()
		if pass(4 * answerTime); started.Load()-before != 4*4*endpoints {
			w.Errorf("%d requests started in four rounds, where the limits allow %d", started.Load()-before, 4*4*endpoints)
		}
	})
}

func TestRaisingConcurrencyOpensNoMoreThanTheProcessAllows(t *testing.T) {
	endpoints := withSettings(manyEndpoints(30), "concurrency: 2")
	inWorld(t, endpoints, func(w *world) {
		var open atomic.Int64
		n := w.startWith(func(ctx context.Context, r request) dispatch.Reply {
			if r.body == "fast" {
				return dispatch.Reply{Status: 200}
			}
			open.Add(1)
			defer open.Add(-1)
			return answer(ctx, time.Hour, 200)
		})
		w.publish(n, "all", 1, "fast")
		w.publish(n, "all", 200, "hang")
		w.configure(withSettings(endpoints, "concurrency: 1000"))
		w.must(n.Catalog.Apply(w.Context(), w.file))
		if pass(time.Millisecond); open.Load() < 2048 || open.Load() > 4096 {
			w.Errorf("%d requests are open", open.Load())
		}
	})
}

func TestEndpointsThatHangCannotUseUpTheProcess(t *testing.T) {
	endpoints := map[string]string{}
	for i := range 70 { // at 64 requests each, more than the process allows
		endpoints[fmt.Sprint("hang", i)] = ""
	}
	inWorld(t, endpoints, func(w *world) {
		var hanging, healthy atomic.Int64
		n := w.startWith(func(ctx context.Context, r request) dispatch.Reply {
			if r.body == "healthy" {
				defer healthy.Add(1)
				return answer(ctx, 10*time.Millisecond, 200)
			}
			hanging.Add(1)
			return answer(ctx, time.Hour, 200)
		})
		w.publish(n, "all", 64, "{}")
		if open := hanging.Load(); open < 2048 || open > 2048+64+70 {
			w.Errorf("%d requests hang", open)
		}
		endpoints["good"] = ""
		w.configure(endpoints)
		w.must(n.Catalog.Apply(w.Context(), w.file))
		w.publish(n, "good", 129, "healthy")
		pass(35 * time.Millisecond)
		if got := healthy.Load(); got != 129 {
			w.Errorf("the healthy endpoint got %d: want one, and then 64 at a time", got)
		}
	})
}

func TestFastEndpointsThatSuddenlyHangDelayNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		endpoints, backlog int
		settings           string
	}{
		"with what they leased ahead": {14, 320, ""},
		"with their open requests":    {60, 64, ""},
		"with a great concurrency":    {4, 1000, "concurrency: 1000"},
	} {
		t.Run(name, func(t *testing.T) {
			endpoints := withSettings(manyEndpoints(c.endpoints), c.settings)
			inWorld(t, endpoints, func(w *world) {
				var healthy atomic.Int64
				n := w.startWith(func(ctx context.Context, r request) dispatch.Reply {
					switch r.body {
					case "hang":
						return answer(ctx, time.Hour, 200)
					case "healthy":
						healthy.Add(1)
					}
					return dispatch.Reply{Status: 200}
				})
				w.publish(n, "all", 1, "fast")
				w.publish(n, "all", c.backlog, "hang")
				endpoints["good"] = ""
				w.configure(endpoints)
				w.must(n.Catalog.Apply(w.Context(), w.file))
				if w.publish(n, "good", 10, "healthy"); healthy.Load() != 10 {
					w.Errorf("the healthy endpoint got %d of 10 at once", healthy.Load())
				}
			})
		})
	}
}
