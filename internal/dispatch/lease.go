package dispatch

import (
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/retry"
	"github.com/hooklab/hooklab/internal/store"
)

// CauseInterrupted is why a delivery is dead when its workers kept dying.
const CauseInterrupted = "interrupted"

// take gives a lane a job whose lease was asked for at the given time and is now on disk.
func (d *Dispatcher) take(l *lane, job *store.Job, asked time.Time) {
	t := &task{Job: job, lane: l, endpoint: l.endpoint, leasedAt: asked, expires: asked.Add(d.Lease)}
	d.hold(l, job, +1)
	if job.Interruptions >= retry.MaxInterruptions {
		d.end(t, store.Result{State: model.Dead, Cause: CauseInterrupted})
		return
	}
	if job.Size > store.SmallBody {
		job.Body = nil // it is read again when there is room for it
	}
	d.leased[t] = struct{}{}
	l.ready = append(l.ready, t)
	if d.upkeep == nil {
		d.upkeep = time.AfterFunc(d.upkeepEvery(), d.keepLeases)
	}
}

func (d *Dispatcher) upkeepEvery() time.Duration { return d.Lease / 10 }

// keepLeases renews the leases of long requests, and gives back what a lane leased and then could not start.
func (d *Dispatcher) keepLeases() {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	d.dismissSpares()
	d.renew = nil
	for t := range d.leased {
		if l := t.lane; len(l.ready) > 0 && now.Sub(l.ready[0].leasedAt) > d.upkeepEvery() {
			l.answered = false
			d.giveBack(l)
		} else if left := t.expires.Sub(now); left > 0 && left < d.Lease*2/3 {
			d.renew = append(d.renew, t)
			d.signal()
		}
	}
	if len(d.leased) == 0 || d.stopped {
		d.upkeep = nil
	} else {
		d.upkeep.Reset(d.upkeepEvery())
	}
}
