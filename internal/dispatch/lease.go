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
	if result, over := worn(job); over {
		d.end(t, result)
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

// worn gives the end of a job that has been interrupted too often.
func worn(job *store.Job) (result store.Result, over bool) {
	return store.Result{Job: job, State: model.Dead, Cause: CauseInterrupted}, job.Interruptions >= retry.MaxInterruptions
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
