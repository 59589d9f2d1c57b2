package stomp

import (
	"context"
	"iter"
	"sync"

	"github.com/hooklab/hooklab/stomp/session"
)

// Subscription is a stream of messages. Leaving it unread holds up nothing else on the connection, unless it asked for Backpressure.
type Subscription struct {
	conn   *Conn
	opts   SubscribeOptions
	closed error // why its messages can no longer be settled; the connection's mu guards it

	// mu guards the rest, so that Receive does not contend for the connection's, which is taken first.
	mu            sync.Mutex
	first, last   *Message // unread
	unread, bytes int
	handedOut     uint64 // the number of the last delivery that Receive returned
	err           error  // what Receive returns when nothing is unread
	changed       signal
}

// Receive waits for the next message. An ended context loses none and leaves the subscription open.
//
// After the subscription or the connection has ended, it returns the reason. Unread messages go back to the
// broker then, except with AckAuto, where the broker has let go of them: those are still returned first.
func (s *Subscription) Receive(ctx context.Context) (*Message, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case s.first != nil:
			return s.pop(), nil
		case s.err != nil:
			return nil, s.err
		}
		s.changed.wait(ctx, &s.mu)
	}
}

// Messages yields what Receive returns, up to and including its first error.
func (s *Subscription) Messages(ctx context.Context) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		for {
			if m, err := s.Receive(ctx); !yield(m, err) || err != nil {
				return
			}
		}
	}
}

func (s *Subscription) pop() *Message {
	m := s.first
	if s.first, m.next = m.next, nil; s.first == nil {
		s.last = nil
	}
	s.unread--
	if s.bytes -= m.Size(); s.opts.Backpressure {
		s.changed.broadcast()
	}
	if m.delivery != nil {
		s.handedOut = m.delivery.Number()
	}
	return m
}

// push buffers a message, unless it does not fit.
func (s *Subscription) push(event *session.Event) (fits bool) {
	m := &Message{Header: event.Header, Body: event.Body, TooLarge: event.TooLarge, sub: s, delivery: event.Delivery}
	size := m.Size()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil && m.delivery != nil { // It is draining, and the broker will take this one back.
		return true
	}
	if s.unread >= s.opts.Buffer || s.bytes+size > s.opts.BufferBytes {
		if s.opts.Backpressure {
			s.conn.holdUp(s)
		} else if s.unread >= s.opts.Prefetch {
			return false
		}
	}
	if s.last == nil {
		s.first = m
	} else {
		s.last.next = m
	}
	s.last = m
	s.unread++
	s.bytes += size
	s.changed.broadcast()
	return true
}

// awaitRoom returns once the buffer is within its bounds, or takes no more.
func (s *Subscription) awaitRoom() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && (s.unread > s.opts.Buffer || s.bytes > s.opts.BufferBytes) {
		s.changed.wait(context.Background(), &s.mu)
	}
}

// stop makes Receive return the reason. The first reason stays.
func (s *Subscription) stop(reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = reason
	}
	if s.opts.Ack != AckAuto {
		s.first, s.last, s.unread, s.bytes = nil, nil, 0, 0
	}
	s.changed.broadcast()
}

// settled reports whether no message that Receive returned still awaits an Ack. The connection's mu is held.
func (s *Subscription) settled() bool {
	oldest := s.conn.core.Backlog(s.opts.ID).Oldest
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed != nil || oldest == nil || oldest.Number() > s.handedOut
}
