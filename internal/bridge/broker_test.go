package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/stomp/frame"
)

// broker does only what the test says, once it has answered CONNECT. The real ones are in the module test.
type broker struct {
	t     *testing.T
	url   string
	down  atomic.Bool // for a gateway started with reach
	peers chan *peer
}

func newBroker(t *testing.T) *broker {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	b := &broker{t: t, url: "stomp://" + listener.Addr().String(), peers: make(chan *peer, 100)}
	var readers sync.WaitGroup
	readers.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p := &peer{t: t, conn: conn, frames: make(chan frame.Frame, 1000)}
			readers.Go(p.read)
			b.peers <- p
		}
	})
	t.Cleanup(func() {
		listener.Close()
		readers.Wait()
	})
	return b
}

func (b *broker) reach(o *server.Options) {
	o.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if b.down.Load() {
			return nil, errors.New("the broker is down")
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}

func next[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(gatewaytest.Patience):
		t.Fatal("gave up waiting for " + what)
	}
	return value
}

func (b *broker) accept() *peer {
	b.t.Helper()
	return next(b.t, "a connection", b.peers)
}

// subscriber accepts a source's connection and its subscription.
func (b *broker) subscriber() *peer {
	b.t.Helper()
	p := b.accept()
	p.subscription = p.expect(frame.Subscribe)
	p.confirm(p.subscription)
	return p
}

// peer is one connection.
type peer struct {
	t            *testing.T
	conn         net.Conn
	frames       chan frame.Frame // closed at its end
	subscription frame.Frame
}

func (p *peer) read() {
	defer close(p.frames)
	defer p.conn.Close()
	var decoder frame.Decoder
	for buffer := make([]byte, 64<<10); ; {
		n, err := p.conn.Read(buffer)
		for rest := buffer[:n]; len(rest) > 0 && err == nil; {
			var f frame.Frame
			f, n, err = decoder.Decode(rest)
			switch rest = rest[n:]; f.Command {
			case "":
			case frame.Connect:
				p.write(frame.Connected, "", "version:1.2")
			case frame.Disconnect:
				p.confirm(f)
			default:
				p.frames <- f
			}
		}
		if err != nil {
			return
		}
	}
}

func (p *peer) write(command frame.Command, body string, lines ...string) {
	f := frame.Frame{Command: command, Body: []byte(body)}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ":")
		f.Header.Add(name, value)
	}
	data, err := frame.Append(nil, &f, frame.V12)
	if err != nil {
		p.t.Error(err)
	}
	_, _ = p.conn.Write(data) // What the test expects next shows a failure.
}

func (p *peer) confirm(f frame.Frame) {
	p.write(frame.Receipt, "", "receipt-id:"+f.Header.Get("receipt"))
}

// deliver sends a message that is acknowledged by its body.
func (p *peer) deliver(body string, lines ...string) {
	p.write(frame.Message, body, append([]string{"subscription:" + p.subscription.Header.Get("id"), "message-id:same", "ack:" + body}, lines...)...)
}

// expect takes the next frame, which must have the command and header lines. The command "" is the connection's end.
func (p *peer) expect(command frame.Command, lines ...string) frame.Frame {
	p.t.Helper()
	f := next(p.t, string(command), p.frames)
	if f.Command != command {
		p.t.Fatalf("got %q %q, want %q", f.Command, f.Header, command)
	}
	expectHeader(p.t, f, lines...)
	return f
}

func expectHeader(t *testing.T, f frame.Frame, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if name, value, _ := strings.Cut(line, ":"); f.Header.Get(name) != value {
			t.Fatalf("%s has %q, want %s", f.Command, f.Header, line)
		}
	}
}

func (p *peer) expectAcks(n int) {
	p.t.Helper()
	for range n {
		p.expect(frame.Ack)
	}
}

func (p *peer) expectNothingYet() {
	p.t.Helper()
	if len(p.frames) > 0 {
		p.t.Fatalf("got %+v too early", <-p.frames)
	}
}

// awaitLink returns once the API shows the state and cause for a path such as sources/jobs.
func awaitLink(g *gatewaytest.Gateway, path string, state model.LinkState, cause string) (link model.Link) {
	g.Await(fmt.Sprintf("the link of %s to be %s (%s)", path, state, cause), func() bool {
		link = gatewaytest.Decode[struct{ Link model.Link }](g.Manage(http.MethodGet, path, "").Expect(http.StatusOK)).Link
		return link.State == state && link.Cause == cause
	})
	return link
}

func toQueue(b *broker, settings ...string) string {
	return gatewaytest.OneEndpoint(b.url, append(settings, "destination: /queue/events")...)
}

// fromQueue routes the source jobs to the receiver. The route's settings end with a comma.
func fromQueue(b *broker, r *gatewaytest.Receiver, source, route string) string {
	return fmt.Sprintf(`
sources: [{%s name: jobs, type: stomp, url: %q, destination: /queue/jobs}]
endpoints: [{name: out, url: %q, secret_env: ENDPOINT_SECRET}]
routes:
  - {%s name: jobs, from: jobs, to: out}
`, source, b.url, r.URL, route)
}
