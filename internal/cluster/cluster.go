// Package cluster joins the nodes that share a PostgreSQL database.
//
// A node keeps one row alive with a heartbeat. That row holds its slot for ids, and is its lease on
// all that it alone runs. Nodes tell each other of work through signals, which are only hints:
// whenever a node comes or goes, or signals may have been missed, each looks through the queue.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/postgres"
)

// Options are what a Node works with.
type Options struct {
	Engine *postgres.Engine
	Store  *store.Store
	Log    *slog.Logger
	// Lease is how long the others wait for a silent node.
	Lease time.Duration
}

// Dispatcher is what a node tells of the others' news.
type Dispatcher interface {
	// Hear says that an endpoint may have due work.
	Hear(endpoint model.ID, urgent bool)
	Sweep(ctx context.Context) error
}

// Node is this process's place in the cluster. It is safe for concurrent use.
type Node struct {
	Options
	roster *postgres.Roster

	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	// These wake the heartbeat and the exchange of signals.
	keepNow, exchangeNow bell
	slot                 int // the heartbeat's

	mu         sync.Mutex
	id         int64
	validUntil time.Time // no later than the row expires
	expiry     *time.Timer
	leases     map[model.ID]standing
	changed    chan struct{} // closed when Runs may give another answer
	outbox     outbox
	alone      bool
}

// Join enters the cluster, and has the store make ids in a slot of this node's own.
func Join(ctx context.Context, o Options) (*Node, error) {
	n := &Node{
		Options: o, roster: o.Engine.Roster(), slot: anySlot, keepNow: make(bell, 1), exchangeNow: make(bell, 1),
		leases: map[model.ID]standing{}, changed: make(chan struct{}),
	}
	n.running, n.stop = context.WithCancel(context.WithoutCancel(ctx))
	n.expiry = time.AfterFunc(o.Lease, n.expire)
	if err := n.join(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("joining the other nodes: %w", err), n.Leave(ctx))
	}
	n.workers.Go(n.keep)
	return n, nil
}

// Follow keeps the catalog and the dispatcher in step with the other nodes.
func (n *Node) Follow(c *catalog.Catalog, d Dispatcher) {
	c.OnChange(func(catalog.Change) { n.post(func(o *outbox) { o.catalog = true }) })
	e := &exchange{Node: n, catalog: c, dispatcher: d, sweepNow: make(bell, 1), cursor: noCursor}
	n.workers.Go(e.run)
	n.workers.Go(e.listen)
	n.workers.Go(e.sweep)
}

// Leave hands all that this node runs to the others. The caller has stopped running it.
func (n *Node) Leave(ctx context.Context) error {
	n.stop()
	n.workers.Wait()
	n.expiry.Stop()
	n.setValid(time.Time{})
	// Even a drain that has run out of time is worth a moment more, which spares the others the whole lease.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := n.roster.Remove(ctx, n.self()); err != nil {
		n.Log.Warn("the other nodes will take over only when this one's lease has expired", "error", err)
	}
	return n.roster.Close()
}

func (n *Node) self() int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.id
}

// bell wakes one goroutine, now or when it next waits.
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait waits for the time to pass or the bell, which may be nil, to ring. It reports false once the node is leaving.
func (n *Node) wait(d time.Duration, b bell) bool {
	select {
	case <-n.running.Done():
	case <-b:
	case <-time.After(d):
	}
	return n.running.Err() == nil
}

// trouble logs only when a job starts or stops failing, so that an outage does not flood the log.
type trouble struct {
	job     string
	failing bool
}

func (n *Node) note(t *trouble, err error) {
	switch {
	case n.running.Err() != nil:
	case err != nil && !t.failing:
		n.Log.Error("the cluster is out of reach", "job", t.job, "error", err)
	case err == nil && t.failing:
		n.Log.Info("the cluster is in reach again", "job", t.job)
	}
	t.failing = err != nil
}
