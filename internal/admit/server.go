package admit

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/problem"
)

const (
	maxHeaderBytes = 64 << 10
	maxHeaderLines = 200
	// readTimeout covers a request's headers and the start of its body. A long body extends it as it arrives.
	readTimeout = 15 * time.Second
	idleTimeout = 2 * time.Minute

	// A handler may hold FirstBytes of a body before any has come, and FreeBytes once that much has.
	// They are charged to the connection. For more, it needs room of its own.
	FirstBytes = 4 << 10
	FreeBytes  = 32 << 10

	// What a request, each of its header lines, and TLS are likely to take.
	requestCost = 8 << 10
	lineCost    = 128
	tlsCost     = 32 << 10
)

type connKey struct{}

// Server gives a server for the listener's connections. It speaks HTTP/1 only, where a connection has one request at a time.
func (l *Listener) Server(next http.Handler) *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Server{
		Handler:   http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { l.serve(next, w, r) }),
		Protocols: &protocols, MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ConnContext: func(ctx context.Context, outer net.Conn) context.Context {
			c := unwrap(outer)
			if outer != c {
				c.mu.Lock()
				c.base += tlsCost
				c.mu.Unlock()
			}
			return context.WithValue(ctx, connKey{}, c)
		},
		ConnState: func(outer net.Conn, state http.ConnState) {
			if state == http.StateIdle {
				unwrap(outer).enter(inHead, 0)
			}
		},
	}
}

func unwrap(outer net.Conn) *conn {
	if secure, ok := outer.(*tls.Conn); ok {
		outer = secure.NetConn()
	}
	return outer.(*conn)
}

func (l *Listener) serve(next http.Handler, w http.ResponseWriter, r *http.Request) {
	c := r.Context().Value(connKey{}).(*conn)
	bytes, lines := measure(r)
	cost := int64(requestCost + bytes + lines*lineCost)
	full := l.served.Load() >= l.limits.Served
	if r.Body == http.NoBody {
		c.enter(served, cost)
	} else {
		c.enter(inBody, cost+FirstBytes)
		c.body = body{ReadCloser: r.Body, conn: c}
		r.Body = &c.body
	}
	defer func() {
		if c.body.ReadCloser != nil {
			r.Body, c.body = c.body.ReadCloser, body{} // net/http looks at its type
		}
		c.answer = answer{}
		if c.is(inBody) {
			c.enter(refused, 0)
		} else {
			c.enter(answering, 0)
		}
	}()

	switch {
	case bytes > maxHeaderBytes || lines > maxHeaderLines:
		refuse(w, problem.New(http.StatusRequestHeaderFieldsTooLarge, "headers_too_large",
			fmt.Sprintf("the URL and headers are past the limit of %d bytes or %d lines", maxHeaderBytes, maxHeaderLines), "Send fewer or shorter ones."))
	case full:
		p := problem.New(http.StatusServiceUnavailable, "overloaded", "too many requests are open at once", "Send it again after the time in Retry-After.")
		p.RetryAfter = time.Second
		refuse(w, p)
	default:
		c.answer = answer{w, c}
		next.ServeHTTP(&c.answer, r)
	}
}

func refuse(w http.ResponseWriter, p *problem.Error) {
	w.Header().Set("Connection", "close")
	p.Write(w)
}

func measure(r *http.Request) (bytes, lines int) {
	bytes = len(r.RequestURI) + len(r.Host)
	for name, values := range r.Header {
		for _, value := range values {
			bytes, lines = bytes+len(name)+len(value), lines+1
		}
	}
	return bytes, lines
}

// body tells its connection how the request is coming along.
type body struct {
	io.ReadCloser
	conn *conn
	read int64
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	before := b.read
	if b.read += int64(n); before < FirstBytes && b.read >= FirstBytes {
		b.conn.grow(inBody, FreeBytes-FirstBytes)
	}
	switch {
	case err == io.EOF:
		b.conn.enter(served, 0)
	case before/FreeBytes != b.read/FreeBytes:
		b.conn.enter(inBody, 0)
	}
	return n, err
}
