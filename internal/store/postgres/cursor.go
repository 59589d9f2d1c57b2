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
	// lookAhead is how far a claim from a cursor looks for the next row, since the dead rows of recent leases lie there.
	lookAhead = 100 * time.Millisecond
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

// reach gives how many milliseconds ahead a claim looks. It always stops short of the rows that are due never.
func reach(from int64) int64 {
	if from == fromStart {
		return store.Never / 2
	}
	return lookAhead.Milliseconds()
}

// advance notes that a claim which began at from left nothing due before reached.
func (cs *cursors) advance(claim *store.Claim, from, reached int64, took time.Duration) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c, slowBefore := cs.at[claim.Endpoint]
	switch {
	case from != fromStart:
		// It has not seen the whole queue, so another must follow that does.
		if left := min(time.Until(c.until), lookAhead); !claim.More || left < claim.NextIn {
			claim.More, claim.NextIn = true, left
		}
	case took < slowSearch:
		delete(cs.at, claim.Endpoint)
		return
	case slowBefore: // once may be a busy machine
		c.until = time.Now().Add(min(took*searchShare, maxSearchPause))
	}
	c.due = reached - lateCommit
	cs.at[claim.Endpoint] = c
}
