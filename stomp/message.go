package stomp

import (
	"context"

	"github.com/hooklab/hooklab/stomp/session"
)

// Message is a message received. Its header and body are the receiver's to keep.
type Message struct {
	Header Header
	Body   []byte
	// TooLarge means that the body was over the limit and was dropped. It is set only with Limits.SkipLarge.
	TooLarge bool

	sub      *Subscription
	delivery *session.Delivery
	next     *Message // while unread
}

// Destination gives the destination that the message was sent to.
func (m *Message) Destination() string { return m.Header.Get("destination") }

// ID gives the broker's message-id. RabbitMQ's is new on every delivery, so do not de-duplicate on it.
func (m *Message) ID() string { return m.Header.Get("message-id") }

// Ack tells the broker that the message was consumed. It returns once the ACK is queued;
// if the link is lost before the broker has it, the message is delivered again.
func (m *Message) Ack(ctx context.Context) error { return m.ack(ctx, session.Request{}) }

// AckConfirmed is Ack, and then a wait for the broker's receipt.
func (m *Message) AckConfirmed(ctx context.Context) error {
	return m.ack(ctx, session.Request{Confirm: true})
}

func (m *Message) ack(ctx context.Context, r session.Request) error {
	c := m.sub.conn
	return c.confirmed(ctx, c.roomForControl, func() (session.Receipt, error) { return m.queueAck(r) })
}

// Nack tells the broker that the message was not consumed, and returns once the NACK is queued.
// It is no portable retry: RabbitMQ redelivers at once, unless the header has requeue:false,
// while ActiveMQ dead-letters a persistent message and drops any other.
func (m *Message) Nack(ctx context.Context, header ...Field) error {
	c := m.sub.conn
	return c.confirmed(ctx, c.roomForControl, func() (session.Receipt, error) { return m.queueNack(session.Request{}, header) })
}

func (m *Message) queueAck(r session.Request) (session.Receipt, error) {
	if m.sub.closed != nil {
		return 0, m.sub.closed
	}
	return m.sub.conn.core.Ack(m.delivery, r)
}

func (m *Message) queueNack(r session.Request, header Header) (session.Receipt, error) {
	if m.sub.closed != nil {
		return 0, m.sub.closed
	}
	return m.sub.conn.core.Nack(m.delivery, r, header)
}

// Size gives the bytes of the body and the header.
func (m *Message) Size() int {
	size := len(m.Body)
	for _, f := range m.Header {
		size += len(f.Name) + len(f.Value)
	}
	return size
}
