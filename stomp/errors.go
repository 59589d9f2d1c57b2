package stomp

import (
	"errors"
	"fmt"

	"github.com/hooklab/hooklab/stomp/frame"
	"github.com/hooklab/hooklab/stomp/session"
)

// What became of a call that failed. Its error wraps one of these two and the cause. The exception is
// a frame that the broker refused by name, whose error is the *BrokerError alone.
var (
	// ErrNotSent means that no byte of the frame was written, or ever will be. Trying again cannot duplicate it.
	ErrNotSent = errors.New("not sent")
	// ErrOutcomeUnknown means that the frame may have reached the broker, and no receipt came.
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

// BrokerError is an ERROR frame. It ends the connection.
type BrokerError = session.BrokerError

// Why a connection or a subscription ends, besides a *BrokerError.
var (
	ErrClosed         = session.ErrClosed
	ErrConnectionLost = errors.New("the connection to the broker was lost")
	ErrHeartBeat      = session.ErrHeartBeat
	ErrProtocol       = session.ErrProtocol
	// ErrBodyTooLarge ends the connection for a message received, and only refuses the call for one sent.
	ErrBodyTooLarge = frame.ErrBodyTooLarge
	ErrUnsubscribed = session.ErrNoSubscription
	ErrOverflow     = errors.New("the subscription overflowed")
)

// Why a call is refused while the connection goes on.
var (
	ErrInvalid     = session.ErrInvalid
	ErrUnencodable = frame.ErrUnencodable
	ErrUnsupported = session.ErrUnsupported
	ErrCapacity    = session.ErrCapacity
	ErrAutoAck     = session.ErrAutoAck
	ErrSettled     = session.ErrSettled
	ErrStaged      = session.ErrStaged
	ErrTxDone      = session.ErrNoTransaction
)

func notSent(cause error) error { return fmt.Errorf("%w: %w", ErrNotSent, cause) }

func outcomeUnknown(cause error) error { return fmt.Errorf("%w: %w", ErrOutcomeUnknown, cause) }

func connectionLost(cause error) error { return fmt.Errorf("%w: %w", ErrConnectionLost, cause) }
