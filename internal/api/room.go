package api

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// room is memory for bodies. Each tenant first waits in a line of its own, as large as
// the room, so that its flood never stands between another tenant and the next free bytes.
type room struct {
	size int64
	all  *semaphore.Weighted

	mu    sync.Mutex
	lines map[string]*semaphore.Weighted
}

func newRoom(size int64) *room {
	return &room{size: size, all: semaphore.NewWeighted(size), lines: map[string]*semaphore.Weighted{}}
}

func (r *room) line(tenant string) *semaphore.Weighted {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lines[tenant] == nil {
		r.lines[tenant] = semaphore.NewWeighted(r.size)
	}
	return r.lines[tenant]
}

// reservations are the room that one body holds.
type reservations []func()

func (held reservations) release() {
	for _, release := range held {
		release()
	}
}

// await gives a body that is larger than the room all of it.
func (held *reservations) await(ctx context.Context, r *room, tenant string, n int64) error {
	ctx, cancel := context.WithTimeout(ctx, roomWait)
	defer cancel()
	n = min(n, r.size)
	for _, pool := range [...]*semaphore.Weighted{r.line(tenant), r.all} {
		if pool.Acquire(ctx, n) != nil {
			return overloaded()
		}
		*held = append(*held, func() { pool.Release(n) })
	}
	return nil
}
