package stomp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	versions = []stomp.Version{stomp.V10, stomp.V11, stomp.V12}
	hello    = stomp.Outgoing{Destination: "/q", Body: []byte("hello")}
)

// peer is a broker that does only what the test says. It reads only when asked to expect a frame.
type peer struct {
	*testing.T
	ctx     context.Context
	version stomp.Version
	conn    *stomp.Conn
	link    net.Conn
	decoder frame.Decoder
	unread  []byte
}

// inEachVersion runs a test on a connected peer, with a fake clock. A wait that nothing ends fails it.
func inEachVersion(t *testing.T, test func(*peer)) {
	for _, v := range versions {
		t.Run(string(v), func(t *testing.T) {
			scripted(t, stomp.Options{HeartBeat: stomp.NoHeartBeat}, "version:"+string(v), test)
		})
	}
}

func scripted(t *testing.T, opts stomp.Options, connected string, test func(*peer)) {
	synctest.Test(t, func(t *testing.T) {
		p, dialed := dialPeer(t, opts)
		p.expect(frame.Connect)
		p.write("CONNECTED " + connected)
		p.must(<-dialed)
		p.version, p.decoder.Version = p.conn.Info().Version, p.conn.Info().Version
		defer p.conn.Close()
		test(p)
	})
}

func dialPeer(t *testing.T, opts stomp.Options) (*peer, <-chan error) {
	near, far := net.Pipe()
	t.Cleanup(func() { far.Close() })
	p := &peer{T: t, ctx: t.Context(), link: far}
	opts.Dial = func(context.Context, string, string) (net.Conn, error) { return near, nil }
	return p, later(func() (err error) {
		p.conn, err = stomp.Dial(p.ctx, "stomp://broker.test", opts)
		return err
	})
}

func later(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}

func (p *peer) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// fails checks that err wraps all of want, and that it claims no other outcome.
func (p *peer) fails(err error, want ...error) {
	p.Helper()
	for _, cause := range want {
		if !errors.Is(err, cause) || errors.Is(err, stomp.ErrNotSent) && errors.Is(err, stomp.ErrOutcomeUnknown) {
			p.Fatalf("got %v, want %q", err, want)
		}
	}
}

func (p *peer) stillWaits(result <-chan error) {
	p.Helper()
	if synctest.Wait(); len(result) > 0 {
		p.Fatalf("it returned early: %v", <-result)
	}
}

func (p *peer) next() (frame.Frame, error) {
	for {
		f, n, err := p.decoder.Decode(p.unread)
		if p.unread = p.unread[n:]; err != nil || f.Command != "" {
			return f, err
		}
		buffer := make([]byte, 4096)
		if n, err = p.link.Read(buffer); err != nil {
			return f, err
		}
		p.unread = buffer[:n]
	}
}

// expect reads a frame, which must have the command and the header lines given. "name:" asks that there be none.
func (p *peer) expect(command frame.Command, lines ...string) frame.Frame {
	p.Helper()
	f, err := p.next()
	if err != nil || f.Command != command {
		p.Fatalf("got %s %q, %v; want %s", f.Command, f.Header, err, command)
	}
	for _, line := range lines {
		if name, value, _ := strings.Cut(line, ":"); f.Header.Get(name) != value {
			p.Fatalf("%s has %q, want %s", command, f.Header, line)
		}
	}
	return f
}

func (p *peer) expectEnd() {
	p.Helper()
	if f, err := p.next(); !errors.Is(err, io.EOF) {
		p.Fatalf("got %s, %v; want the link closed", f.Command, err)
	}
}

// write sends a frame with no body, given as its lines joined by spaces.
func (p *peer) write(lines string) {
	p.Helper()
	p.writeRaw(strings.Join(strings.Fields(lines), "\n") + "\n\n\x00")
}

func (p *peer) writeRaw(data string) {
	p.Helper()
	_, err := io.WriteString(p.link, data)
	p.must(err)
}

func (p *peer) confirm(f frame.Frame) {
	p.Helper()
	p.write("RECEIPT receipt-id:" + f.Header.Get("receipt"))
}

func (p *peer) send(ctx context.Context) <-chan error {
	return later(func() error { return p.conn.Send(ctx, hello) })
}

// roundTrip shows that the connection works, and that nothing else was queued.
func (p *peer) roundTrip() {
	p.Helper()
	sent := p.send(p.ctx)
	p.confirm(p.expect(frame.Send))
	p.must(<-sent)
}

// subscribe makes the subscription opts.ID, and checks SUBSCRIBE for the lines given.
func (p *peer) subscribe(opts stomp.SubscribeOptions, lines ...string) (sub *stomp.Subscription) {
	p.Helper()
	subscribed := later(func() (err error) {
		sub, err = p.conn.Subscribe(p.ctx, "/q", opts)
		return err
	})
	p.confirm(p.expect(frame.Subscribe, lines...))
	p.must(<-subscribed)
	return sub
}

func (p *peer) deliver(id string, from, to int) {
	p.Helper()
	for n := from; n <= to; n++ {
		p.writeRaw(fmt.Sprintf("MESSAGE\nsubscription:%s\nmessage-id:m%d\nack:a%[2]d\n\n%[2]d\x00", id, n))
	}
}

func (p *peer) receive(sub *stomp.Subscription, n int) *stomp.Message {
	p.Helper()
	m, err := sub.Receive(p.ctx)
	if err != nil || string(m.Body) != fmt.Sprint(n) {
		p.Fatalf("received %+v, %v; want message %d", m, err, n)
	}
	return m
}

func (p *peer) receiveFails(sub *stomp.Subscription, want error) {
	p.Helper()
	_, err := sub.Receive(p.ctx)
	p.fails(err, want)
}

// first subscribes as "s" and receives message 1.
func (p *peer) first() (*stomp.Subscription, *stomp.Message) {
	p.Helper()
	sub := p.subscribe(stomp.SubscribeOptions{ID: "s"})
	p.deliver("s", 1, 1)
	return sub, p.receive(sub, 1)
}

func (p *peer) expectAck(command frame.Command, n int, lines ...string) frame.Frame {
	p.Helper()
	if p.version == stomp.V12 {
		return p.expect(command, append(lines, fmt.Sprint("id:a", n))...)
	}
	return p.expect(command, append(lines, fmt.Sprint("message-id:m", n))...)
}

func (p *peer) begin() (*stomp.Tx, string) {
	p.Helper()
	tx, err := p.conn.Begin(p.ctx)
	p.must(err)
	return tx, "transaction:" + p.expect(frame.Begin).Header.Get("transaction")
}

// async starts a call that takes only a context.
func (p *peer) async(call func(context.Context) error) <-chan error {
	return later(func() error { return call(p.ctx) })
}

func (p *peer) unsubscribe(ctx context.Context, sub *stomp.Subscription) <-chan error {
	return later(func() error { return sub.Unsubscribe(ctx) })
}
