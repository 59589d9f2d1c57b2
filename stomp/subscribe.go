package stomp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/hooklab/hooklab/stomp/session"
)

// The values that a zero SubscribeOptions stands for.
const (
	DefaultPrefetch    = 128
	DefaultBuffer      = 1 << 16
	DefaultBufferBytes = 64 << 20
)

// SubscribeOptions configures Subscribe. The zero SubscribeOptions is usable.
type SubscribeOptions struct {
	// Ack is AckClientIndividual by default. On STOMP 1.0 the default is AckClient with a Prefetch of 1,
	// whatever that field says, so that an Ack still covers one message.
	Ack AckMode
	// Prefetch is how many unsettled messages the broker may send ahead. Brokers ignore it with AckAuto.
	Prefetch int
	// Buffer and BufferBytes bound the messages that wait for Receive. The first Prefetch of them always fit.
	// If the broker sends more than fits, the subscription ends with ErrOverflow.
	Buffer, BufferBytes int
	// Backpressure stops reading the connection while the buffer is over its bounds, whatever the prefetch,
	// and so never overflows. Receipts and other subscriptions wait too: give it a connection of its own.
	Backpressure bool
	// ID is made up by default. RabbitMQ names a durable subscription by it.
	ID string
	// Header is added to SUBSCRIBE, such as a selector.
	Header Header
	// Unconfirmed is for brokers that send no receipt for SUBSCRIBE and UNSUBSCRIBE.
	Unconfirmed bool
}

// Subscribe subscribes to a destination and waits for the broker's receipt. The context bounds only that wait.
func (c *Conn) Subscribe(ctx context.Context, destination string, opts SubscribeOptions) (*Subscription, error) {
	var sub *Subscription
	err := c.confirmed(ctx, c.roomForControl, func() (session.Receipt, error) {
		if c.draining {
			return 0, ErrClosed
		}
		if err := opts.complete(c); err != nil {
			return 0, err
		}
		want := session.Subscription{ID: opts.ID, Destination: destination, Ack: opts.Ack, Header: opts.header()}
		receipt, err := c.core.Subscribe(want, !opts.Unconfirmed)
		if err == nil {
			sub = &Subscription{conn: c, opts: opts}
			c.subscriptions[opts.ID] = sub
		}
		return receipt, err
	})
	if err == nil {
		return sub, nil
	}
	if sub != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		sub.abandon(err)
	}
	return nil, err
}

func (o *SubscribeOptions) complete(c *Conn) error {
	if min(o.Prefetch, o.Buffer, o.BufferBytes) < 0 {
		return fmt.Errorf("%w: Prefetch, Buffer or BufferBytes is negative", ErrInvalid)
	}
	if o.Ack == "" && c.core.Info().Version == V10 {
		o.Ack, o.Prefetch = AckClient, 1
	}
	if o.ID == "" {
		o.ID = c.newID("sub-")
	}
	o.Ack = cmp.Or(o.Ack, AckClientIndividual)
	o.Buffer = cmp.Or(o.Buffer, DefaultBuffer)
	o.BufferBytes = cmp.Or(o.BufferBytes, DefaultBufferBytes)
	o.Prefetch = cmp.Or(o.Prefetch, min(DefaultPrefetch, o.Buffer))
	return nil
}

// header adds the prefetch under both brokers' names. Each ignores the other's.
func (o *SubscribeOptions) header() Header {
	header := slices.Clone(o.Header)
	for _, name := range []string{"prefetch-count", "activemq.prefetchSize"} {
		if _, set := header.Lookup(name); !set && o.Ack != AckAuto {
			header.Add(name, strconv.Itoa(o.Prefetch))
		}
	}
	return header
}

// Unsubscribe ends the subscription, however many messages are unread, and waits for the broker's receipt.
// The header is added to UNSUBSCRIBE, as brokers need to delete a durable subscription.
//
// Its messages can no longer be settled, so settle first or use Drain. They go to other consumers:
// on ActiveMQ at once, on RabbitMQ when the connection ends. It is refused while a transaction holds
// one of its Acks, which ActiveMQ would lose.
func (s *Subscription) Unsubscribe(ctx context.Context, header ...Field) error {
	c, queued := s.conn, false
	err := c.confirmed(ctx, c.roomForControl, func() (session.Receipt, error) {
		if s.closed != nil {
			return 0, s.closed
		}
		if c.core.Backlog(s.opts.ID).Staged > 0 {
			return 0, ErrStaged
		}
		receipt, err := c.core.Unsubscribe(s.opts.ID, header, !s.opts.Unconfirmed)
		if queued = err == nil; queued {
			s.closed = ErrUnsubscribed
			if s.opts.Ack != AckAuto { // With AckAuto, what comes before the receipt is consumed, and must be read.
				s.stop(ErrUnsubscribed)
			}
		}
		return receipt, err
	})
	if queued {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.end(ErrUnsubscribed)
	}
	return err
}

// Drain stops Receive, waits until the messages that it has returned are settled, and unsubscribes.
func (s *Subscription) Drain(ctx context.Context) error {
	c := s.conn
	c.mu.Lock()
	if s.opts.Ack != AckAuto {
		s.stop(ErrUnsubscribed)
	}
	// If this wait fails, Unsubscribe fails at once for the same reason.
	_ = c.await(ctx, s.settled)
	c.mu.Unlock()
	return s.Unsubscribe(ctx)
}

// abandon unsubscribes without waiting. It is called with the connection's mu held.
func (s *Subscription) abandon(reason error) {
	if s.closed == nil {
		// This is refused only when the connection is ending, which ends the subscription too.
		_, _ = s.conn.track(s.conn.core.Unsubscribe(s.opts.ID, nil, false))
	}
	s.end(reason)
}

// end detaches the subscription from the connection, whose mu is held.
func (s *Subscription) end(reason error) {
	c := s.conn
	if c.subscriptions[s.opts.ID] == s { // The id may be a newer subscription's by now.
		delete(c.subscriptions, s.opts.ID)
		_ = c.core.Forget(s.opts.ID) // As in abandon.
	}
	s.closed = cmp.Or(s.closed, reason)
	s.stop(reason)
	c.changed.broadcast()
}
