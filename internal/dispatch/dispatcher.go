// Package dispatch commits events and delivers them.
//
// One writer takes whatever is waiting (new events, results, claims) and commits
// it together. Each endpoint has a lane, which holds its gate and the deliveries
// leased for it; its backlog stays on disk.
package dispatch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// DefaultLease is how long a delivery stays with a worker that has stopped renewing its lease.
const DefaultLease = 10 * time.Second

// stallAfter is how long one commit may take before the dispatcher counts as not working.
const stallAfter = 5 * time.Second

// ErrStopped is Accept's answer once the dispatcher has stopped.
var ErrStopped = errors.New("the gateway is shutting down")

// Options are what a Dispatcher works with.
type Options struct {
	Store   *store.Store
	Catalog *catalog.Catalog
	Senders map[catalog.Kind]Sender
	Log     *slog.Logger
	Lease   time.Duration // DefaultLease if zero
	// Cluster is nil when no other process uses the database.
	Cluster   Cluster
	Observers []Observer
	// Yield lets other goroutines run before each commit is planned. It is runtime.Gosched if nil.
	Yield func()
}

// Cluster is the other nodes. Its methods are called under the dispatcher's lock and must not block.
type Cluster interface {
	// Runs reports whether this node alone runs a gated endpoint now. If no node
	// does, it sets out to, and then calls Hear.
	Runs(endpoint model.ID) bool
	// Share tells the others that an endpoint has due work which this node cannot take, or which is urgent.
	Share(endpoint model.ID, urgent bool)
}

// Observer hears what the dispatcher has done. Its methods must be quick, and safe for concurrent use.
type Observer interface {
	// Committed follows each commit.
	Committed(took time.Duration)
	// Settled follows a result that is on disk and has an attempt or ends its delivery.
	Settled(e *catalog.Endpoint, r *store.Result)
	// CircuitChanged follows a circuit's opening or closing.
	CircuitChanged(e *catalog.Endpoint, open bool)
}

// Dispatcher is safe for concurrent use.
type Dispatcher struct {
	Options

	sending      context.Context // ends when a drain runs out of time
	abort        context.CancelFunc
	workers      sync.WaitGroup
	wake         chan struct{}
	writerDone   chan struct{}
	largeBodies  *semaphore.Weighted
	largeForHung *semaphore.Weighted
	largePulled  *semaphore.Weighted
	resting      int // the writer's own: see gatherRest

	mu       sync.Mutex
	lanes    map[model.ID]*lane
	tenants  map[string]*tenant
	leased   map[*task]struct{} // ready or being sent
	held     load               // of all lanes
	upkeep   *time.Timer        // set while anything is leased
	spare    []chan *task       // the inboxes of workers without a task
	draining bool
	stopped  bool

	// What the next commit takes.
	accepts []*pendingAccept
	ended   []*task
	renew   []*task
	hurry   []*lane
	wanting []*tenant

	committingSince time.Time
	// storeErr is set while nothing can be written, and deliverErr while results or claims cannot.
	storeErr, deliverErr error
}

type pendingAccept struct {
	*store.Accept
	done chan struct{}
	turn int // its place among its tenant's that wait
}

// Start starts a dispatcher on the work that the store holds.
func Start(ctx context.Context, o Options) (*Dispatcher, error) {
	if o.Lease == 0 {
		o.Lease = DefaultLease
	}
	if o.Yield == nil {
		o.Yield = runtime.Gosched
	}
	d := &Dispatcher{
		Options: o, wake: make(chan struct{}, 1), writerDone: make(chan struct{}),
		lanes: map[model.ID]*lane{}, tenants: map[string]*tenant{}, leased: map[*task]struct{}{},
		largeBodies: semaphore.NewWeighted(largeBodyBytes), largeForHung: semaphore.NewWeighted(largeBodyBytes),
		largePulled: semaphore.NewWeighted(largeBodyBytes),
	}
	d.sending, d.abort = context.WithCancel(context.WithoutCancel(ctx))
	if o.Cluster == nil {
		// Whoever held these leases is gone, so there is no need to wait for them. Consumers that pull are still there.
		pulled, err := d.pullEndpoints(ctx)
		if err == nil {
			err = o.Store.ExpireLeases(ctx, o.Lease+time.Second, pulled...)
		}
		if err != nil {
			return nil, fmt.Errorf("taking over interrupted deliveries: %w", err)
		}
	}
	o.Catalog.OnChange(d.catalogChanged)
	if err := d.Sweep(ctx); err != nil {
		return nil, err
	}
	go d.write()
	return d, nil
}

