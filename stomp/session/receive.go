package session

import (
	"fmt"
	"strconv"
	"time"

	"github.com/hooklab/hooklab/stomp/frame"
)

// Kind is what an Event reports.
type Kind uint8

// The kinds of event.
const (
	// Connected: the broker accepted the connection; see Info.
	Connected Kind = iota + 1
	// Delivered: a message came for Subscription.
	Delivered
	// Confirmed: the broker sent Receipt.
	Confirmed
	// Overflowed: Subscription has MaxUnsettled messages. This one and all later ones are dropped; unsubscribe.
	Overflowed
	// Straggler: a message came for no open subscription. It cannot be settled.
	Straggler
)

// Event is something the broker did.
type Event struct {
	Kind         Kind
	TooLarge     bool // the body was dropped, by Limits.SkipLarge
	Receipt      Receipt
	Subscription string
	Header       frame.Header
	Body         []byte
	// Delivery is what Ack and Nack take. It is nil for a message of an auto subscription.
	Delivery *Delivery
}

// Receive takes the next bytes from the broker. It returns the events that they complete, in a slice that
// the next call reuses, and Err. Events that come with an error happened before it, and count.
func (s *Session) Receive(now time.Time, p []byte) ([]Event, error) {
	clear(s.events)
	s.events = s.events[:0]
	if len(p) > 0 {
		s.lastHeard = now
	}
	for len(p) > 0 && s.state != ended {
		f, n, err := s.decoder.Decode(p)
		if p = p[n:]; f.Command != "" {
			err = s.handle(now, &f)
		}
		if err != nil {
			s.End(err)
		}
	}
	return s.events, s.err
}

// Room gives the part of a body that is still to come. Bytes read into its start are not copied again by Receive.
func (s *Session) Room() []byte { return s.decoder.Room() }

func (s *Session) handle(now time.Time, f *frame.Frame) error {
	switch {
	case f.Command == frame.Error:
		if e := (&BrokerError{f.Header, f.Body, receiptOf(f)}); !s.isStraggler(e) {
			return e
		}
		return nil
	case s.state == connecting && f.Command == frame.Connected:
		return s.connected(now, f.Header)
	case s.state != connecting && f.Command == frame.Message:
		s.events = append(s.events, s.deliver(f))
		return nil
	case s.state != connecting && f.Command == frame.Receipt:
		return s.confirm(receiptOf(f))
	default:
		return fmt.Errorf("%w: it sent %s out of turn", ErrProtocol, f.Command)
	}
}

// receiptOf gives zero for an id that no session makes.
func receiptOf(f *frame.Frame) Receipt {
	id, err := strconv.ParseUint(f.Header.Get("receipt-id"), 10, 64)
	if err != nil {
		return 0
	}
	return Receipt(id)
}

func (s *Session) confirm(receipt Receipt) error {
	closes, outstanding := s.receipts[receipt]
	if !outstanding {
		return nil
	}
	delete(s.receipts, receipt)
	if closes != nil {
		s.close(closes)
	}
	s.events = append(s.events, Event{Kind: Confirmed, Receipt: receipt})
	if receipt == s.goodbye {
		return ErrClosed
	}
	return nil
}

func (s *Session) deliver(f *frame.Frame) Event {
	sub := s.route(f.Header)
	if sub == nil || sub.closed || sub.overflowed {
		return Event{Kind: Straggler, Header: f.Header, Body: f.Body}
	}
	if sub.unsettled >= s.config.MaxUnsettled {
		// Later messages are dropped too, or a cumulative ACK of one would settle this one unseen.
		sub.overflowed = true
		return Event{Kind: Overflowed, Subscription: sub.id}
	}
	event := Event{Kind: Delivered, Subscription: sub.id, Header: f.Header, Body: f.Body, TooLarge: f.TooLarge}
	if sub.mode != AckAuto {
		event.Delivery = sub.push(f.Header.Get(s.ackSource()))
	}
	return event
}

// route finds a message's subscription. A 1.0 broker need not name it; then the destination must single it out.
func (s *Session) route(header frame.Header) *subscription {
	if id, ok := header.Lookup("subscription"); ok || s.info.Version > frame.V10 {
		return s.subscriptions[id]
	}
	var found *subscription
	for _, sub := range s.subscriptions {
		if !sub.closed && sub.destination == header.Get("destination") {
			if found != nil {
				return nil
			}
			found = sub
		}
	}
	return found
}
