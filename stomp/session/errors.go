package session

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hooklab/hooklab/stomp/frame"
)

// Why a call is refused. A refusal wraps one of these, an error of package frame, or what ended the session.
var (
	ErrNotConnected   = errors.New("the broker has not accepted the connection yet")
	ErrInvalid        = errors.New("invalid argument")
	ErrUnsupported    = errors.New("unsupported")
	ErrCapacity       = errors.New("capacity reached")
	ErrIDInUse        = errors.New("id in use")
	ErrNoSubscription = errors.New("the subscription is not open")
	ErrNoTransaction  = errors.New("the transaction is not open")
	ErrAutoAck        = errors.New("a message of an auto subscription takes no ACK or NACK")
	ErrSettled        = errors.New("the message is already settled")
	ErrStaged         = errors.New("an ACK or NACK is staged in an open transaction; commit or abort it first")
)

// Why a session ends, besides a *BrokerError and the errors of package frame.
var (
	ErrClosed    = errors.New("the connection was closed by this client")
	ErrProtocol  = errors.New("the broker broke the protocol")
	ErrHeartBeat = errors.New("the broker's heart-beats stopped")
)

// BrokerError is an ERROR frame. It ends the session, whether or not the broker closes the link.
type BrokerError struct {
	Header frame.Header
	Body   []byte
	// Receipt is that of the frame refused, if the broker named one. RabbitMQ never does.
	Receipt Receipt
}

// Message gives the broker's short description.
func (e *BrokerError) Message() string { return e.Header.Get("message") }

func (e *BrokerError) Error() string {
	// Only the first line: ActiveMQ sends a stack trace, and other brokers echo the frame.
	detail, _, _ := strings.Cut(strings.TrimSpace(string(e.Body)), "\n")
	text := e.Message()
	if strings.Contains(detail, text) {
		text = detail
	} else if detail != "" {
		text += ": " + detail
	}
	return fmt.Sprintf("the broker sent ERROR %.300q", text)
}
