// Package retention removes the events, duplicate keys and jobs that have had their time.
//
// Taking an event in or delivering it does nothing for retention's sake. A cursor passes each event as
// it comes of age. What has to stay for now is looked at again from the start, but only
// when some of it can have expired, and the more there is, the less often.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	// Sweeps are a tenth of the retention apart, within these bounds.
	shortestPause, longestPause = 250 * time.Millisecond, time.Minute
	// longestNeglect bounds the wait for what no time foretells, such as an old rejected event being discarded.
	longestNeglect = time.Hour
	// Each row that a pass keeps puts the next pass off by far more than it took to read.
	restPerEvent, restPerKey = 200 * time.Microsecond, 100 * time.Microsecond
)

// Run sweeps until ctx ends. A value on changed says that the settings may have.
func Run(ctx context.Context, s *store.Store, c *catalog.Catalog, changed <-chan struct{}, log *slog.Logger) {
	sweeper := Sweeper{Store: s}
	for failing := false; ctx.Err() == nil; {
		keep := c.Settings().Retention
		// A sweep may be long, and must not go on under a retention that was raised meanwhile.
		sweeper.Withdrawn = func() bool { return c.Settings().Retention != keep }
		removed, err := sweeper.Sweep(ctx, s.Now(), keep)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("retention is behind", "error", err)
		} else if removed > 0 {
			log.Debug("events have expired", "events", removed)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(min(max(keep/10, shortestPause), longestPause)):
		}
	}
}

// Sweeper remembers what earlier sweeps found. It needs only its Store to be set.
type Sweeper struct {
	Store *store.Store
	// Withdrawn, unless it is nil, ends a sweep early.
	Withdrawn func() bool

	keep         time.Duration
	events, keys pass
}

// pass is one walk through a table.
type pass struct {
	began   time.Time
	cursor  int64
	kept    int
	soonest time.Time
}

// due reports whether to start again from the top, given the time before which things expire.
func (p *pass) due(now, cutoff time.Time, keep, restPerRow time.Duration) bool {
	since := now.Sub(p.began).Abs() // the clock may have been set back
	return since >= time.Duration(p.kept)*restPerRow &&
		(since >= min(keep, longestNeglect) || !p.soonest.IsZero() && !p.soonest.After(cutoff))
}

type step func(ctx context.Context, cursor int64, cutoff time.Time) (store.Expiry, error)

// Sweep removes what has expired by now, when events are kept for so long, and gives how many events that was.
func (s *Sweeper) Sweep(ctx context.Context, now time.Time, keep time.Duration) (removed int, err error) {
	if s.keep != keep {
		s.keep, s.events, s.keys = keep, pass{}, pass{}
	}
	cutoff := now.Add(-keep)
	var jobsErr, keysErr error
	if s.events.due(now, cutoff, keep, restPerEvent) {
		s.events = pass{began: now}
		_, jobsErr = s.walk(ctx, &pass{}, s.Store.ExpireBulkJobs, cutoff)
	}
	removed, err = s.walk(ctx, &s.events, s.Store.ExpireEvents, cutoff)
	if s.keys.due(now, now, keep, restPerKey) {
		s.keys = pass{began: now, cursor: store.FirstKey}
		_, keysErr = s.walk(ctx, &s.keys, s.Store.ExpireKeys, now)
	}
	return removed, errors.Join(err, jobsErr, keysErr)
}

// walk takes a pass to its end. After each step it leaves the database to others for as long as that took.
func (s *Sweeper) walk(ctx context.Context, p *pass, next step, cutoff time.Time) (removed int, err error) {
	for s.Withdrawn == nil || !s.Withdrawn() {
		began := time.Now()
		did, err := next(ctx, p.cursor, cutoff)
		if err != nil {
			return removed, err
		}
		removed, p.cursor, p.kept = removed+did.Removed, did.Reached, p.kept+did.Kept
		if p.soonest.IsZero() || !did.Soonest.IsZero() && did.Soonest.Before(p.soonest) {
			p.soonest = did.Soonest
		}
		if !did.More {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Since(began)):
		}
	}
	return removed, nil
}
