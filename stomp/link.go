package stomp

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/url"

	"github.com/hooklab/hooklab/stomp/session"
)

// link carries bytes to and from the broker. Close does not wait, and interrupts the other two.
type link interface {
	io.ReadCloser
	write(session.Batch) error
}

type streamLink struct {
	io.ReadWriter
	io.Closer // the socket under any TLS, whose own Close may wait for a stalled broker
}

func (l streamLink) write(batch session.Batch) error {
	_, err := l.Write(batch.Data)
	return err
}

func openLink(ctx context.Context, u *url.URL, address string, opts *Options) (link, error) {
	dial := opts.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	socket, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	stream := socket
	if schemes[u.Scheme].tls {
		config := cmp.Or(opts.TLS.Clone(), &tls.Config{})
		config.ServerName = cmp.Or(config.ServerName, u.Hostname())
		config.NextProtos = nil // A config shared with an HTTP client offers h2, which no broker's port takes.
		secure := tls.Client(socket, config)
		stream, err = secure, secure.HandshakeContext(ctx)
	}
	var l link = streamLink{stream, socket}
	if err == nil && schemes[u.Scheme].webSocket {
		l, err = upgrade(ctx, *u, stream, socket, opts)
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return l, nil
}
