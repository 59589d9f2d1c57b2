package dispatch

import (
	"context"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/store"
)

const (
	// A commit takes this many new events, or as many as reach batchBytes or batchJobs.
	batchAccepts  = 512
	batchBytes    = 8 << 20
	batchJobs     = 2048
	batchRenewals = 32
	// claimBytes is shared among a commit's claims.
	claimBytes = 16 << 20
	// failurePause is how long the writer leaves a failing database alone, unless an event arrives.
	failurePause = 250 * time.Millisecond
)

// round is one commit, with what its operations belong to, in the same order.
type round struct {
	store.Batch
	began   time.Time
	accepts []*pendingAccept
	ended   []*task
	renewed []*task
}

func (r *round) answer() {
	for _, a := range r.accepts {
		close(a.done)
	}
}

// write is the one writer. It commits whatever is waiting.
func (d *Dispatcher) write() {
	defer close(d.writerDone)
	for gathered := false; ; {
		if !gathered {
			// Whoever is about to hand something in gets to do so first, which makes for fewer, larger commits.
			d.Yield()
		}
		select {
		case <-d.wake: // this plan answers it
		default:
		}
		r, stopped := d.plan()
		gathered = r.Len() > 0 && d.commit(r)
		switch failing := d.failing(); {
		case stopped && (r.Len() == 0 || failing) && d.waiting() == 0:
			return
		case failing:
			d.recover()
		case r.Len() == 0:
			<-d.wake
		}
	}
}

// commit reports whether it has gathered the next commit's events already.
func (d *Dispatcher) commit(r *round) (gathered bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*d.Lease)
	defer cancel()
	d.Store.Commit(ctx, &r.Batch)
	took := time.Since(r.began)
	if gathered = d.worthGathering(r); gathered {
		// Its deliveries then go out during the next commit, when the cores would otherwise wait for the disk.
		d.answerAndGather(r, took)
		d.settle(r)
	} else {
		d.settle(r)
		r.answer()
	}
	for _, o := range d.Observers {
		o.Committed(took)
		for _, t := range r.ended {
			if t.endpoint != nil && notable(&t.result) {
				o.Settled(t.endpoint, &t.result)
			}
		}
	}
	return gathered
}

// plan takes what is waiting, and decides what to lease.
func (d *Dispatcher) plan() (r *round, stopped bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r = &round{began: time.Now(), ended: d.ended}
	r.Lease, r.LeaseFor = d.Store.NextID(), d.Lease
	for _, t := range r.ended {
		r.Results = append(r.Results, &t.result)
	}
	d.planRenewals(r)
	for _, l := range d.hurry {
		r.Hurries = append(r.Hurries, &store.Hurry{Endpoint: l.id})
	}
	d.ended, d.hurry = nil, nil
	d.planClaims(r)
	d.planAccepts(r)
	if r.Len() > 0 {
		d.committingSince = r.began
	}
	return r, d.stopped
}

// planRenewals spreads them over commits while there is time, so that new events do not wait behind thousands.
func (d *Dispatcher) planRenewals(r *round) {
	d.renew = slices.DeleteFunc(d.renew, func(t *task) bool {
		if len(r.renewed) >= batchRenewals && t.expires.Sub(r.began) > d.Lease/2 {
			return false
		}
		r.renewed, r.Renewals = append(r.renewed, t), append(r.Renewals, &store.Renewal{Job: t.Job})
		return true
	})
}

// planClaims serves each tenant's lanes in the order that they asked, while the tenant has room.
func (d *Dispatcher) planClaims(r *round) {
	asking := d.wanting
	d.wanting = nil
	for _, t := range asking {
		for len(t.wanting) > 0 && d.roomIn(t) > 0 {
			d.planClaim(r, t.wanting[0])
			t.wanting = t.wanting[1:]
		}
		if len(t.wanting) > 0 {
			d.wanting = append(d.wanting, t)
		}
	}
	for _, c := range r.Claims {
		c.MaxBytes = min(c.MaxBytes, claimBytes/int64(len(r.Claims)))
	}
}

func (d *Dispatcher) planClaim(r *round, l *lane) {
	l.wanting = false
	n, _ := d.room(l, r.began)
	if n = min(n, d.roomIn(l.tenant)); n <= 0 {
		d.advance(l, r.began)
		return
	}
	freed := l.freed
	if l.freed = 0; 0 < freed && freed < n && !l.due(r.began) {
		// Nothing else is due, so the rest of the room can go to new deliveries as they are inserted.
		n = freed
	} else {
		// The claim will say when more is due.
		l.dueAt, l.claimed = time.Time{}, true
	}
	d.reserve(l, n)
	r.Claims = append(r.Claims, &store.Claim{Endpoint: l.id, Limit: n, MaxBytes: laneBytes - l.held.bytes, LeaseFor: d.Lease})
}

// planAccepts leases new deliveries as they are inserted, where that overtakes no due work.
func (d *Dispatcher) planAccepts(r *round) {
	r.accepts = d.takeAccepts()
	for _, a := range r.accepts {
		r.Accepts = append(r.Accepts, a.Accept)
		for _, job := range a.Jobs {
			l := d.lane(job.Endpoint)
			if l.claimed {
				continue
			}
			if n, _ := d.room(l, r.began); n > 0 && !l.due(r.began) && d.roomIn(l.tenant) > 0 {
				job.Lease = r.Lease
				d.hold(l, job, +1)
			} else {
				l.dueBy(r.began)
			}
		}
	}
}
