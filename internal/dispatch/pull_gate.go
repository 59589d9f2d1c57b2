package dispatch

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/gate"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// pullAhead is how much of its rate an endpoint gives in one batch. The next batch waits until that is paid for.
const pullAhead = 500 * time.Millisecond

// pullGate is a pull endpoint's gate, as read from the database.
type pullGate struct {
	*gate.Gate
	stored store.PullGate
	probe  model.ID // the lease of the circuit's last probe
}

type savedGate struct {
	gate.State
	Probe model.ID `json:"probe,omitempty"`
}

// withGate saves what change does to a gate, and runs it again if another request changed the gate first.
// Deliveries under the given lease are not counted as under way.
func (d *Dispatcher) withGate(ctx context.Context, e *catalog.Endpoint, lease model.ID, change func(*pullGate)) error {
	for {
		stored, err := d.Store.PullGate(ctx, e.ID, lease)
		var saved savedGate
		if err == nil && stored.State != "" {
			err = json.Unmarshal([]byte(stored.State), &saved)
		}
		if err != nil {
			return err
		}
		g := &pullGate{gate.Resume(saved.State, limits(e), stored.Leased), stored, saved.Probe}
		change(g)
		changed := savedGate{g.State(), g.probe}
		done := changed == saved
		if !done {
			text, _ := json.Marshal(changed) // it is all numbers
			if done, err = d.Store.SwapPullGate(ctx, e.ID, stored.State, string(text)); err != nil {
				return err
			}
		}
		if done {
			d.mu.Lock()
			d.lane(e.ID).pullTripped = g.Tripped()
			d.mu.Unlock()
			return nil
		}
	}
}

func (g *pullGate) room() (n int, at time.Time) {
	if n, at = g.Room(g.stored.Now, 0); n > 0 {
		return g.Room(g.stored.Now, pullAhead)
	}
	return 0, earlier(at, g.stored.FirstExpiry)
}

// pullRoom says how many deliveries may be handed out, or else when to ask again by this node's clock.
func (d *Dispatcher) pullRoom(ctx context.Context, e *catalog.Endpoint) (n int, at time.Time, err error) {
	err = d.withGate(ctx, e, 0, func(g *pullGate) {
		if n, at = g.room(); !at.IsZero() {
			at = time.Now().Add(at.Sub(g.stored.Now))
		}
	})
	return n, at, err
}

// admit takes jobs of one lease through the gate, and says how many passed. Their lease is on disk
// by now, so of two pulls that race for the same room, at least one counts the other's.
func (d *Dispatcher) admit(ctx context.Context, e *catalog.Endpoint, jobs []*store.Job) (n int, err error) {
	if len(jobs) == 0 {
		return 0, nil
	}
	err = d.withGate(ctx, e, jobs[0].Lease, func(g *pullGate) {
		room, _ := g.room()
		n = min(room, len(jobs))
		for range n {
			if g.Start(g.stored.Now) {
				g.probe = jobs[0].Lease
			}
		}
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}

// hearing is a report, with what it shows about its endpoint.
type hearing struct {
	Report
	verdict gate.Verdict
}

// tellGate tells a gate how attempts went, and reports whether that closed its circuit.
func (d *Dispatcher) tellGate(ctx context.Context, e *catalog.Endpoint, heard []hearing) (closed bool, err error) {
	var was, open bool
	err = d.withGate(ctx, e, 0, func(g *pullGate) {
		was = g.Tripped()
		for _, h := range heard {
			endRequest(g.Gate, g.stored.Now, h.Lease == g.probe, h.Reply, h.verdict)
		}
		open = g.Tripped()
	})
	if err == nil && open != was {
		for _, o := range d.Observers {
			o.CircuitChanged(e, open)
		}
	}
	return was && !open, err
}

// urgePulled is Urge for a pull endpoint.
func (d *Dispatcher) urgePulled(e *catalog.Endpoint) {
	// If this fails, the retry waits for the gate like any other delivery.
	_ = d.withGate(d.sending, e, 0, func(g *pullGate) { g.Urge() })
	d.withLane(e.ID, func(l *lane, now time.Time) { d.offer(l, now) })
}

// pullEndpoints gives those that have open deliveries.
func (d *Dispatcher) pullEndpoints(ctx context.Context) (ids []model.ID, err error) {
	found, err := d.Store.Lanes(ctx)
	for _, f := range found {
		if e := d.Catalog.EndpointByID(f.Endpoint); e != nil && e.Kind == catalog.KindPull {
			ids = append(ids, e.ID)
		}
	}
	return ids, err
}
