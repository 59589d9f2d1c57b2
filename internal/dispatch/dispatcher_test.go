package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }

func inWorld(t *testing.T, endpoints map[string]string, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t, endpoints)) })
}

// expect compares the deliveries, oldest first, as "state/attempts".
func (w *world) expect(n *node, want string) {
	w.Helper()
	var got []string
	for _, d := range slices.Backward(w.deliveries(n, store.DeliveryFilter{})) {
		got = append(got, fmt.Sprintf("%s/%d", d.State, d.Attempts))
	}
	if strings.Join(got, " ") != want {
		w.Fatalf("the deliveries are %v, want %s", got, want)
	}
}

func TestAnIdleNodeCommitsNothing(t *testing.T) {
	inWorld(t, map[string]string{"a": ""}, func(w *world) {
		n := w.startWith(func(ctx context.Context, _ request) dispatch.Reply { return answer(ctx, 0, 200) })
		w.publish(n, "a", 1, "{}")
		pass(time.Minute)
		w.expect(n, "delivered/1")
		if got := n.commits.Load(); got != 2 {
			w.Errorf("one event took %d commits, want one for it and one for its result", got)
		}
	})
}

func TestALongRequestRenewsItsLease(t *testing.T) {
	inWorld(t, map[string]string{"a": "timeout: 2m"}, func(w *world) {
		n := w.startWith(func(ctx context.Context, _ request) dispatch.Reply { return answer(ctx, time.Minute, 200) })
		w.publish(n, "a", 1, "{}")
		pass(59 * time.Second)
		w.expect(n, "in_flight/0")
		pass(2 * time.Second)
		w.expect(n, "delivered/1")
	})
}

func TestTheDefaultScheduleEndsAfterAboutThreeDays(t *testing.T) {
	inWorld(t, map[string]string{"a": ""}, func(w *world) {
		n := w.startWith(func(context.Context, request) dispatch.Reply { return dispatch.Reply{Status: 500} })
		w.publish(n, "a", 1, "{}")
		pass(75 * time.Hour)
		w.expect(n, "pending/10")
		pass(16 * time.Hour)
		w.expect(n, "dead/11")
	})
}

func TestTenInterruptionsInARowEndADeliveryAndUseNoRetry(t *testing.T) {
	inWorld(t, map[string]string{"a": "retry: []"}, func(w *world) {
		var sent atomic.Int64
		n := w.start(func(n *node, _ *dispatch.Options) {
			n.send = func(context.Context, request) dispatch.Reply {
				sent.Add(1)
				return dispatch.Reply{Status: 200}
			}
			n.commit = func(ctx context.Context, b *store.Batch) error {
				forgetful := *b // as if the worker died with each result
				forgetful.Results = slices.DeleteFunc(slices.Clone(b.Results), func(r *store.Result) bool { return r.Attempt != nil })
				return w.engine.Commit(ctx, &forgetful)
			}
		})
		w.publish(n, "a", 1, "{}")
		pass(time.Hour)
		w.expect(n, "dead/10")
		if cause := w.deliveries(n, store.DeliveryFilter{})[0].Last.Cause; sent.Load() != 10 || cause != dispatch.CauseInterrupted {
			w.Errorf("sent %d times, and dead for %q", sent.Load(), cause)
		}
	})
}

func TestNothingIsSentAfterACommitWithAnUnknownOutcomeUntilItsLeaseExpires(t *testing.T) {
	inWorld(t, map[string]string{"a": ""}, func(w *world) {
		n := w.start(func(n *node, _ *dispatch.Options) {
			n.send = func(context.Context, request) dispatch.Reply { return dispatch.Reply{Status: 200} }
			n.commit = func(ctx context.Context, b *store.Batch) error {
				if err := w.engine.Commit(ctx, b); err != nil || n.commits.Load() > 1 {
					return err
				}
				return errors.New("the answer was lost")
			}
		})
		if _, err := n.submit("a", "key", "{}"); err == nil || n.Health() == nil {
			w.Fatal("the event was acknowledged, or the node looks healthy")
		}
		pass(dispatch.DefaultLease - time.Second)
		w.expect(n, "in_flight/0")
		w.must(n.Health())
		if again, err := n.submit("a", "key", "{}"); err != nil || !again.Duplicate {
			w.Fatalf("the retry gave %+v, %v", again, err)
		}
		pass(2 * time.Second)
		w.expect(n, "delivered/2")
	})
}

