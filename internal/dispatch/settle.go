package dispatch

import (
	"cmp"
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// settle acts on a commit's outcome. Nothing is sent under a lease that is not known to be on disk.
func (d *Dispatcher) settle(r *round) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.committingSince = time.Time{}
	now := time.Now()
	var touched []*lane
	touch := func(endpoint model.ID) *lane {
		l := d.lanes[endpoint]
		if !l.touched {
			l.touched, touched = true, append(touched, l)
		}
		return l
	}

	var deliverErr error
	for _, t := range r.ended {
		deliverErr = cmp.Or(deliverErr, t.result.Err)
		d.settleResult(touch(t.Endpoint), t, now)
	}
	for i, renewal := range r.Renewals {
		if renewal.Err == nil && renewal.Applied {
			r.renewed[i].expires = r.began.Add(d.Lease)
		}
	}
	for _, h := range r.Hurries {
		deliverErr = cmp.Or(deliverErr, h.Err)
		l := touch(h.Endpoint)
		if l.dueBy(now); h.Err != nil {
			d.hurry = append(d.hurry, l)
		}
	}
	for _, c := range r.Claims {
		deliverErr = cmp.Or(deliverErr, c.Err)
		d.settleClaim(touch(c.Endpoint), c, r.began, now)
	}
	for _, a := range r.Accepts {
		for _, job := range a.Jobs {
			d.settleInsert(touch(job.Endpoint), a, job, r.began, now)
		}
	}
	for _, l := range touched {
		l.touched = false
		d.advance(l, now)
	}

	if len(r.Results)+len(r.Hurries)+len(r.Claims) > 0 {
		d.noteHealth(&d.deliverErr, deliverErr, "deliveries")
	}
	if len(r.Accepts) > 0 {
		d.noteHealth(&d.storeErr, commonFailure(r.Accepts), "events")
	}
}

func (d *Dispatcher) settleResult(l *lane, t *task, now time.Time) {
	switch r := &t.result; {
	case r.Err != nil && now.Before(t.expires):
		d.ended = append(d.ended, t)
	case r.Err != nil || !r.Applied:
		l.dueBy(now)
	case r.Promoted:
		l.freed++
	case r.State == model.Pending:
		l.dueBy(now.Add(r.Wait))
	}
}

func (d *Dispatcher) settleClaim(l *lane, c *store.Claim, began, now time.Time) {
	l.claimed = false
	d.reserve(l, -c.Limit)
	if c.Err != nil {
		l.dueBy(now)
		return
	}
	for _, job := range c.Jobs {
		d.take(l, job, began)
	}
	if c.More {
		l.dueBy(now.Add(max(0, c.NextIn)))
	}
}

func (d *Dispatcher) settleInsert(l *lane, a *store.Accept, job *store.Job, began, now time.Time) {
	if job.Lease != 0 {
		d.hold(l, job, -1)
	}
	switch {
	case a.Err != nil:
		// It may be stored after all, and then a claim finds when it is due.
		l.dueBy(now.Add(failurePause))
	case a.Stored() && job.Lease != 0 && !job.Held:
		d.take(l, job, began)
	case a.Stored() && l.pulled():
		d.offer(l, now)
	case a.Stored() && d.Cluster != nil && !d.runs(l):
		// Another node may have been told of it, and have looked, before this commit.
		l.dueBy(now)
	}
}

// commonFailure gives an error if no event could be stored.
func commonFailure(accepts []*store.Accept) error {
	for _, a := range accepts {
		if a.Err == nil {
			return nil
		}
	}
	return accepts[0].Err
}

// notable reports whether observers hear of a result.
func notable(r *store.Result) bool {
	return r.Err == nil && r.Applied && (r.Attempt != nil || r.State != model.Pending)
}

// noteHealth logs changes only, so that an outage does not flood the log.
func (d *Dispatcher) noteHealth(state *error, err error, what string) {
	if *state == nil && err != nil {
		d.Log.Error("the database is failing", "writing", what, "error", err)
	} else if *state != nil && err == nil {
		d.Log.Info("the database works again", "writing", what)
	}
	*state = err
}

func (d *Dispatcher) failing() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.storeErr != nil || d.deliverErr != nil
}

// recover pauses after a failure, and then finds out whether it is over: no event may come to show that.
func (d *Dispatcher) recover() {
	pause := time.NewTimer(failurePause)
	defer pause.Stop()
	for d.waiting() == 0 {
		select {
		case <-d.wake:
		case <-pause.C:
			d.probe()
			return
		}
	}
}

func (d *Dispatcher) probe() {
	ctx, cancel := context.WithTimeout(context.Background(), stallAfter)
	defer cancel()
	err := d.Store.Probe(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.noteHealth(&d.storeErr, err, "events")
	if err == nil && len(d.ended)+len(d.hurry)+len(d.wanting) == 0 {
		d.noteHealth(&d.deliverErr, nil, "deliveries")
	}
}
