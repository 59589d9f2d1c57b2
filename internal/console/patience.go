package console

import (
	"context"
	"maps"
	"sync"
	"time"
)

const (
	// patience is how long a page waits for a count before it is shown without.
	patience = 20 * time.Millisecond
	// A count that outlasts it is not made again for restFactor times as long as it took.
	restFactor = 50
	countLife  = time.Minute
	maxCounts  = 64
)

// counts are the answers that take longer the more is stored. They are worked out
// beside the page, which shows the last one and picks up the next as it refreshes.
type counts struct {
	mu    sync.Mutex
	byKey map[countKey]*countEntry
}

// countKey has the caller, so that nobody is given what another was allowed to see.
type countKey struct{ actor, tenant, page string }

type countEntry struct {
	running        chan struct{} // nil at rest
	value          any
	err            error
	at, restsUntil time.Time
}

func (r *request) countKey() countKey {
	return countKey{r.Caller.Actor, r.Tenant, r.Self + queryString(r.query)}
}

// patiently gives the page's count and when it was made, which is zero while there is none yet.
func patiently[T any](r *request, work func(context.Context) (T, error)) (value T, at time.Time, err error) {
	c := r.counts
	entry, running := c.start(r.countKey(), func(ctx context.Context) (any, error) { return work(ctx) })
	if entry == nil {
		value, err = work(r.ctx)
		return value, time.Now(), err
	}
	if running != nil {
		select {
		case <-running:
		case <-time.After(patience):
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	value, _ = entry.value.(T)
	return value, entry.at, entry.err
}

// start gives a key's entry, or nil if there is no room for it.
func (c *counts) start(key countKey, work func(context.Context) (any, error)) (*countEntry, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	began := time.Now()
	maps.DeleteFunc(c.byKey, func(_ countKey, e *countEntry) bool { return e.running == nil && began.Sub(e.at) > countLife })
	entry := c.byKey[key]
	if entry == nil {
		if len(c.byKey) == maxCounts {
			return nil, nil
		}
		entry = &countEntry{}
		c.byKey[key] = entry
	}
	if entry.running == nil && !began.Before(entry.restsUntil) {
		entry.running = make(chan struct{})
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), countLife)
			defer cancel()
			value, err := work(ctx)
			c.mu.Lock()
			defer c.mu.Unlock()
			entry.value, entry.err, entry.at = value, err, time.Now()
			if took := time.Since(began); took > patience && err == nil {
				entry.restsUntil = entry.at.Add(restFactor * (took - patience))
			}
			close(entry.running)
			entry.running = nil
		}()
	}
	return entry, entry.running
}

// forget drops the counts for which a test is true, so that they are made afresh.
func (c *counts) forget(test func(countKey) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.byKey, func(key countKey, _ *countEntry) bool { return test(key) })
}
