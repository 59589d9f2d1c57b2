package stomp_test

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	gostomp "github.com/go-stomp/stomp/v3"
	goframe "github.com/go-stomp/stomp/v3/frame"

	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

// go-stomp gets large buffers and channels; HookLab's client keeps its defaults.
const (
	largeBuffer  = 64 << 10
	largeChannel = 1024
)

// compare runs the two clients, one after the other, at each size.
func compare(b *testing.B, ours, theirs func(b *testing.B, size int)) {
	for _, size := range []int{256, 4 << 10, 1 << 20} {
		for i, run := range []func(*testing.B, int){ours, theirs} {
			b.Run(fmt.Sprintf("size=%d/client=%s", size, []string{"hooklab", "go-stomp"}[i]), func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(int64(size))
				run(b, size)
			})
		}
	}
}

// endless repeats a message.
type endless struct{ message, rest []byte }

func (e *endless) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(e.rest) == 0 {
			e.rest = e.message
		}
		copied := copy(p[n:], e.rest)
		n, e.rest = n+copied, e.rest[copied:]
	}
	return n, nil
}

// Both decoders take their input from the same reader, through a buffer of the same size.
func BenchmarkDecode(b *testing.B) {
	compare(b, func(b *testing.B, size int) {
		source, buffer := &endless{message: encodedMessage("1", size)}, make([]byte, largeBuffer)
		var decoder frame.Decoder
		var unread []byte
		for b.Loop() {
			for f := (frame.Frame{}); f.Command == ""; {
				if len(unread) == 0 {
					unread = buffer
					_, _ = source.Read(unread)
				}
				var n int
				var err error
				f, n, err = decoder.Decode(unread)
				check(b, err)
				unread = unread[n:]
			}
		}
	}, func(b *testing.B, size int) {
		reader := goframe.NewReaderSize(&endless{message: encodedMessage("1", size)}, largeBuffer)
		for b.Loop() {
			_, err := reader.Read()
			check(b, err)
		}
	})
}

// target is a broker and a queue on it.
type target struct{ address, login, passcode, queue string }

func (t target) dialOurs(b *testing.B) *stomp.Conn {
	conn, err := stomp.Dial(b.Context(), "stomp://"+t.address, stomp.Options{Login: t.login, Passcode: t.passcode})
	check(b, err)
	return conn
}

func (t target) dialTheirs(b *testing.B) *gostomp.Conn {
	opt := gostomp.ConnOpt
	conn, err := gostomp.Dial("tcp", t.address, opt.Login(t.login, t.passcode), opt.Host("/"), opt.HeartBeat(0, 0),
		opt.ReadBufferSize(largeBuffer), opt.WriteBufferSize(largeBuffer),
		opt.ReadChannelCapacity(largeChannel), opt.WriteChannelCapacity(largeChannel))
	check(b, err)
	return conn
}

// With destination, content-type, content-length and persistent, a SEND has eight headers.
var sendHeader = stomp.Header{
	{Name: "webhook-id", Value: "evt_01HZX4Y7K9M2N3P4Q5R6S7T8V9"},
	{Name: "event-type", Value: "order.paid"},
	{Name: "correlation-id", Value: "7f3c9a1e"},
	{Name: "tenant", Value: "acme"},
}

// sendOurs and sendTheirs time b.N sends and the DISCONNECT receipt, which shows that all have arrived.
func (t target) sendOurs(callers int, send func(*stomp.Conn, context.Context, stomp.Outgoing) error) func(*testing.B, int) {
	return func(b *testing.B, size int) {
		conn, ctx := t.dialOurs(b), b.Context()
		m := stomp.Outgoing{Destination: t.queue, ContentType: "application/json", Header: sendHeader, Body: payload(size)}
		share(b, callers, func() error { return send(conn, ctx, m) })
		check(b, conn.Disconnect(ctx))
	}
}

func (t target) sendTheirs(callers int, opts ...func(*goframe.Frame) error) func(*testing.B, int) {
	opts = append(opts, gostomp.SendOpt.Header("persistent", "true"))
	for _, f := range sendHeader {
		opts = append(opts, gostomp.SendOpt.Header(f.Name, f.Value))
	}
	return func(b *testing.B, size int) {
		conn, body := t.dialTheirs(b), payload(size)
		share(b, callers, func() error { return conn.Send(t.queue, "application/json", body, opts...) })
		check(b, conn.Disconnect())
	}
}

// share spreads b.N calls over goroutines.
func share(b *testing.B, callers int, call func() error) {
	var started atomic.Int64
	var group sync.WaitGroup
	b.ResetTimer()
	for range callers {
		group.Go(func() {
			for started.Add(1) <= int64(b.N) {
				if err := call(); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
}

func peerTarget(b *testing.B) target { return target{address: startPeer(b), queue: "/queue/orders"} }

func BenchmarkSend(b *testing.B) {
	t := peerTarget(b)
	compare(b, t.sendOurs(1, (*stomp.Conn).SendUnconfirmed), t.sendTheirs(1))
}

func BenchmarkConfirmedSend16(b *testing.B) {
	t := peerTarget(b)
	compare(b, t.sendOurs(16, (*stomp.Conn).Send), t.sendTheirs(16, gostomp.SendOpt.Receipt))
}

// Both use auto: with ACKs, go-stomp stalls against a peer this fast.
func BenchmarkReceive(b *testing.B) {
	t := peerTarget(b)
	compare(b, func(b *testing.B, size int) {
		conn, ctx := t.dialOurs(b), b.Context()
		defer conn.Close()
		b.ResetTimer()
		sub, err := conn.Subscribe(ctx, t.queue, stomp.SubscribeOptions{Ack: stomp.AckAuto, Header: stomp.Header{
			{Name: "count", Value: strconv.Itoa(b.N)}, {Name: "size", Value: strconv.Itoa(size)},
		}})
		check(b, err)
		for range b.N {
			_, err := sub.Receive(ctx)
			check(b, err)
		}
	}, func(b *testing.B, size int) {
		conn, header := t.dialTheirs(b), gostomp.SubscribeOpt.Header
		defer func() { check(b, conn.Disconnect()) }()
		b.ResetTimer()
		sub, err := conn.Subscribe(t.queue, gostomp.AckAuto, header("count", strconv.Itoa(b.N)), header("size", strconv.Itoa(size)))
		check(b, err)
		for range b.N {
			_, err := sub.Read()
			check(b, err)
		}
	})
}
