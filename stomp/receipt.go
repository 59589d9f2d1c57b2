package stomp

import (
	"context"
	"errors"

	"github.com/hooklab/hooklab/stomp/session"
)

// Receipt is the broker's confirmation of one frame, still to come.
type Receipt struct {
	conn  *Conn
	id    session.Receipt
	batch uint64 // how many batches the writer had taken when the frame was queued
	done  chan struct{}
	err   error
}

// track takes the result of a call on the core, and has its frames written. It is called with mu held.
func (c *Conn) track(id session.Receipt, err error) (*Receipt, error) {
	if err != nil {
		return nil, notSent(err)
	}
	c.flush()
	return c.expect(id), nil
}

// expect gives the receipt of a frame just queued, or nil if it asked for none.
func (c *Conn) expect(id session.Receipt) *Receipt {
	if id == 0 {
		return nil
	}
	receipt := &Receipt{conn: c, id: id, batch: c.batches, done: make(chan struct{})}
	c.receipts[id] = receipt
	return receipt
}

// Done is closed when Wait would return at once.
func (r *Receipt) Done() <-chan struct{} { return r.done }

// Wait returns nil once the broker has sent the receipt.
// If ctx ends first the frame is not taken back, and this and every later Wait give ErrOutcomeUnknown.
func (r *Receipt) Wait(ctx context.Context) error {
	select {
	case <-r.done:
	case <-ctx.Done():
		c := r.conn
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.receipts[r.id] == r {
			r.resolve(outcomeUnknown(context.Cause(ctx)))
			c.changed.broadcast()
		}
	}
	return r.err
}

// resolve is called once, with the connection's mu held.
func (r *Receipt) resolve(err error) {
	delete(r.conn.receipts, r.id)
	r.err = err
	close(r.done)
}

// verdict says what became of the frame, now that the connection has ended without its receipt.
func (r *Receipt) verdict(reason error) error {
	if r.batch == r.conn.batches {
		return notSent(reason)
	}
	if refusal, ok := errors.AsType[*BrokerError](reason); ok && refusal.Receipt == r.id {
		return reason
	}
	return outcomeUnknown(reason)
}
