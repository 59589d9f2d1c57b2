package session

import (
	"fmt"

	"github.com/hooklab/hooklab/stomp/frame"
)

// Delivery is a message that the broker expects an ACK or NACK for.
type Delivery struct {
	sub        *subscription
	prev, next *Delivery
	number     uint64
	ackID      string
	stagedIn   *transaction
	settled    bool
}

// Number gives the message's place among those of its subscription, from 1.
func (d *Delivery) Number() uint64 { return d.number }

func (sub *subscription) push(ackID string) *Delivery {
	sub.delivered++
	sub.unsettled++
	d := &Delivery{sub: sub, prev: sub.newest, number: sub.delivered, ackID: ackID}
	if d.prev == nil {
		sub.oldest = d
	} else {
		d.prev.next = d
	}
	sub.newest = d
	return d
}

func (s *Session) remove(d *Delivery) {
	sub := d.sub
	if d.prev == nil {
		sub.oldest = d.next
	} else {
		d.prev.next = d.next
	}
	if d.next == nil {
		sub.newest = d.prev
	} else {
		d.next.prev = d.prev
	}
	d.prev, d.next, d.settled = nil, nil, true
	sub.unsettled--
	s.retire(sub)
}

// Ack queues an ACK. Outside a transaction it settles what it covers; inside one it stages that.
//
// A cumulative ACK or NACK may extend one that the same transaction has staged. It is refused if it would
// cover a message staged in another transaction, or if it is in none and would cover any staged message.
func (s *Session) Ack(d *Delivery, r Request) (Receipt, error) {
	return s.settle(frame.Ack, d, r, nil)
}

// Nack queues a NACK, by the rules of Ack. The header is added to it, such as RabbitMQ's requeue:false.
func (s *Session) Nack(d *Delivery, r Request, header frame.Header) (Receipt, error) {
	if s.info.Version == frame.V10 {
		return 0, fmt.Errorf("%w: STOMP 1.0 has no NACK", ErrUnsupported)
	}
	return s.settle(frame.Nack, d, r, header)
}

func (s *Session) settle(command frame.Command, last *Delivery, r Request, header frame.Header) (Receipt, error) {
	tx, err := s.within(r.Transaction)
	if err != nil {
		return 0, err
	}
	first, err := s.firstCovered(last, tx)
	if err != nil {
		return 0, err
	}
	receipt, err := s.queueAcks(command, first, last, r, header)
	if err != nil {
		return 0, err
	}
	for d, end := first, last.next; d != end; {
		next := d.next
		if tx == nil {
			s.remove(d)
		} else {
			tx.stage(d)
		}
		d = next
	}
	return receipt, nil
}

// firstCovered gives the earliest message that an ACK of last in tx would newly cover.
func (s *Session) firstCovered(last *Delivery, tx *transaction) (*Delivery, error) {
	switch {
	case last == nil:
		return nil, ErrAutoAck
	case last.settled:
		return nil, ErrSettled
	case s.subscriptions[last.sub.id] != last.sub:
		return nil, fmt.Errorf("%w: %q", ErrNoSubscription, last.sub.id)
	case last.stagedIn != nil:
		return nil, ErrStaged
	case last.sub.mode == AckClientIndividual:
		return last, nil
	}
	// In client mode the staged messages are the oldest ones, and all in one transaction.
	if holder := last.sub.oldest.stagedIn; holder != nil && holder != tx {
		return nil, ErrStaged
	}
	first := last
	for first.prev != nil && first.prev.stagedIn == nil {
		first = first.prev
	}
	return first, nil
}

// queueAcks queues all the frames that settle first to last, or none.
func (s *Session) queueAcks(command frame.Command, first, last *Delivery, r Request, header frame.Header) (receipt Receipt, err error) {
	if !s.oneByOne(last.sub, command) {
		first = last
	}
	before := s.out
	for d := first; d != last.next && err == nil; d = d.next {
		receipt, err = s.queueAck(command, d, Request{r.Transaction, r.Confirm && d == last}, header)
	}
	if err != nil {
		s.out = before
	}
	return receipt, err
}

// ackSource names the header of MESSAGE that an ACK repeats.
func (s *Session) ackSource() string {
	if s.info.Version == frame.V12 {
		return "ack"
	}
	return "message-id"
}

func (s *Session) queueAck(command frame.Command, d *Delivery, r Request, header frame.Header) (Receipt, error) {
	if d.ackID == "" {
		return 0, fmt.Errorf("%w: its MESSAGE has no %q header, which a STOMP %s %s needs", ErrProtocol, s.ackSource(), s.info.Version, command)
	}
	f := s.start(command)
	if s.info.Version == frame.V12 {
		f.Header.Add("id", d.ackID)
	} else {
		f.Header.Add("message-id", d.ackID)
	}
	if s.info.Version == frame.V11 {
		f.Header.Add("subscription", d.sub.id)
	}
	if r.Transaction != "" {
		f.Header.Add("transaction", r.Transaction)
	}
	return s.queue(f, header, r.Confirm)
}
