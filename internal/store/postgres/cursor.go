package postgres

import (
	"math"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	fromStart = math.MinInt64
	// slowSearch is how long finding an endpoint's first row may take before its claims use a cursor.
	slowSearch = 2 * time.Millisecond
	// searchShare holds searches from the start to one part in this many of the time.
	searchShare = 20
	// maxSearchPause bounds how long a row behind a cursor waits.
	maxSearchPause = 5 * time.Second
	// lateCommit is how far, in milliseconds, a cursor stays behind for rows that other transactions have yet to commit.
	lateCommit = 100
)

// cursors keep claims quick while a long transaction stops vacuum. Dead rows then pile up at the
// head of an endpoint's queue, and a claim would step over them all. So it starts where the last
// one ended, and only now and then from the start, where a retry or a returned delivery may be.
type cursors struct {
	mu sync.Mutex
	at map[model.ID]cursor
}

type cursor struct {
	due   int64
	until time.Time
}

func (cs *cursors) from(endpoint model.ID) int64 {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c, ok := cs.at[endpoint]; ok && time.Now().Before(c.until) {
		return c.due
	}
	return fromStart
}

// advance notes that a claim which began at from left nothing due before reached.
func (cs *cursors) advance(claim *store.Claim, from, reached int64, took time.Duration) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.at[claim.Endpoint]
	switch {
	case from != fromStart:
		// It has not seen the whole queue, so another must follow that does.
		if left := time.Until(c.until); !claim.More || left < claim.NextIn {
			claim.More, claim.NextIn = true, left
		}
	case took < slowSearch:
		delete(cs.at, claim.Endpoint)
		return
	default:
		c.until = time.Now().Add(min(took*searchShare, maxSearchPause))
	}
	c.due = reached - lateCommit
	cs.at[claim.Endpoint] = c
}
