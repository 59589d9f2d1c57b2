package dispatch

import (
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/gate"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// Report is a consumer's word on a delivery that it pulled.
type Report struct {
	ID    model.DeliveryID
	Lease model.ID
	Reply Reply
}

// Settle applies reports, whichever node leased their deliveries. It gives each one's new state, or "" if its lease is gone.
func (d *Dispatcher) Settle(ctx context.Context, e *catalog.Endpoint, reports []Report) ([]model.DeliveryState, error) {
	ids := make([]model.ID, len(reports))
	for i, r := range reports {
		ids[i] = r.ID.ID
	}
	jobs, err := d.Store.Leased(ctx, e.ID, ids)
	if err != nil {
		return nil, err
	}
	held := map[model.DeliveryID]*store.Job{}
	for i := range jobs {
		held[jobs[i].ID] = &jobs[i]
	}

	var (
		batch   store.Batch
		heard   []hearing
		results = make([]*store.Result, len(reports))
	)
	for i, r := range reports {
		if job := held[r.ID]; job != nil && job.Lease == r.Lease {
			delete(held, r.ID)
			result, verdict := d.judgePulled(e, job, r.Reply)
			results[i], batch.Results, heard = result, append(batch.Results, result), append(heard, hearing{r, verdict})
		}
	}
	// The gate goes first: once a lease has ended, another pull may use its room.
	closed, err := d.tellGate(ctx, e, heard)
	if err != nil {
		return nil, err
	} else if closed {
		batch.Hurries = []*store.Hurry{{Endpoint: e.ID}}
	}
	d.finishPulled(ctx, e, &batch)

	states := make([]model.DeliveryState, len(reports))
	for i, r := range results {
		if r != nil && r.Err != nil {
			return nil, r.Err
		} else if r != nil && r.Applied {
			states[i] = r.State
		}
	}
	return states, nil
}

// judgePulled times an attempt from its hand-out.
func (d *Dispatcher) judgePulled(e *catalog.Endpoint, job *store.Job, reply Reply) (*store.Result, gate.Verdict) {
	result, verdict := Judge(e, job, reply, d.Catalog.Settings().Redactor)
	if result.Job = job; result.Attempt != nil {
		result.Attempt.At, result.Attempt.Duration = job.Lease.Time(), max(0, time.Since(job.Lease.Time()))
	}
	return &result, verdict
}

// finishPulled stores results. If that fails, their leases expire.
func (d *Dispatcher) finishPulled(ctx context.Context, e *catalog.Endpoint, b *store.Batch) {
	if b.Len() == 0 {
		return
	}
	d.commitApart(ctx, b)
	for _, o := range d.Observers {
		for _, r := range b.Results {
			if notable(r) {
				o.Settled(e, r)
			}
		}
	}
	d.withLane(e.ID, func(l *lane, now time.Time) { d.offer(l, now) })
}

// commitApart commits a consumer's batch, which has no need of the writer to gather it. It outlasts its caller.
func (d *Dispatcher) commitApart(ctx context.Context, b *store.Batch) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*d.Lease)
	defer cancel()
	began := time.Now()
	d.Store.Commit(ctx, b)
	for _, o := range d.Observers {
		o.Committed(time.Since(began))
	}
}