func TestAClosedCircuitSendsAllThatWaitOldestFirst(t *testing.T) {
	inWorld(t, map[string]string{"a": "concurrency: 1, retry: [1h], circuit: {failures: 2, pause: 30s}"}, func(w *world) {
		var mu sync.Mutex
		var got []string
		up := time.Now().Add(time.Second)
		n := w.startWith(func(_ context.Context, r request) dispatch.Reply {
			mu.Lock()
			defer mu.Unlock()
			if got = append(got, r.body); time.Now().Before(up) {
				return dispatch.Reply{Status: 503}
			}
			return dispatch.Reply{Status: 200}
		})
		for _, body := range []string{"1", "2", "3", "4", "5"} {
			w.publish(n, "a", 1, body)
			pass(5 * time.Millisecond)
		}
		pass(29 * time.Second)
		w.expect(n, "pending/1 pending/1 pending/0 pending/0 pending/0")
		pass(2 * time.Second)
		w.expect(n, "delivered/2 delivered/2 delivered/1 delivered/1 delivered/1")
		if order := strings.Join(got, ""); order != "1231245" {
			w.Errorf("sent in the order %s", order)
		}
	})
}

func TestRetryAfterSlowsTheWholeEndpointUntilAPersonUrgesIt(t *testing.T) {
	inWorld(t, map[string]string{"a": ""}, func(w *world) {
		n := w.startWith(func(_ context.Context, r request) dispatch.Reply {
			if r.body == "1" {
				return dispatch.Reply{Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Hour}
			}
			return dispatch.Reply{Status: 200}
		})
		w.publish(n, "a", 1, "1")
		w.publish(n, "a", 1, "2")
		pass(59 * time.Minute)
		w.expect(n, "pending/1 pending/0")
		pass(2 * time.Minute)
		w.expect(n, "pending/2 delivered/1")

		w.publish(n, "a", 1, "3")
		n.Urge(n.Catalog.Endpoint(model.DefaultTenant, "a").ID)
		synctest.Wait()
		w.expect(n, "pending/2 delivered/1 delivered/1")
	})
}

func TestAnEndpointOutOfTheFileKeepsItsQueue(t *testing.T) {
	inWorld(t, map[string]string{"a": "retry: [1s]"}, func(w *world) {
		var status atomic.Int64
		status.Store(500)
		n := w.startWith(func(context.Context, request) dispatch.Reply { return dispatch.Reply{Status: int(status.Load())} })
		w.publish(n, "a", 1, "{}")
		status.Store(200)
		for _, name := range []string{"other", "a"} {
			w.expect(n, "pending/1")
			w.configure(map[string]string{name: ""})
			w.must(n.Catalog.Apply(w.Context(), w.file))
			pass(time.Hour)
		}
		w.expect(n, "delivered/2")
	})
}

func TestStoppingFinishesShortRequestsAndInterruptsLongOnes(t *testing.T) {
	inWorld(t, map[string]string{"a": "retry: [], concurrency: 2"}, func(w *world) {
		n := w.startWith(func(ctx context.Context, r request) dispatch.Reply {
			took, _ := time.ParseDuration(r.body)
			return answer(ctx, took, 200)
		})
		for _, took := range []string{"500ms", "5s", "1ms"} {
			w.publish(n, "a", 1, took)
		}
		n.stop()
		w.expect(n, "delivered/1 pending/1 pending/0")
		if _, err := n.submit("a", "", "{}"); err == nil {
			w.Error("a stopped node took an event")
		}
		n = w.startWith(n.send)
		pass(6 * time.Second)
		w.expect(n, "delivered/1 delivered/2 delivered/1")
	})
}

func TestALargeBodyIsReadWhenItIsSent(t *testing.T) {
	inWorld(t, map[string]string{"a": ""}, func(w *world) {
		body := strings.Repeat("x", store.SmallBody+1)
		n := w.startWith(func(_ context.Context, r request) dispatch.Reply {
			if r.body != body {
				return dispatch.Reply{Status: 400}
			}
			return dispatch.Reply{Status: 200}
		})
		w.publish(n, "a", 1, body)
		w.expect(n, "delivered/1")
	})
}

func TestAHurryThatKeepsFailingDoesNotSpinTheWriter(t *testing.T) {
	inWorld(t, map[string]string{"a": "retry: [1s], circuit: {failures: 1, pause: 1s}"}, func(w *world) {
		var sent, hurries atomic.Int64
		n := w.start(func(n *node, _ *dispatch.Options) {
			n.send = func(context.Context, request) dispatch.Reply {
				if sent.Add(1) == 1 {
					return dispatch.Reply{Status: 503}
				}
				return dispatch.Reply{Status: 200}
			}
			n.commit = func(ctx context.Context, b *store.Batch) error {
				if len(b.Hurries) > 0 && hurries.Add(1) < 1000 {
					return errors.Join(store.ErrRefused, errors.New("not this one"))
				}
				return w.engine.Commit(ctx, b)
			}
		})
		w.publish(n, "a", 1, "{}")
		pass(10 * time.Second)
		w.expect(n, "delivered/2")
		if got := hurries.Load(); got < 2 || got > 2*40 { // with its batch and alone, after each pause
			w.Errorf("the hurry was tried %d times in ten seconds", got)
		}
	})
}
