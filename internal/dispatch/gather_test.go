package dispatch_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/store"
)

const syncTime = 10 * time.Millisecond

// startOnSlowDisk gives a node, and its count of requests sent.
func (w *world) startOnSlowDisk() (*node, *atomic.Int64) {
	sent := new(atomic.Int64)
	return w.start(func(n *node, _ *dispatch.Options) {
		n.send = func(context.Context, request) dispatch.Reply {
			sent.Add(1)
			return dispatch.Reply{Status: 200}
		}
		n.commit = func(ctx context.Context, b *store.Batch) error {
			<-time.After(syncTime)
			return w.engine.Commit(ctx, b)
		}
	}), sent
}

func TestBusySendersShareEachCommit(t *testing.T) {
	const senders, syncs = 20, 60
	inWorld(t, map[string]string{"a": ""}, func(w *world) {
		n, sent := w.startOnSlowDisk()
		began := time.Now()
		var all sync.WaitGroup
		var stored atomic.Int64
		for i := range senders {
			all.Go(func() {
				<-time.After(time.Duration(i%2) * syncTime / 2) // two groups, out of step
				for time.Since(began) < syncs*syncTime {
					_, err := n.submit("a", "", "{}")
					w.must(err)
					stored.Add(1)
					<-time.After(time.Millisecond)
				}
			})
		}
		all.Wait()
		if stored.Load() < senders*syncs*2/3 { // groups that take turns would reach a half
			w.Errorf("%d events were stored in the time of %d syncs", stored.Load(), syncs)
		}
		if pass(time.Millisecond); sent.Load() != stored.Load() {
			w.Errorf("%d of %d were sent, with the senders gone for 2 ms", sent.Load(), stored.Load())
		}
	})
}

func TestALoneEventWaitsForNoOther(t *testing.T) {
	inWorld(t, map[string]string{"a": ""}, func(w *world) {
		n, sent := w.startOnSlowDisk()
		began := time.Now()
		if w.publish(n, "a", 1, "{}"); sent.Load() != 1 || time.Since(began) != syncTime {
			w.Errorf("%d were sent after %v", sent.Load(), time.Since(began))
		}
	})
}

func TestSendersWithAPaceOfTheirOwnAreSeldomWaitedFor(t *testing.T) {
	const syncs = 100
	inWorld(t, map[string]string{"a": ""}, func(w *world) {
		n, _ := w.startOnSlowDisk()
		var all sync.WaitGroup
		defer all.Wait()
		for range syncs * syncTime / time.Millisecond {
			all.Go(func() {
				_, err := n.submit("a", "", "{}")
				w.must(err)
			})
			pass(time.Millisecond)
		}
		if got := n.commits.Load(); got < syncs-2 {
			w.Errorf("the writer made %d commits in the time of %d syncs", got, syncs)
		}
	})
}
