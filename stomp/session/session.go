// Package session is the client side of STOMP 1.0, 1.1 and 1.2 as a state machine with no I/O and no clock.
//
// Bytes and time go in through Receive and Tick; bytes come out of Output, and events out of Receive.
// A call that succeeds records what the client means to do and queues its frames. That is never the broker's
// word: only a Confirmed event is. A refused call changes nothing. A Session is not safe for concurrent use.
package session

import (
	"fmt"
	"strconv"
	"time"

	"github.com/hooklab/hooklab/stomp/frame"
)

type state uint8

const (
	connecting state = iota
	open
	disconnecting
	ended
)

// Receipt names a request for the broker's confirmation. Zero means that none was made.
type Receipt uint64

// Session is one connection's protocol state.
type Session struct {
	config  Config
	state   state
	err     error
	info    Info
	decoder frame.Decoder
	escapes frame.Version // what the broker unescapes, which is not always the negotiated version

	out    Batch
	header frame.Header // reused for every frame written
	events []Event      // reused for every Receive

	lastSent, lastHeard time.Time

	lastReceipt Receipt
	receipts    map[Receipt]*subscription // outstanding; the value is the subscription that it closes, if any
	goodbye     Receipt                   // that of DISCONNECT

	subscriptions map[string]*subscription
	hadManual     bool // a subscription that takes ACKs was made
	unsubscribed  bool // an UNSUBSCRIBE was queued
	transactions  map[string]*transaction
}

// Batch is frames and heart-beats to be written, in order.
type Batch struct {
	Data []byte
	Ends []int // where each ends in Data, for transports that carry one frame in a message
}

// New starts a session, with its CONNECT queued.
func New(config Config) (*Session, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	s := &Session{
		config:        config,
		decoder:       frame.Decoder{Limits: config.Limits},
		escapes:       frame.V12,
		receipts:      map[Receipt]*subscription{},
		subscriptions: map[string]*subscription{},
		transactions:  map[string]*transaction{},
	}
	if err := s.connect(); err != nil {
		return nil, err
	}
	return s, nil
}

// Info gives what was negotiated. It is zero before the Connected event.
func (s *Session) Info() Info { return s.info }

// Err gives the reason that the session ended, or nil.
func (s *Session) Err() error { return s.err }

// Buffered gives the number of bytes that wait for Output.
func (s *Session) Buffered() int { return len(s.out.Data) }

// Outstanding gives the number of receipts asked for and not yet received.
func (s *Session) Outstanding() int { return len(s.receipts) }

// Output hands over what is queued. The session takes spare, an earlier batch or a zero one, to fill next.
func (s *Session) Output(now time.Time, spare Batch) Batch {
	out := s.out
	s.out = Batch{spare.Data[:0], spare.Ends[:0]}
	if len(out.Data) > 0 {
		s.lastSent = now
	}
	return out
}

// Disconnect queues DISCONNECT, after which every call is refused. Its receipt ends the session with ErrClosed.
// The broker aborts open transactions and takes back unsettled messages.
func (s *Session) Disconnect() (Receipt, error) {
	if err := s.usable(); err != nil {
		return 0, err
	}
	receipt, err := s.queue(s.start(frame.Disconnect), nil, true)
	if err == nil {
		s.state, s.goodbye = disconnecting, receipt
	}
	return receipt, err
}

// End ends the session for a reason found outside it, such as a lost link. The first reason stays.
// What was queued is dropped, so that nothing, least of all a COMMIT, follows an ERROR.
func (s *Session) End(reason error) {
	if s.state != ended {
		s.state, s.err, s.out = ended, reason, Batch{}
	}
}

func (s *Session) usable() error {
	switch s.state {
	case connecting:
		return ErrNotConnected
	case disconnecting:
		return ErrClosed
	default:
		return s.err
	}
}

// start begins a frame in the session's reused header.
func (s *Session) start(command frame.Command, fields ...frame.Field) frame.Frame {
	return frame.Frame{Command: command, Header: append(s.header[:0], fields...)}
}

func field(name, value string) frame.Field { return frame.Field{Name: name, Value: value} }

// queue encodes f with the caller's extra headers, or changes nothing.
func (s *Session) queue(f frame.Frame, extra frame.Header, confirm bool) (Receipt, error) {
	return s.queueFrame(f, extra, confirm, true)
}

func (s *Session) queueFrame(f frame.Frame, extra frame.Header, confirm, withBody bool) (Receipt, error) {
	if err := s.checkExtra(f, extra); err != nil {
		return 0, err
	}
	var receipt Receipt
	if confirm {
		if len(s.receipts) >= s.config.MaxReceipts {
			return 0, fmt.Errorf("%w: %d receipts are outstanding", ErrCapacity, len(s.receipts))
		}
		receipt = s.lastReceipt + 1
		f.Header.Add("receipt", strconv.FormatUint(uint64(receipt), 10))
	}
	f.Header = append(f.Header, extra...)
	s.header = f.Header
	if err := s.checkLineBreaks(f.Header); err != nil {
		return 0, err
	}
	data, err := s.encode(&f, withBody)
	if err != nil {
		return 0, err
	}
	s.out = Batch{data, append(s.out.Ends, len(data))}
	if confirm {
		s.lastReceipt, s.receipts[receipt] = receipt, nil
	}
	return receipt, nil
}

func (s *Session) encode(f *frame.Frame, withBody bool) ([]byte, error) {
	if withBody {
		return frame.Append(s.out.Data, f, s.escapes)
	}
	data, err := frame.AppendHead(s.out.Data, f, s.escapes)
	if err != nil {
		return nil, err
	}
	return append(data, 0), nil
}

// checkExtra refuses headers that would contradict the session's own.
func (s *Session) checkExtra(f frame.Frame, extra frame.Header) error {
	for i := range extra {
		name := extra[i].Name
		_, own := f.Header.Lookup(name)
		if own || name == "receipt" || name == "transaction" || name == "content-length" || name == "persistent" {
			return fmt.Errorf("%w: header %q is the client's to set on %s; leave it out", ErrInvalid, name, f.Command)
		}
	}
	return nil
}
