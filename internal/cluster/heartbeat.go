package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

const anySlot = -1

// keep renews the node's row, and asks for the leases that are wanted.
func (n *Node) keep() {
	heartbeat := trouble{job: "heartbeat"}
	every := n.Lease / 5
	for next := time.Now().Add(every); n.wait(time.Until(next), n.keepNow); {
		ctx, cancel := context.WithTimeout(n.running, n.Lease/2)
		var err error
		if now := time.Now(); !now.Before(next) {
			next, err = now.Add(every), n.renew(ctx)
		}
		if err == nil {
			err = n.acquire(ctx)
		}
		cancel()
		if n.note(&heartbeat, err); err != nil {
			next = time.Now()
			n.wait(pollEvery, nil)
		}
	}
}

func (n *Node) renew(ctx context.Context) error {
	asked := time.Now()
	present, err := n.roster.Renew(ctx, n.self(), n.Lease)
	switch {
	case err != nil:
		return err
	case present:
		n.setValid(asked.Add(n.term()))
		return nil
	}
	n.setValid(time.Time{})
	if err := n.join(ctx); err != nil {
		return err
	}
	n.Log.Warn("this node was silent for longer than its lease, and has joined again")
	return nil
}

// term ends a little before the lease, which gives jobs time to stop before another node starts them.
func (n *Node) term() time.Duration { return n.Lease * 9 / 10 }

// join makes this a new node that owns nothing. It keeps its slot, unless that has been given away.
// Slots are given out in turn, so that takes a thousand starts while it was silent.
func (n *Node) join(ctx context.Context) error {
	if err := n.roster.Remove(ctx, n.self()); err != nil {
		return err
	}
	want := n.slot
	for range model.NodeSlots + 1 {
		id, asked := rand.Int64(), time.Now()
		slot, ok, err := n.roster.Join(ctx, id, want, n.Lease)
		if err != nil {
			return err
		}
		if want = anySlot; !ok {
			continue
		}
		if err := n.Store.UseSlot(ctx, slot); err != nil {
			return err
		}
		n.mu.Lock()
		n.id, n.slot = id, slot
		clear(n.leases)
		n.mu.Unlock()
		n.setValid(asked.Add(n.term()))
		return nil
	}
	return fmt.Errorf("%d nodes are running, and no more can share a database", model.NodeSlots)
}

func (n *Node) setValid(until time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	was := n.valid()
	if n.validUntil = until; n.valid() {
		n.expiry.Reset(time.Until(until))
	}
	if n.valid() != was {
		n.outbox.sweep = true // for the work that it had to leave alone
		n.announce()
	}
}

func (n *Node) valid() bool { return time.Now().Before(n.validUntil) }

func (n *Node) expire() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.announce()
}
