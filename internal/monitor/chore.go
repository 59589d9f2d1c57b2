package monitor

import (
	"context"
	"log/slog"
	"time"
)

const (
	// A chore rests this many times as long as it worked, so that it takes a twentieth of the time at most.
	restFactor = 20
	// Work up to freeWork earns no rest, and no rest is longer than longestRest.
	freeWork    = 20 * time.Millisecond
	longestRest = 2 * time.Minute

	choreTimeout = 5 * time.Minute
	retryAfter   = 2 * time.Second
)

// chore is work that runs when it is asked for, and again when it says so.
type chore struct {
	name string
	// work gives how soon it wants to run again, or 0 for when it is asked.
	work  func(context.Context) (time.Duration, error)
	every time.Duration // the shortest rest
	asked chan struct{}
}

func newChore(name string, work func(context.Context) (time.Duration, error), every time.Duration) *chore {
	return &chore{name, work, every, make(chan struct{}, 1)}
}

func (c *chore) ask() {
	select {
	case c.asked <- struct{}{}:
	default:
	}
}

func (c *chore) run(ctx context.Context, log *slog.Logger) {
	var due <-chan time.Time
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-c.asked:
		case <-due:
		}
		began := time.Now()
		working, cancel := context.WithTimeout(ctx, choreTimeout)
		again, err := c.work(working)
		cancel()
		rest := max(c.every, restAfter(time.Since(began)))
		if err != nil {
			if again, rest = retryAfter, retryAfter; !failing && ctx.Err() == nil {
				log.Warn("monitoring is behind", "chore", c.name, "error", err)
			}
		}
		if failing, due = err != nil, nil; again > 0 {
			due = time.After(again)
		}
		sleep(ctx, rest)
	}
}

func restAfter(work time.Duration) time.Duration {
	if work < freeWork {
		return work
	}
	return min(restFactor*(work-freeWork), longestRest)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
