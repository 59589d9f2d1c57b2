package session

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hooklab/hooklab/stomp/frame"
)

// Broker is a broker whose departures from the specification the session makes up for.
type Broker uint8

// The brokers recognized. Any other is taken to follow the specification.
const (
	OtherBroker Broker = iota
	ActiveMQ           // ActiveMQ Classic
	RabbitMQ
)

func recognize(connected frame.Header) Broker {
	server, id := connected.Get("server"), connected.Get("session")
	switch {
	case server == "ActiveMQ", strings.HasPrefix(server, "ActiveMQ/"):
		return ActiveMQ
	case strings.HasPrefix(server, "RabbitMQ"):
		return RabbitMQ
	case server == "" && strings.HasPrefix(id, "session-") && len(id) == len("session-")+22:
		return RabbitMQ // It can be set to hide its name, but its session ids keep their shape.
	default:
		return OtherBroker
	}
}

// escapes gives the escapes to write and to read when v was negotiated.
func (b Broker) escapes(v frame.Version) (write, read frame.Version) {
	switch {
	case b == RabbitMQ: // It has those of 1.2 in every version.
		return frame.V12, frame.V12
	case b == ActiveMQ && v == frame.V10: // It unescapes what it reads, and escapes nothing.
		return frame.V11, frame.V10
	default:
		return v, v
	}
}

// checkLineBreaks keeps the rule of 1.0 where escapes are written all the same:
// ActiveMQ would pass a line break on to a 1.0 consumer as the start of another header.
func (s *Session) checkLineBreaks(header frame.Header) error {
	if s.info.Version != frame.V10 {
		return nil
	}
	for _, f := range header {
		if strings.ContainsAny(f.Name, ":\r\n") || strings.ContainsAny(f.Value, "\r\n") {
			return fmt.Errorf("header %q has a line break, or a colon in its name, which %w in STOMP 1.0", f.Name, frame.ErrUnencodable)
		}
	}
	return nil
}

// wireMode is the mode to ask the broker for. RabbitMQ's cumulative ACK also settles the messages
// of other subscriptions, so there the session makes one out of individual ACKs.
func (s *Session) wireMode(mode AckMode) (AckMode, error) {
	switch {
	case s.info.Broker != RabbitMQ || mode == AckAuto:
		return mode, nil
	case s.info.Version > frame.V10:
		return AckClientIndividual, nil
	case s.hadManual: // Closed ones count: RabbitMQ holds their messages until the connection ends.
		return "", fmt.Errorf("%w: on RabbitMQ with STOMP 1.0, an ACK would settle the messages of this connection's "+
			"other client subscription; use another connection, or STOMP 1.1 or 1.2", ErrUnsupported)
	default:
		return mode, nil
	}
}

// oneByOne reports whether each message that a cumulative ACK or NACK covers needs its own frame.
// ActiveMQ applies a NACK to one message only, and the next ACK would consume those before it.
func (s *Session) oneByOne(sub *subscription, command frame.Command) bool {
	return sub.wireMode == AckClientIndividual || command == frame.Nack && s.info.Broker == ActiveMQ
}

// isStraggler recognizes what RabbitMQ sends in place of a MESSAGE that was in flight at UNSUBSCRIBE.
// It reports no failed frame.
func (s *Session) isStraggler(e *BrokerError) bool {
	return s.info.Broker == RabbitMQ && s.unsubscribed && e.Message() == "Subscription not found" &&
		bytes.HasPrefix(e.Body, []byte("There is no current subscription"))
}
