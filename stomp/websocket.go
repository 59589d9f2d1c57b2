package stomp

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/coder/websocket"

	"github.com/hooklab/hooklab/stomp/session"
)

type webSocketLink struct {
	conn    *websocket.Conn
	socket  io.Closer
	message io.Reader // the one being read
}

// upgrade makes the WebSocket handshake on stream, and so follows no redirect and uses no proxy.
func upgrade(ctx context.Context, u url.URL, stream net.Conn, socket io.Closer, opts *Options) (link, error) {
	u.User = nil // These are for CONNECT.
	dial := func(context.Context, string, string) (net.Conn, error) { return stream, nil }
	var protocols []string
	for _, v := range []Version{V12, V11, V10} {
		if len(opts.Versions) == 0 || slices.Contains(opts.Versions, v) {
			protocols = append(protocols, "v1"+string(v[2:])+".stomp")
		}
	}
	conn, _, err := websocket.Dial(ctx, u.String(), &websocket.DialOptions{ //nolint:bodyclose // Dial owns the body.
		HTTPHeader:   opts.HTTPHeader,
		Subprotocols: protocols,
		HTTPClient: &http.Client{
			Transport:     &http.Transport{DialContext: dial, DialTLSContext: dial},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	})
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // without the URL, whose query may hold a token
	} else if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1) // Messages are streamed to the decoder, which has the limits.
	return &webSocketLink{conn: conn, socket: socket}, nil
}

// Read joins text and binary messages into one stream.
func (l *webSocketLink) Read(p []byte) (n int, err error) {
	if l.message == nil {
		if _, l.message, err = l.conn.Reader(context.Background()); err != nil {
			return 0, err
		}
	}
	if n, err = l.message.Read(p); err == io.EOF { //nolint:errorlint // A wrapped EOF is the end of the link, not of a message.
		l.message, err = nil, nil
	}
	return n, err
}

// write sends a message for each frame, as text where it can: some brokers read no other kind.
func (l *webSocketLink) write(batch session.Batch) error {
	start := 0
	for _, end := range batch.Ends {
		data, kind := batch.Data[start:end], websocket.MessageText
		if !utf8.Valid(data) {
			kind = websocket.MessageBinary
		}
		if err := l.conn.Write(context.Background(), kind, data); err != nil {
			return err
		}
		start = end
	}
	return nil
}

func (l *webSocketLink) Close() error { return errors.Join(l.socket.Close(), l.conn.CloseNow()) }
