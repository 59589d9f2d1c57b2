// Package frame encodes and decodes the frames of STOMP 1.0, 1.1 and 1.2. It does no I/O.
package frame

import (
	"cmp"
	"errors"
	"iter"
	"slices"
)

// Version is a version of the protocol. Versions compare in order with < and >.
type Version string

// The versions of STOMP.
const (
	V10 Version = "1.0"
	V11 Version = "1.1"
	V12 Version = "1.2"
)

// Valid reports whether v is one of the three versions.
func (v Version) Valid() bool { return v == V10 || v == V11 || v == V12 }

// Command is the first line of a frame.
type Command string

// The commands of clients, then those of brokers.
const (
	Connect     Command = "CONNECT"
	Stomp       Command = "STOMP"
	Send        Command = "SEND"
	Subscribe   Command = "SUBSCRIBE"
	Unsubscribe Command = "UNSUBSCRIBE"
	Ack         Command = "ACK"
	Nack        Command = "NACK"
	Begin       Command = "BEGIN"
	Commit      Command = "COMMIT"
	Abort       Command = "ABORT"
	Disconnect  Command = "DISCONNECT"

	Connected Command = "CONNECTED"
	Message   Command = "MESSAGE"
	Receipt   Command = "RECEIPT"
	Error     Command = "ERROR"
)

// commands has the most frequent first.
var commands = [...]Command{
	Message, Receipt, Send, Ack, Nack, Begin, Commit, Abort,
	Subscribe, Unsubscribe, Connect, Stomp, Connected, Disconnect, Error,
}

func (c Command) carriesBody() bool { return c == Message || c == Send || c == Error }

// escaping gives the version whose escapes apply to c. The handshake has none, as in 1.0.
func (c Command) escaping(v Version) Version {
	if c == Connect || c == Stomp || c == Connected {
		return V10
	}
	return v
}

// Frame is one STOMP frame.
type Frame struct {
	Command Command
	Header  Header
	Body    []byte
	// OmitLength means that the frame has no content-length, so its body ends at the first NUL.
	OmitLength bool
	// TooLarge marks a MESSAGE whose body was dropped, by Limits.SkipLarge.
	TooLarge bool
}

// Field is one header line, unescaped.
type Field struct{ Name, Value string }

// Header is a frame's header lines in order. Names are case-sensitive and may repeat; the first counts.
type Header []Field

// Add appends a line.
func (h *Header) Add(name, value string) { *h = append(*h, Field{name, value}) }

// Lookup gives the value of the first line with that name.
func (h Header) Lookup(name string) (value string, ok bool) {
	for i := range h {
		if h[i].Name == name {
			return h[i].Value, true
		}
	}
	return "", false
}

// Get is Lookup with "" for a missing name.
func (h Header) Get(name string) string {
	value, _ := h.Lookup(name)
	return value
}

// All yields each name once, in order, with the value that counts.
func (h Header) All() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for i, f := range h {
			repeated := slices.ContainsFunc(h[:i], func(earlier Field) bool { return earlier.Name == f.Name })
			if !repeated && !yield(f.Name, f.Value) {
				return
			}
		}
	}
}

// The limits that a zero Limits stands for.
const (
	DefaultMaxLine    = 64 << 10
	DefaultMaxHeaders = 1024
	DefaultMaxBody    = 16 << 20
)

// Limits bounds what a Decoder accepts. A zero field means its default.
type Limits struct {
	MaxLine    int // bytes in a line as sent, without its ending
	MaxHeaders int // header lines in a frame
	MaxBody    int // bytes in a body; an ERROR may always have 64 KiB, so that its reason gets through
	// SkipLarge makes a MESSAGE over MaxBody no error: it comes without its body, marked TooLarge.
	SkipLarge bool
}

// OrDefaults replaces each zero field with its default.
func (l Limits) OrDefaults() Limits {
	return Limits{
		MaxLine:    cmp.Or(l.MaxLine, DefaultMaxLine),
		MaxHeaders: cmp.Or(l.MaxHeaders, DefaultMaxHeaders),
		MaxBody:    cmp.Or(l.MaxBody, DefaultMaxBody),
		SkipLarge:  l.SkipLarge,
	}
}

// Every error of this package wraps one of these.
var (
	ErrMalformed      = errors.New("malformed frame")
	ErrLineTooLong    = errors.New("line too long")
	ErrTooManyHeaders = errors.New("too many headers")
	ErrBodyTooLarge   = errors.New("body too large")
	ErrUnencodable    = errors.New("cannot be encoded")
)

const contentLength = "content-length"
