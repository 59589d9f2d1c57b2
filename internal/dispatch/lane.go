package dispatch

import (
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/gate"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// lane is one endpoint's share of the dispatcher. Without work it has no goroutine or timer.
type lane struct {
	id       model.ID
	endpoint *catalog.Endpoint // nil if it is not in the catalog
	tenant   *tenant           // set from when it first has an endpoint
	gate     gate.Gate
	held     load
	ready    []*task
	// dueAt is when stored work may next be due. It is zero if none is known of.
	dueAt    time.Time
	freed    int  // deliveries whose order key has made them due since the last claim
	wanting  bool // it is in tenant.wanting
	claimed  bool // the batch being planned has a claim for it
	touched  bool // the commit being settled concerns it
	hearing  bool // it is acting on what the other nodes know already
	clearing bool // its orphans are being cancelled

	timer   *time.Timer
	timerAt time.Time

	// How its last request went.
	answered, hung bool
	took           time.Duration

	// For a pull endpoint.
	changed     chan struct{} // what its pulls wait on, if any do
	pullTripped bool          // its circuit was open when this node last looked
}

// task is a job that this node has leased.
type task struct {
	*store.Job
	lane     *lane
	endpoint *catalog.Endpoint // as it was when the request started
	leasedAt time.Time
	expires  time.Time // no later than the lease does in the database
	probe    bool
	hung     bool // the lane was, when the request started
	result   store.Result
}

func (d *Dispatcher) lane(endpoint model.ID) *lane {
	l := d.lanes[endpoint]
	if l == nil {
		l = &lane{id: endpoint}
		d.readEndpoint(l)
		d.lanes[endpoint] = l
	}
	return l
}

func (d *Dispatcher) readEndpoint(l *lane) {
	e := d.Catalog.EndpointByID(l.id)
	if l.endpoint = e; e != nil {
		if l.tenant == nil {
			l.tenant = d.tenant(e.Tenant)
		}
		l.gate.SetLimits(limits(e))
	}
}

func limits(e *catalog.Endpoint) gate.Limits {
	return gate.Limits{Concurrency: e.Concurrency, Rate: e.Rate, Failures: e.Circuit.Failures, Pause: e.Circuit.Pause}
}

func (l *lane) dueBy(t time.Time) { l.dueAt = earlier(l.dueAt, t) }

func (l *lane) due(now time.Time) bool {
	return l.freed > 0 || !l.dueAt.IsZero() && !l.dueAt.After(now)
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// runs reports whether this node may send to a lane's endpoint.
func (d *Dispatcher) runs(l *lane) bool {
	e := l.endpoint
	return e != nil && !e.Paused && !d.draining && d.Senders[e.Kind] != nil &&
		(d.Cluster == nil || !e.Gated || d.Cluster.Runs(l.id))
}

// advance does all that a lane can do now, and arranges to be called when it can do more.
func (d *Dispatcher) advance(l *lane, now time.Time) {
	l.wakePulls()
	var again time.Time
	for {
		var t *task
		if t, again = d.next(l, now); t == nil {
			break
		}
		d.startWork(t)
	}
	switch {
	case l.due(now):
		again = earlier(again, d.want(l, now))
	case !d.draining:
		again = earlier(again, l.dueAt)
	}
	d.setTimer(l, again)
}

// next takes a ready task through the gate. If there is none, it may say when to ask again.
func (d *Dispatcher) next(l *lane, now time.Time) (*task, time.Time) {
	for len(l.ready) > 0 {
		if !d.runs(l) || l.gate.Shut(now) {
			d.giveBack(l)
			break
		}
		if n, at := l.gate.Room(now, 0); n == 0 {
			return nil, at
		}
		t := l.ready[0]
		if l.ready[0], l.ready = nil, l.ready[1:]; len(l.ready) == 0 {
			l.ready = nil
		}
		if now.Before(t.expires) {
			t.endpoint, t.hung, t.probe = l.endpoint, l.hung, l.gate.Start(now)
			return t, time.Time{}
		}
		d.end(t, store.Result{State: model.Pending})
	}
	return nil, time.Time{}
}

// giveBack returns a lane's ready tasks to the queue, untried.
func (d *Dispatcher) giveBack(l *lane) {
	for _, t := range l.ready {
		d.end(t, store.Result{State: model.Pending})
	}
	l.ready = nil
}

// end queues a task's result for the next commit.
func (d *Dispatcher) end(t *task, result store.Result) {
	t.result = result
	t.result.Job, t.Body = t.Job, nil
	delete(d.leased, t)
	d.hold(t.lane, t.Job, -1)
	d.ended = append(d.ended, t)
	d.signal()
}

// want asks for a claim for a lane with due work. If its gate is closed, it may say when to ask again.
func (d *Dispatcher) want(l *lane, now time.Time) time.Time {
	n, at := d.room(l, now)
	switch e := l.endpoint; {
	case n > 0:
		// While more is ready than there is room for, waiting makes for fewer, larger claims.
		if !l.wanting && n > len(l.ready) {
			l.wanting = true
			if l.tenant.wanting = append(l.tenant.wanting, l); len(l.tenant.wanting) == 1 {
				d.wanting = append(d.wanting, l.tenant)
			}
			d.signal()
		}
	case e == nil:
		d.clear(l)
	case d.Cluster == nil || e.Paused || l.pulled():
	case !e.Gated && !l.gate.Shut(now):
		d.share(l)
	case e.Gated && !d.runs(l):
		// The node that runs it keeps track from here.
		d.share(l)
		l.dueAt, l.freed = time.Time{}, 0
	}
	return at
}

func (d *Dispatcher) share(l *lane) {
	if !l.hearing {
		d.Cluster.Share(l.id, false)
	}
}

// clear cancels a lane's backlog if its endpoint was deleted, rather than left out of the file or not yet heard of.
func (d *Dispatcher) clear(l *lane) {
	if l.clearing || d.draining {
		return
	}
	l.clearing, l.dueAt, l.freed = true, time.Time{}, 0
	d.workers.Go(func() {
		n, err := d.Store.CancelOrphans(d.sending, l.id)
		d.withLane(l.id, func(l *lane, now time.Time) {
			if l.clearing = false; err != nil {
				l.dueBy(now.Add(d.Lease))
			} else if n > 0 {
				l.dueBy(now)
			}
		})
	})
}

// setTimer has advance called at the given time, or earlier.
func (d *Dispatcher) setTimer(l *lane, at time.Time) {
	switch {
	case d.draining && l.timer != nil:
		l.timer.Stop()
	case d.draining || at.IsZero() || !l.timerAt.IsZero() && !at.Before(l.timerAt):
	case l.timer == nil:
		l.timerAt = at
		l.timer = time.AfterFunc(time.Until(at), func() {
			d.withLane(l.id, func(l *lane, _ time.Time) { l.timerAt = time.Time{} })
		})
	default:
		l.timerAt = at
		l.timer.Reset(time.Until(at))
	}
}
