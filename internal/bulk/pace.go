package bulk

import (
	"context"
	"math"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	maxBatch = 500
	// headway is how long a batch should take to leave the queue, and so how long a live event may wait behind it.
	headway = 15 * time.Millisecond
	// maxLookPause bounds how late a job notices that a paused or failing endpoint is back.
	maxLookPause = time.Second
)

// pace sizes batches to what their endpoints take, and holds each back until the one before has left the queue.
type pace struct {
	size, least int
	queued      []model.ID
	queuedAt    time.Time
	// allowed is headway, or more on a database whose commits alone take that long.
	allowed time.Duration
	lookAt  time.Time
}

// smallestBatch is what an endpoint starts at once.
func smallestBatch(e *catalog.Endpoint) int {
	switch {
	case e == nil:
		return maxBatch
	case e.Rate > 0:
		return min(e.Concurrency, int(math.Ceil(e.Rate*headway.Seconds())), maxBatch)
	}
	return min(e.Concurrency, maxBatch)
}

// follow starts to wait for a batch, whose step took the given time.
func (p *pace) follow(queued []model.ID, took time.Duration) {
	p.queued, p.queuedAt, p.allowed = queued, time.Now(), max(headway, 2*took)
}

// ready reports whether the next batch may go. If not, lookAt says when to ask again.
func (p *pace) ready(ctx context.Context, s *store.Store) (bool, error) {
	if time.Now().Before(p.lookAt) {
		return false, nil
	}
	waited := time.Since(p.queuedAt)
	if len(p.queued) > 0 {
		if waiting, err := s.StillQueued(ctx, p.queued); waiting || err != nil {
			p.lookAt = time.Now().Add(min(2*time.Millisecond+waited/4, maxLookPause))
			return false, err
		}
	}
	if waited < p.allowed {
		p.size *= 2
	} else {
		p.size /= 2
	}
	p.size, p.queued = min(max(p.size, p.least, 1), maxBatch), nil
	return true, nil
}
