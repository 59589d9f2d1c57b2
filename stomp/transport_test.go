package stomp_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

func TestDialFunctionServesEveryScheme(t *testing.T) {
	refusal := errors.New("address not allowed")
	for url, want := range map[string]string{
		"stomp://broker.test": "broker.test:61613", "stomp+tls://broker.test/": "broker.test:61614", "stomp://[::1]:7": "[::1]:7",
		"ws://broker.test/ws": "broker.test:80", "wss://broker.test/ws?token=1": "broker.test:443",
	} {
		var got string
		_, err := stomp.Dial(t.Context(), url, stomp.Options{Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			got = address
			return nil, refusal
		}})
		if got != want || !errors.Is(err, refusal) {
			t.Errorf("%s: dialed %q, %v", url, got, err)
		}
	}
}

func TestBadURL(t *testing.T) {
	for _, url := range []string{"", "host:61613", "tcp://me:secret@host", "stomp://", "stomp://me:secret@host:port", "stomp://me:secret@host/queue/a"} {
		if _, err := stomp.ParseURL(url); !errors.Is(err, stomp.ErrInvalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", url, err)
		}
	}
}

// accept dials, and plays the broker on the first connection that next gives.
func accept(t *testing.T, url string, opts stomp.Options, next func() (net.Conn, error), connect ...string) *peer {
	p := &peer{T: t, ctx: t.Context()}
	dialed := later(func() (err error) {
		p.conn, err = stomp.Dial(p.ctx, url, opts)
		return err
	})
	var err error
	p.link, err = next()
	p.must(err)
	p.expect(frame.Connect, connect...)
	p.write("CONNECTED version:1.2")
	p.must(<-dialed)
	t.Cleanup(func() {
		p.link.Close()
		p.conn.Close()
	})
	return p
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func trusting(server *httptest.Server) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(server.Certificate())
	return config
}

func TestTLS(t *testing.T) {
	server := httptest.NewTLSServer(nil) // for its certificate
	server.Close()
	listener := tls.NewListener(listen(t), &tls.Config{Certificates: server.TLS.Certificates, ClientAuth: tls.RequireAnyClientCert})
	url := "stomp+tls://me:p%40ss@" + listener.Addr().String()

	misnamed := trusting(server)
	misnamed.ServerName = "other.test"
	for _, config := range []*tls.Config{nil, misnamed} {
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = conn.Read(make([]byte, 1))
				conn.Close()
			}
		}()
		_, err := stomp.Dial(t.Context(), url, stomp.Options{TLS: config})
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok {
			t.Errorf("got %v, want the certificate refused", err)
		}
	}

	config := trusting(server)
	config.Certificates = server.TLS.Certificates
	accept(t, url, stomp.Options{TLS: config}, listener.Accept, "login:me", "passcode:p@ss").roundTrip()
}

func TestWebSocket(t *testing.T) {
	accepted := make(chan *websocket.Conn, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/ws" || r.Header.Get("Token") != "t" {
			http.Redirect(w, r, "/ws", http.StatusFound)
		} else if conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"v12.stomp"}}); err == nil {
			accepted <- conn
		}
	}))
	defer server.Close()
	url, opts := "wss://"+server.Listener.Addr().String(), stomp.Options{TLS: trusting(server), HTTPHeader: http.Header{"Token": {"t"}}}
	if _, err := stomp.Dial(t.Context(), url+"/moved", opts); err == nil || !strings.Contains(err.Error(), "302") {
		t.Fatalf("a redirect gives %v", err)
	}

	var socket *websocket.Conn
	p := accept(t, url+"/ws", opts, func() (net.Conn, error) {
		socket = <-accepted
		return websocket.NetConn(context.Background(), socket, websocket.MessageText), nil
	})
	bodies := map[websocket.MessageType][]byte{websocket.MessageText: []byte("é"), websocket.MessageBinary: {0xff}}
	for range 10 {
		for _, body := range bodies {
			p.must(p.conn.SendUnconfirmed(p.ctx, stomp.Outgoing{Destination: "/q", Body: body}))
		}
	}
	for range 20 {
		kind, data, err := socket.Read(p.ctx)
		if err != nil || bytes.Count(data, []byte("SEND")) != 1 || !bytes.Contains(data, bodies[kind]) || socket.Subprotocol() != "v12.stomp" {
			t.Fatalf("%v message %q, %v; want one frame", kind, data, err)
		}
	}
	sub := p.subscribe(stomp.SubscribeOptions{ID: "s"})
	p.writeRaw("MESSAGE\nsubscrip")
	p.must(socket.Write(p.ctx, websocket.MessageBinary, []byte("tion:s\n\n1\x00")))
	p.receive(sub, 1)
}

// A large body is written from the caller's memory, which is the caller's again as soon as Send returns.
func TestLargeSendCancelledHalfway(t *testing.T) {
	listener := listen(t)
	p := accept(t, "stomp://"+listener.Addr().String(), stomp.Options{}, listener.Accept)
	body := make([]byte, 12<<20) // more than the sockets hold
	_, _ = rand.Read(body)
	want := bytes.Clone(body)
	ctx, cancel := context.WithCancel(p.ctx)
	sent := later(func() error { return p.conn.Send(ctx, stomp.Outgoing{Destination: "/q", Body: body}) })
	p.unread = make([]byte, 1)
	_, err := p.link.Read(p.unread)
	p.must(err)
	cancel()
	p.fails(<-sent, stomp.ErrOutcomeUnknown, context.Canceled)
	clear(body)

	next := later(func() error { return p.conn.Send(p.ctx, stomp.Outgoing{Destination: "/q", Body: want[:100_000]}) })
	first, second := p.expect(frame.Send), p.expect(frame.Send)
	if !bytes.Equal(first.Body, want) || !bytes.Equal(second.Body, want[:100_000]) {
		t.Error("a body changed on the way")
	}
	p.confirm(second)
	p.must(<-next)
	p.roundTrip()
}