// Accept commits an event with its deliveries, and returns once the outcome is
// known. After an error the event may or may not be stored.
func (d *Dispatcher) Accept(a *store.Accept) error { return d.AcceptInTurn(a, func() {}) }

// AcceptInTurn is Accept for a caller that keeps many events in order: once queued is called, no later one overtakes a.
func (d *Dispatcher) AcceptInTurn(a *store.Accept, queued func()) error {
	pending := &pendingAccept{Accept: a, done: make(chan struct{})}
	d.mu.Lock()
	if d.stopped {
		d.mu.Unlock()
		return ErrStopped
	}
	d.accepts = append(d.accepts, pending)
	d.mu.Unlock()
	d.signal()
	queued()
	<-pending.done
	return a.Err
}

// Sweep looks for work that this node has not been told of.
func (d *Dispatcher) Sweep(ctx context.Context) error {
	found, err := d.Store.Lanes(ctx)
	if err != nil {
		return fmt.Errorf("reading the queue: %w", err)
	}
	for _, f := range found {
		d.hear(f.Endpoint, f.NextIn, false)
	}
	return nil
}

// Wake says that an endpoint may have due work that did not come through Accept.
func (d *Dispatcher) Wake(endpoint model.ID) {
	d.withLane(endpoint, (*lane).dueBy)
}

// Urge is Wake for a person's retry, which does not wait out Retry-After or a circuit's pause.
func (d *Dispatcher) Urge(endpoint model.ID) {
	if e := d.Catalog.EndpointByID(endpoint); e != nil && e.Kind == catalog.KindPull {
		d.urgePulled(e)
		return
	}
	d.withLane(endpoint, func(l *lane, now time.Time) {
		l.gate.Urge()
		l.dueBy(now)
		if d.Cluster != nil {
			d.Cluster.Share(endpoint, true)
		}
	})
}

// Hear is Wake, or Urge, for what the other nodes know already.
func (d *Dispatcher) Hear(endpoint model.ID, urgent bool) { d.hear(endpoint, 0, urgent) }

func (d *Dispatcher) hear(endpoint model.ID, dueIn time.Duration, urgent bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	l, now := d.lane(endpoint), time.Now()
	if urgent {
		l.gate.Urge()
	}
	l.dueBy(now.Add(max(0, dueIn)))
	// Nodes that all lack room would otherwise pass the news back and forth.
	l.hearing = true
	d.advance(l, now)
	l.hearing = false
}

// CircuitOpen reports whether an endpoint's circuit is open on this node.
func (d *Dispatcher) CircuitOpen(endpoint model.ID) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	l := d.lanes[endpoint]
	return l != nil && (l.gate.Tripped() || l.pulled() && l.pullTripped)
}

// Health gives the reason why events cannot be stored or delivered just now, or nil.
func (d *Dispatcher) Health() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.draining:
		return ErrStopped
	case !d.committingSince.IsZero() && time.Since(d.committingSince) > stallAfter:
		return fmt.Errorf("a commit has taken more than %v", stallAfter)
	case d.storeErr != nil:
		return d.storeErr
	}
	return d.deliverErr
}

// Drain starts no more requests. Accept goes on working, and leaves its deliveries for the next start or another node.
func (d *Dispatcher) Drain() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draining = true
	d.dismissSpares()
	for _, l := range d.lanes {
		d.advance(l, time.Now())
	}
}

// Stop drains, lets open requests finish until ctx ends, and stores their results.
func (d *Dispatcher) Stop(ctx context.Context) {
	d.Drain()
	defer context.AfterFunc(ctx, d.abort)()
	d.workers.Wait()
	d.abort()

	d.mu.Lock()
	d.stopped = true
	if d.upkeep != nil {
		d.upkeep.Stop()
	}
	d.mu.Unlock()
	d.signal()
	<-d.writerDone
}

func (d *Dispatcher) signal() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

func (d *Dispatcher) withLane(endpoint model.ID, change func(l *lane, now time.Time)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	l, now := d.lane(endpoint), time.Now()
	change(l, now)
	d.advance(l, now)
}

func (d *Dispatcher) catalogChanged(change catalog.Change) {
	if change.Kind != catalog.RecordEndpoint {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// Every endpoint with stored work has a lane, even one that the catalog has not got yet.
	if l := d.lanes[change.ID]; l != nil {
		now := time.Now()
		d.giveBack(l) // under a greater concurrency they would all start, whatever room there is
		d.readEndpoint(l)
		l.dueBy(now)
		d.advance(l, now)
	}
}
