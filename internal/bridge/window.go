package bridge

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/stomp"
)

// window holds the messages that are being stored. Many share a commit, but each is queued for it only
// after the one before. That alone would let one overtake another whose commit failed, so a message
// also waits until those before it with the same order key are on disk.
type window struct {
	*consumer
	// open ends with the connection, or at a message that cannot be taken.
	open    context.Context
	end     context.CancelCauseFunc
	room    *semaphore.Weighted
	storing sync.WaitGroup
	watcher sync.WaitGroup

	mu      sync.Mutex
	latest  map[orderKey]*turn
	waiting int // how many were refused for now
}

type orderKey struct {
	endpoint model.ID
	key      string
}

func newWindow(ctx context.Context, c *consumer, conn *stomp.Conn) *window {
	w := &window{consumer: c, room: semaphore.NewWeighted(sourceBytes), latest: map[orderKey]*turn{}}
	w.open, w.end = context.WithCancelCause(ctx)
	w.watcher.Go(func() {
		select {
		case <-conn.Done():
			w.end(conn.Err())
		case <-w.open.Done():
		}
	})
	return w
}

// close returns once each message that was taken is acknowledged, or given up.
func (w *window) close() {
	w.storing.Wait()
	w.end(nil)
	w.watcher.Wait()
}

// take starts to store a message, and returns when the next may follow.
func (w *window) take(m *stomp.Message) {
	// The floor bounds their number too, should a broker ignore the prefetch.
	weight := int64(min(max(m.Size(), sourceBytes/w.route.Prefetch), sourceBytes))
	if w.room.Acquire(w.open, weight) != nil {
		return
	}
	t := &turn{window: w, queued: make(chan struct{}, 1), done: make(chan struct{})}
	w.storing.Go(func() {
		defer w.room.Release(weight)
		defer t.finish()
		if t.stored = t.store(intake.FromQueue(w.source, headerOf(m), m.Body)); t.stored {
			_ = m.Ack(context.WithoutCancel(w.open)) // If the link is lost, the message comes again.
		}
	})
	<-t.queued
}

// turn is one message's place in a window.
type turn struct {
	*window
	keys         []orderKey
	queued, done chan struct{}
	stored       bool // to be read after done
}

// store submits a message until it is on disk, or the window has ended.
func (t *turn) store(s intake.Submission) bool {
	in := *t.Intake
	in.Committer = t
	for waited := false; ; {
		_, err := in.Submit(t.open, s)
		pause := intake.Pause(err)
		switch {
		case err == nil:
			if waited {
				t.noteWaiting(-1, nil)
			}
			return true
		case t.open.Err() != nil:
			return false
		case pause == 0:
			t.end(impasse{err})
			return false
		case !waited:
			waited = true
			t.noteWaiting(+1, err)
		}
		if !sleep(t.open, pause) {
			return false
		}
	}
}

func (w *window) noteWaiting(change int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting += change; err != nil {
		w.link.report(model.LinkWaiting, err)
	} else if w.waiting == 0 {
		w.link.report(model.LinkConnected, nil)
	}
}

// Accept implements intake.Committer.
func (t *turn) Accept(a *store.Accept) error {
	for _, before := range t.follow(a.Jobs) {
		if <-before.done; !before.stored {
			return context.Cause(t.open)
		}
	}
	return t.Dispatcher.AcceptInTurn(a, func() { ring(t.queued) })
}

// follow gives the messages that this one must wait for. On a second try it has waited already.
func (t *turn) follow(jobs []*store.Job) (before []*turn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.keys != nil {
		return nil
	}
	t.keys = []orderKey{}
	for _, job := range jobs {
		if job.OrderKey == nil {
			continue
		}
		key := orderKey{job.Endpoint, string(job.OrderKey)}
		if last := t.latest[key]; last != nil && last != t {
			before = append(before, last)
		}
		t.latest[key], t.keys = t, append(t.keys, key)
	}
	return before
}

func (t *turn) finish() {
	t.mu.Lock()
	for _, key := range t.keys {
		if t.latest[key] == t {
			delete(t.latest, key)
		}
	}
	t.mu.Unlock()
	close(t.done)
	ring(t.queued)
}
