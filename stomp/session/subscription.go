package session

import (
	"fmt"

	"github.com/hooklab/hooklab/stomp/frame"
)

// AckMode is how a subscription's messages are settled.
type AckMode string

// The modes of the specification.
const (
	// AckAuto: a message is consumed when the broker sends it.
	AckAuto AckMode = "auto"
	// AckClient: an ACK or NACK covers a message and all earlier ones of the same subscription.
	AckClient AckMode = "client"
	// AckClientIndividual: an ACK or NACK covers one message. STOMP 1.0 does not have it.
	AckClientIndividual AckMode = "client-individual"
)

// Valid reports whether m is one of the three modes.
func (m AckMode) Valid() bool { return m == AckAuto || m == AckClient || m == AckClientIndividual }

// Subscription is what Subscribe asks for.
type Subscription struct {
	ID          string
	Destination string
	Ack         AckMode
	Header      frame.Header // added to SUBSCRIBE
}

type subscription struct {
	id, destination string
	mode, wireMode  AckMode
	leaving         bool // UNSUBSCRIBE is queued
	closed          bool // and its receipt has come, or none was asked for
	overflowed      bool

	oldest, newest    *Delivery // the unsettled messages, in order of arrival
	unsettled, staged int
	delivered         uint64
}

// Subscribe queues a SUBSCRIBE. An id is free again once its subscription is closed and has no unsettled message.
func (s *Session) Subscribe(want Subscription, confirm bool) (Receipt, error) {
	switch err := s.usable(); {
	case err != nil:
		return 0, err
	case want.ID == "":
		return 0, fmt.Errorf("%w: the subscription id is empty", ErrInvalid)
	case want.Destination == "":
		return 0, errNoDestination
	case !want.Ack.Valid():
		return 0, fmt.Errorf("%w: ack mode %q; choose auto, client or client-individual", ErrInvalid, want.Ack)
	case want.Ack == AckClientIndividual && s.info.Version == frame.V10:
		return 0, fmt.Errorf("%w: STOMP 1.0 has no client-individual; choose client, or a later version", ErrUnsupported)
	case s.subscriptions[want.ID] != nil:
		return 0, fmt.Errorf("%w: subscription %q is open or has unsettled messages", ErrIDInUse, want.ID)
	case len(s.subscriptions) >= s.config.MaxSubscriptions:
		return 0, fmt.Errorf("%w: there are %d subscriptions", ErrCapacity, len(s.subscriptions))
	}
	wireMode, err := s.wireMode(want.Ack)
	if err != nil {
		return 0, err
	}
	f := s.start(frame.Subscribe, field("id", want.ID), field("destination", want.Destination), field("ack", string(wireMode)))
	receipt, err := s.queue(f, want.Header, confirm)
	if err != nil {
		return 0, err
	}
	s.subscriptions[want.ID] = &subscription{id: want.ID, destination: want.Destination, mode: want.Ack, wireMode: wireMode}
	s.hadManual = s.hadManual || want.Ack != AckAuto
	return receipt, nil
}

// Unsubscribe queues an UNSUBSCRIBE. With confirm, messages are delivered until its receipt; without, no more are.
// Unsettled messages can still be settled afterwards, though ActiveMQ and RabbitMQ do not honor that.
func (s *Session) Unsubscribe(id string, header frame.Header, confirm bool) (Receipt, error) {
	if err := s.usable(); err != nil {
		return 0, err
	}
	sub := s.subscriptions[id]
	if sub == nil || sub.leaving {
		return 0, fmt.Errorf("%w: %q", ErrNoSubscription, id)
	}
	receipt, err := s.queue(s.start(frame.Unsubscribe, field("id", id)), header, confirm)
	if err != nil {
		return 0, err
	}
	sub.leaving, s.unsubscribed = true, true
	if confirm {
		s.receipts[receipt] = sub
	} else {
		s.close(sub)
	}
	return receipt, nil
}

// Forget frees the id of a subscription after Unsubscribe, and gives up its unsettled and future messages.
func (s *Session) Forget(id string) error {
	if sub := s.subscriptions[id]; sub != nil && !sub.leaving {
		return fmt.Errorf("%w: subscription %q is open", ErrIDInUse, id)
	}
	delete(s.subscriptions, id)
	return nil
}

// Backlog is a subscription's unsettled messages.
type Backlog struct {
	Unsettled int
	Staged    int       // how many of them a transaction holds
	Oldest    *Delivery // nil if there are none
}

// Backlog gives a subscription's unsettled messages.
func (s *Session) Backlog(id string) Backlog {
	if sub := s.subscriptions[id]; sub != nil {
		return Backlog{sub.unsettled, sub.staged, sub.oldest}
	}
	return Backlog{}
}

func (s *Session) close(sub *subscription) {
	sub.closed = true
	s.retire(sub)
}

// retire frees the id once nothing more can happen to sub.
func (s *Session) retire(sub *subscription) {
	if sub.closed && sub.unsettled == 0 && s.subscriptions[sub.id] == sub {
		delete(s.subscriptions, sub.id)
	}
}
