package dispatch

import (
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// pullBytes ends a batch once its bodies reach that size.
const pullBytes = 4 << 20

// Pull is a consumer's request for work.
type Pull struct {
	Max         int
	Wait, Lease time.Duration
	// URL is what a scheme that covers the URL signs, if not the endpoint's own.
	URL string
}

// Pulled is a delivery that a consumer holds.
type Pulled struct {
	*Message
	Job *store.Job
}

// Pull leases and signs a pull endpoint's due deliveries, and waits for some if there are none. It
// gives none if the endpoint changes or the dispatcher drains. Large bodies count as in memory until ctx ends.
//
// No node runs a pull endpoint. Its leases and its gate are in the database, and its lane only knows when to look again.
func (d *Dispatcher) Pull(ctx context.Context, e *catalog.Endpoint, p Pull) ([]Pulled, error) {
	if d.isDraining() {
		return nil, ErrStopped
	}
	patience := time.NewTimer(p.Wait)
	defer patience.Stop()
	// The first look is not left to the lane: another node may have work that this one has yet to hear of.
	for fresh := true; ; fresh = false {
		look, changed := d.pullTurn(e, fresh)
		switch {
		case look:
			jobs, again, err := d.claim(ctx, e, p)
			d.withLane(e.ID, func(l *lane, _ time.Time) { l.dueBy(again) })
			if err != nil {
				return nil, err
			}
			if pulled, err := d.handOut(ctx, e, p, jobs); err != nil || len(pulled) > 0 {
				return pulled, err
			}
		case changed == nil:
			return nil, nil
		default:
			select {
			case <-changed:
			case <-patience.C:
				return nil, nil
			case <-ctx.Done():
				return nil, nil
			}
		}
	}
}

func (d *Dispatcher) isDraining() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.draining
}

// pullTurn says whether a pull should look for work now, or else gives what to wait on. With neither, the pull is over.
// Of the pulls that wait, one looks, and what it finds tells the others whether to.
func (d *Dispatcher) pullTurn(e *catalog.Endpoint, fresh bool) (look bool, changed <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch l := d.lane(e.ID); {
	case d.draining || d.Catalog.EndpointByID(e.ID) != e:
		return false, nil
	case !e.Paused && (fresh || l.due(time.Now())):
		l.dueAt, l.freed = time.Time{}, 0
		return true, nil
	default:
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		return false, l.changed
	}
}

func (l *lane) pulled() bool { return l.endpoint != nil && l.endpoint.Kind == catalog.KindPull }

func (l *lane) wakePulls() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// offer has the pulls on every node look for work.
func (d *Dispatcher) offer(l *lane, now time.Time) {
	if l.dueBy(now); d.Cluster != nil {
		d.Cluster.Share(l.id, false)
	}
}

// claim leases what an endpoint's gate lets through, and says when there may be more.
func (d *Dispatcher) claim(ctx context.Context, e *catalog.Endpoint, p Pull) (jobs []*store.Job, again time.Time, err error) {
	retryAt := time.Now().Add(failurePause)
	room, again, err := d.pullRoom(ctx, e)
	if err != nil {
		return nil, retryAt, err
	} else if room == 0 {
		return nil, again, nil
	}
	c := &store.Claim{Endpoint: e.ID, Limit: min(room, p.Max), MaxBytes: pullBytes, LeaseFor: p.Lease}
	if d.commitApart(ctx, &store.Batch{Lease: d.Store.NextID(), Claims: []*store.Claim{c}}); c.Err != nil {
		return nil, retryAt, c.Err
	}
	if c.More {
		again = time.Now().Add(max(0, c.NextIn))
	}
	var ended []*store.Result
	for _, job := range c.Jobs {
		if result, over := worn(job); over {
			ended = append(ended, &result)
		} else {
			jobs = append(jobs, job)
		}
	}
	// Another pull may have taken the room meanwhile.
	n, err := d.admit(ctx, e, jobs)
	d.finishPulled(ctx, e, &store.Batch{Results: append(ended, released(jobs[n:])...)})
	return jobs[:n], again, err
}

// handOut signs leased jobs. It gives them all back if it fails, or if the consumer has gone.
func (d *Dispatcher) handOut(ctx context.Context, e *catalog.Endpoint, p Pull, jobs []*store.Job) (pulled []Pulled, err error) {
	ctx, cancel := context.WithCancel(ctx)
	expiry := time.AfterFunc(p.Lease, cancel)
	context.AfterFunc(ctx, func() { expiry.Stop() })
	var large int64
	for _, job := range jobs {
		if job.Size > store.SmallBody {
			large = min(large+3*job.Size, largeBodyBytes) // with its encoded copies
		}
	}
	if err = ctx.Err(); large > 0 {
		if err = d.largePulled.Acquire(ctx, large); err == nil {
			context.AfterFunc(ctx, func() { d.largePulled.Release(large) })
		}
	}

	target := *e
	if p.URL != "" {
		target.URL = p.URL
	}
	var unsigned []*store.Result
	for _, job := range jobs {
		var body []byte
		if err == nil {
			body, err = d.body(ctx, job)
		}
		if err != nil {
			break
		}
		if m, err := NewMessage(&target, job, body, time.Now()); err == nil {
			pulled = append(pulled, Pulled{m, job})
		} else {
			result, _ := d.judgePulled(e, job, Reply{Err: err})
			unsigned = append(unsigned, result)
		}
	}
	if err != nil {
		pulled, unsigned = nil, released(jobs)
	}
	if len(pulled) == 0 {
		defer cancel()
	}
	d.finishPulled(ctx, e, &store.Batch{Results: unsigned})
	return pulled, err
}

func released(jobs []*store.Job) (results []*store.Result) {
	for _, job := range jobs {
		results = append(results, &store.Result{Job: job, State: model.Pending})
	}
	return results
}
