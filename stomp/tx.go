package stomp

import (
	"context"
	"fmt"

	"github.com/hooklab/hooklab/stomp/session"
)

// Tx is a transaction. Its Send, Ack and Nack return once queued, and take effect at Commit.
// After Commit or Abort its methods return ErrTxDone, so Abort can be deferred.
type Tx struct {
	conn *Conn
	id   string
	// unconfirmed holds the receipts that COMMIT must not overtake. The connection's mu guards it.
	unconfirmed []session.Receipt
}

// Begin opens a transaction. It costs no round trip.
func (c *Conn) Begin(ctx context.Context) (*Tx, error) {
	tx := &Tx{conn: c}
	err := c.confirmed(ctx, c.roomForControl, func() (session.Receipt, error) {
		tx.id = c.newID("tx-")
		return c.core.Begin(tx.id, false)
	})
	if err != nil {
		return nil, err
	}
	return tx, nil
}

// Send adds a message to the transaction.
func (tx *Tx) Send(ctx context.Context, m Outgoing) error {
	c := tx.conn
	return tx.add(ctx, func() (session.Receipt, error) {
		// Only ActiveMQ is known both to need this receipt and to send it before COMMIT. RabbitMQ holds it back.
		return c.core.Send(&m, session.Request{Transaction: tx.id, Confirm: c.core.Info().Broker == session.ActiveMQ})
	})
}

// Ack adds an acknowledgment to the transaction. After Abort the message can be settled again.
// With AckClient it may extend an earlier one of this transaction, and is refused if it overlaps another's.
func (tx *Tx) Ack(ctx context.Context, m *Message) error {
	return tx.settle(ctx, m, m.queueAck)
}

// Nack adds a NACK to the transaction, by the rules of Ack. ActiveMQ 5.17 answers it with ERROR.
func (tx *Tx) Nack(ctx context.Context, m *Message, header ...Field) error {
	return tx.settle(ctx, m, func(r session.Request) (session.Receipt, error) { return m.queueNack(r, header) })
}

func (tx *Tx) settle(ctx context.Context, m *Message, queue func(session.Request) (session.Receipt, error)) error {
	if m.sub.conn != tx.conn {
		return notSent(fmt.Errorf("%w: the message came on another connection", ErrInvalid))
	}
	return tx.add(ctx, func() (session.Receipt, error) { return queue(session.Request{Transaction: tx.id, Confirm: true}) })
}

func (tx *Tx) add(ctx context.Context, call func() (session.Receipt, error)) error {
	_, err := tx.conn.request(ctx, tx.conn.roomToSend, func() (session.Receipt, error) {
		receipt, err := call()
		if receipt != 0 {
			tx.unconfirmed = append(tx.unconfirmed, receipt)
		}
		return receipt, err
	})
	return err
}

// Commit commits, and waits for the broker's receipt. It first waits until the broker has accepted the
// transaction's frames, because ActiveMQ would commit the rest after refusing one. If it fails with ErrNotSent
// nothing was committed, and on a live connection the transaction is still open.
func (tx *Tx) Commit(ctx context.Context) error {
	c := tx.conn
	accepted := func() bool {
		for len(tx.unconfirmed) > 0 && c.receipts[tx.unconfirmed[0]] == nil {
			tx.unconfirmed = tx.unconfirmed[1:]
		}
		return len(tx.unconfirmed) == 0
	}
	return c.confirmed(ctx, accepted, func() (session.Receipt, error) { return c.core.Commit(tx.id, true) })
}

// Abort rolls back, and waits for the broker's receipt.
func (tx *Tx) Abort(ctx context.Context) error {
	c := tx.conn
	return c.confirmed(ctx, c.roomForControl, func() (session.Receipt, error) { return c.core.Abort(tx.id, true) })
}
