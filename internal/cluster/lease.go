package cluster

import (
	"context"
	"maps"

	"github.com/hooklab/hooklab/internal/model"
)

// standing is how a node stands to something that only one may run.
type standing int

const (
	unasked standing = iota
	wanted
	asking
	owned
	// elsewhere lasts until a node goes, since nothing else frees a lease.
	elsewhere
)

// Runs reports whether this node alone runs id now. If no node does, it sets out to. It never waits.
func (n *Node) Runs(id model.ID) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.runs(id)
}

func (n *Node) runs(id model.ID) bool {
	s := n.leases[id]
	if s == unasked {
		n.leases[id] = wanted
		n.keepNow.ring()
	}
	return s == owned && n.valid()
}

// await returns once Runs gives the answer, or ctx ends.
func (n *Node) await(ctx context.Context, id model.ID, answer bool) {
	for ctx.Err() == nil {
		n.mu.Lock()
		runs, changed := n.runs(id), n.changed
		n.mu.Unlock()
		if runs == answer {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// RunAlone runs job whenever this node has the lease on id, and ends the job's context when it loses that.
// It returns once ctx has ended, or the job has returned of its own accord.
func (n *Node) RunAlone(ctx context.Context, id model.ID, job func(context.Context)) {
	for lost := true; lost; {
		if n.await(ctx, id, true); ctx.Err() != nil {
			return
		}
		term, end := context.WithCancel(ctx)
		watched := make(chan struct{})
		go func() {
			defer close(watched)
			n.await(term, id, false)
			end()
		}()
		job(term)
		lost = term.Err() != nil
		end()
		<-watched
	}
}

// announce is called with the lock held.
func (n *Node) announce() {
	close(n.changed)
	n.changed = make(chan struct{})
	n.exchangeNow.ring()
}

func (n *Node) acquire(ctx context.Context) error {
	var ids []model.ID
	n.mu.Lock()
	for id, s := range n.leases {
		if s == wanted || s == asking {
			ids, n.leases[id] = append(ids, id), asking
		}
	}
	n.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	won, err := n.roster.Acquire(ctx, n.self(), ids)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, id := range ids {
		if n.leases[id] == asking {
			n.leases[id] = elsewhere
		}
	}
	for _, id := range won {
		n.leases[id] = owned
	}
	n.outbox.won = append(n.outbox.won, won...)
	n.announce()
	return nil
}

// askAgain forgets who owns what, after a node has gone. That covers an answer which is on its way.
func (n *Node) askAgain() {
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.leases, func(_ model.ID, s standing) bool { return s == elsewhere })
	for id, s := range n.leases {
		if s == asking {
			n.leases[id] = wanted
			n.keepNow.ring()
		}
	}
	n.announce()
}
