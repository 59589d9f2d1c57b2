package stomp

import (
	"context"

	"github.com/hooklab/hooklab/stomp/session"
)

// Send sends a message and waits for the broker's receipt. Concurrent calls share writes and round trips.
// See ErrNotSent and ErrOutcomeUnknown for what a failure means.
func (c *Conn) Send(ctx context.Context, m Outgoing) error {
	receipt, err := c.SendAsync(ctx, m)
	if err != nil {
		return err
	}
	return receipt.Wait(ctx)
}

// SendAsync queues a message and returns its receipt to wait for later, so that one goroutine can keep many
// outstanding, in order. It waits only while the link is backed up. The body may be reused when it returns.
func (c *Conn) SendAsync(ctx context.Context, m Outgoing) (*Receipt, error) {
	return c.send(ctx, &m, session.Request{Confirm: true})
}

// SendUnconfirmed queues a message and asks for no receipt. Nil does not mean that it was written;
// a later Disconnect that returns nil means that the broker received it.
func (c *Conn) SendUnconfirmed(ctx context.Context, m Outgoing) error {
	_, err := c.send(ctx, &m, session.Request{})
	return err
}

func (c *Conn) send(ctx context.Context, m *Outgoing, r session.Request) (*Receipt, error) {
	if len(m.Body) >= largeBody {
		if socket := interruptible(c.link); socket != nil {
			return c.sendInPlace(ctx, socket, m, r)
		}
	}
	return c.request(ctx, c.roomToSend, func() (session.Receipt, error) { return c.core.Send(m, r) })
}
