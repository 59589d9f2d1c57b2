package session

import (
	"fmt"

	"github.com/hooklab/hooklab/stomp/frame"
)

// Outgoing is a message to send.
type Outgoing struct {
	Destination string
	Body        []byte
	ContentType string
	// Header is added to SEND. It may not hold destination, receipt, transaction, content-length or persistent.
	Header frame.Header
	// Transient lets the broker keep the message in memory only. By default it is sent with persistent:true.
	Transient bool
	// OmitLength leaves out content-length, by which ActiveMQ tells a JMS text message from bytes.
	// A body with a NUL is then refused.
	OmitLength bool
}

// Request is how a SEND, ACK or NACK is made.
type Request struct {
	Transaction string // an open transaction, or "" for none
	Confirm     bool   // ask for a receipt
}

// Send queues a SEND, with a copy of the body.
// RabbitMQ confirms a SEND in a transaction only after COMMIT, and never after ABORT.
func (s *Session) Send(m *Outgoing, r Request) (Receipt, error) { return s.send(m, r, true) }

// SendHead is Send without the copy: the caller must write the body itself, at offset gap of the next Output.
func (s *Session) SendHead(m *Outgoing, r Request) (receipt Receipt, gap int, err error) {
	receipt, err = s.send(m, r, false)
	return receipt, s.Buffered() - 1, err
}

func (s *Session) send(m *Outgoing, r Request, withBody bool) (Receipt, error) {
	tx, err := s.within(r.Transaction)
	switch {
	case err != nil:
		return 0, err
	case m.Destination == "":
		return 0, errNoDestination
	case len(m.Body) > s.config.Limits.MaxBody:
		return 0, fmt.Errorf("%w: %d bytes, and the limit is %d", frame.ErrBodyTooLarge, len(m.Body), s.config.Limits.MaxBody)
	}
	f := s.start(frame.Send, field("destination", m.Destination))
	f.Body, f.OmitLength = m.Body, m.OmitLength
	if tx != nil {
		f.Header.Add("transaction", r.Transaction)
	}
	if m.ContentType != "" {
		f.Header.Add("content-type", m.ContentType)
	}
	if !m.Transient { // Never persistent:false, on which RabbitMQ makes a queue that goes with its sender.
		f.Header.Add("persistent", "true")
	}
	return s.queueFrame(f, m.Header, r.Confirm, withBody)
}

var errNoDestination = fmt.Errorf("%w: the destination is empty; name one, such as /queue/jobs", ErrInvalid)
