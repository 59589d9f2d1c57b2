package stomp

import (
	"context"
	"time"

	"github.com/hooklab/hooklab/stomp/session"
)

// closeTimeout is how long Close waits for the broker.
const closeTimeout = 2 * time.Second

// Close is Disconnect with two seconds for the broker to answer. It returns nil if the connection had ended before.
func (c *Conn) Close() error {
	if err := c.Err(); err != nil {
		c.stop(err)
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return c.Disconnect(ctx)
}

// Disconnect refuses new calls, waits for outstanding receipts, sends DISCONNECT and waits for its receipt.
// Nil means that the broker received every frame, Acks included. The connection is closed in any case:
// at once, if ctx has ended. The broker aborts open transactions and takes back unsettled messages.
func (c *Conn) Disconnect(ctx context.Context) error {
	defer c.stop(ErrClosed)
	_, webSocket := c.link.(*webSocketLink)
	if !webSocket || c.Info().Broker != session.RabbitMQ {
		return c.lastCall(ctx, c.core.Disconnect)
	}
	// RabbitMQ closes a WebSocket without sending DISCONNECT's receipt, so that of an empty transaction stands in.
	err := c.lastCall(ctx, func() (session.Receipt, error) { return c.core.Begin(c.newID("tx-"), true) })
	if err == nil {
		c.mu.Lock()
		c.linkMayEnd = true
		c.mu.Unlock()
		_ = c.lastCall(ctx, c.core.Disconnect)
	}
	return err
}

// lastCall refuses other calls from now on, and makes this one when all before it are confirmed.
func (c *Conn) lastCall(ctx context.Context, call func() (session.Receipt, error)) error {
	c.mu.Lock()
	c.closing = true
	for _, sub := range c.subscriptions {
		if sub.opts.Backpressure { // Its unread messages would keep the receipts from being read.
			sub.stop(ErrClosed)
		}
	}
	c.changed.broadcast()
	// A second Disconnect waits here for the first, and so does not cut it short.
	if err := c.await(ctx, func() bool { return len(c.receipts) == 0 }); err != nil {
		c.mu.Unlock()
		return notSent(err)
	}
	receipt, err := c.track(call())
	c.mu.Unlock()
	if err != nil {
		return err
	}
	return receipt.Wait(ctx)
}

// Drain shuts a consumer down: Receive returns ErrClosed from now on, the messages that it has returned
// get their Ack, Nack or Commit, and then the connection disconnects. It is closed in any case.
func (c *Conn) Drain(ctx context.Context) error {
	c.mu.Lock()
	c.draining = true
	for _, sub := range c.subscriptions {
		sub.stop(ErrClosed)
	}
	// If this wait fails, Disconnect fails at once for the same reason.
	_ = c.await(ctx, func() bool {
		for _, sub := range c.subscriptions {
			if !sub.settled() {
				return false
			}
		}
		return true
	})
	c.mu.Unlock()
	return c.Disconnect(ctx)
}

// stop ends the connection and waits for its goroutines.
func (c *Conn) stop(reason error) {
	c.fail(reason)
	c.loops.Wait()
}

func (c *Conn) fail(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(reason)
}

// end fails everything that waits. The first reason stays. It is called with mu held.
func (c *Conn) end(reason error) {
	if c.err != nil {
		return
	}
	c.err = reason
	c.core.End(reason)
	close(c.done)
	for _, receipt := range c.receipts {
		receipt.resolve(receipt.verdict(reason))
	}
	for _, sub := range c.subscriptions {
		sub.end(reason)
	}
	c.changed.broadcast()
}
