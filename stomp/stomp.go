// Package stomp is a client for STOMP 1.0, 1.1 and 1.2 over TCP, TLS and WebSocket.
//
// Every wait takes a context, and a Conn and its handles are safe for concurrent use. The defaults lose nothing:
// Send is persistent and waits for the broker's receipt, and a message stays with the broker until its Ack.
// Nothing is resent and no connection is restored by itself: watch Conn.Done and dial again.
//
// Packages frame and session hold the codec and the protocol, without I/O.
package stomp

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/stomp/frame"
	"github.com/hooklab/hooklab/stomp/session"
)

type (
	// Version is a version of the protocol.
	Version = frame.Version
	// Header is header lines in order. Of repeated names the first counts.
	Header = frame.Header
	// Field is one header line.
	Field = frame.Field
	// Limits bounds the lines, headers and body of a frame.
	Limits = frame.Limits
	// Outgoing is a message to send.
	Outgoing = session.Outgoing
	// AckMode is how a subscription's messages are settled.
	AckMode = session.AckMode
	// Info is the outcome of the handshake.
	Info = session.Info
)

// The versions of STOMP.
const (
	V10 = frame.V10
	V11 = frame.V11
	V12 = frame.V12
)

// The ways to settle messages.
const (
	// AckAuto: a message is consumed when the broker sends it, and lost if the client does not get to it.
	AckAuto = session.AckAuto
	// AckClient: an Ack or Nack covers a message and all earlier ones of the same subscription.
	AckClient = session.AckClient
	// AckClientIndividual: an Ack or Nack covers one message. STOMP 1.0 does not have it.
	AckClientIndividual = session.AckClientIndividual
)

// The values that a zero Options stands for.
const (
	DefaultHeartBeat   = 10 * time.Second
	DefaultDialTimeout = 30 * time.Second
)

// NoHeartBeat, as Options.HeartBeat, turns heart-beats off.
const NoHeartBeat time.Duration = -1

// Options configures Dial. The zero Options is usable.
type Options struct {
	// Login and Passcode are taken from the URL if both are empty.
	Login, Passcode string
	// Host is the virtual host. The default, "/", is the one that RabbitMQ has, and ActiveMQ ignores it.
	Host string
	// Versions are offered to the broker; all three by default.
	Versions []Version
	// HeartBeat is the interval offered in both directions. A broker silent for three is taken for dead.
	// STOMP 1.0 has none.
	HeartBeat time.Duration
	// Header is added to CONNECT, such as ActiveMQ's client-id.
	Header Header
	// Limits bounds the frames received. MaxBody bounds the bodies sent too.
	Limits Limits

	// TLS is for stomp+tls and wss. By default the broker is verified against the system's roots.
	TLS *tls.Config
	// Dial makes the TCP connection, for every scheme.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// DialTimeout bounds connecting and all handshakes together.
	DialTimeout time.Duration
	// HTTPHeader is added to the WebSocket handshake.
	HTTPHeader http.Header
}
