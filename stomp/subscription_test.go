package stomp_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

// go-stomp panics on SUBSCRIBE's receipt.
func TestSubscribeDefaults(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		want := []string{"ack:client-individual", "prefetch-count:128", "activemq.prefetchSize:128"}
		if p.version == stomp.V10 {
			want = []string{"ack:client", "prefetch-count:1", "activemq.prefetchSize:1"}
		}
		p.subscribe(stomp.SubscribeOptions{}, want...)
		p.subscribe(stomp.SubscribeOptions{Ack: stomp.AckClient, Prefetch: 7}, "prefetch-count:7")
		_, err := p.conn.Subscribe(p.ctx, "/q", stomp.SubscribeOptions{Unconfirmed: true})
		p.must(err)
		p.expect(frame.Subscribe, "receipt:")
	})
}

func TestAckAndNack(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub, m := p.first()
		acked := p.async(m.AckConfirmed)
		f := p.expectAck(frame.Ack, 1)
		p.stillWaits(acked)
		p.confirm(f)
		p.must(<-acked)
		p.fails(m.Ack(p.ctx), stomp.ErrSettled)

		p.deliver("s", 2, 2)
		if err := p.receive(sub, 2).Nack(p.ctx, stomp.Field{Name: "requeue", Value: "false"}); p.version == stomp.V10 {
			p.fails(err, stomp.ErrUnsupported)
		} else {
			p.expectAck(frame.Nack, 2, "requeue:false")
		}
	})
}

// stomp-js/stompjs#398, stomp-js/stomp-websocket#16
func TestMessageWithEscapesAndNoAckHeader(t *testing.T) {
	scripted(t, stomp.Options{}, "version:1.2", func(p *peer) {
		sub := p.subscribe(stomp.SubscribeOptions{ID: "a:b"})
		p.writeRaw("MESSAGE\nsubscription:a\\cb\nmessage-id:m1\n\n1\x00")
		p.fails(p.receive(sub, 1).Ack(p.ctx), stomp.ErrNotSent, stomp.ErrProtocol)
		p.roundTrip()
	})
}

func TestCancelledReceiveLosesNothing(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub, _ := p.first()
		ctx, cancel := context.WithTimeout(p.ctx, time.Second)
		defer cancel()
		for _, err := range sub.Messages(ctx) {
			p.fails(err, context.DeadlineExceeded)
		}
		p.deliver("s", 2, 2)
		p.receive(sub, 2)
	})
}

func TestCancelledSubscribeUnsubscribes(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		ctx, cancel := context.WithTimeout(p.ctx, time.Second)
		defer cancel()
		_, err := p.conn.Subscribe(ctx, "/q", stomp.SubscribeOptions{ID: "s"})
		p.fails(err, context.DeadlineExceeded)
		p.confirm(p.expect(frame.Subscribe))
		p.expect(frame.Unsubscribe, "id:s")
		p.deliver("s", 1, 1)
		p.roundTrip()
	})
}

// In go-stomp it blocks other calls' receipts.
func TestUnreadSubscriptionBlocksNothing(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		unread := p.subscribe(stomp.SubscribeOptions{ID: "unread", Ack: stomp.AckAuto}, "prefetch-count:")
		p.deliver("unread", 1, 2000)
		p.roundTrip()
		p.first()
		p.fails(p.receive(unread, 1).Ack(p.ctx), stomp.ErrAutoAck)
	})
}

// go-stomp stalls against a peer that writes all before it reads.
func TestReceiveAndAckAgainstAFastPeer(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		const count = 3000
		sub := p.subscribe(stomp.SubscribeOptions{ID: "s"})
		consumed := later(func() error {
			for range count {
				m, err := sub.Receive(p.ctx)
				if err != nil {
					return err
				}
				if err := m.Ack(p.ctx); err != nil {
					return err
				}
			}
			return nil
		})
		p.deliver("s", 1, count)
		p.must(<-consumed)
		for n := 1; n <= count; n++ {
			p.expectAck(frame.Ack, n)
		}
	})
}

// go-stomp/stomp#109, gmallard/stompngo#25
func TestUnsubscribeWithMessagesUnread(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub, m := p.first()
		p.deliver("s", 2, 100)
		left, f := p.unsubscribe(p.ctx, sub), p.expect(frame.Unsubscribe, "id:s")
		p.deliver("s", 101, 110)
		p.stillWaits(left)
		p.fails(m.Ack(p.ctx), stomp.ErrNotSent, stomp.ErrUnsubscribed)
		p.confirm(f)
		p.must(<-left)
		p.deliver("s", 111, 120)
		p.receiveFails(sub, stomp.ErrUnsubscribed)
		p.fails(m.Nack(p.ctx), stomp.ErrUnsubscribed)
		p.fails(sub.Unsubscribe(p.ctx), stomp.ErrUnsubscribed)
		p.roundTrip()
		p.first()
	})
}

func TestAutoKeepsWhatCameBeforeTheBarrier(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub := p.subscribe(stomp.SubscribeOptions{ID: "s", Ack: stomp.AckAuto})
		left, f := p.unsubscribe(p.ctx, sub), p.expect(frame.Unsubscribe)
		p.deliver("s", 1, 1)
		p.confirm(f)
		p.deliver("s", 2, 2)
		p.must(<-left)
		p.receive(sub, 1)
		p.receiveFails(sub, stomp.ErrUnsubscribed)
	})
}

// go-stomp/stomp#133
func TestUnsubscribeWithoutAReceipt(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub, _ := p.first()
		ctx, cancel := context.WithTimeout(p.ctx, time.Second)
		defer cancel()
		left, _ := p.unsubscribe(ctx, sub), p.expect(frame.Unsubscribe)
		p.fails(<-left, stomp.ErrOutcomeUnknown, context.DeadlineExceeded)
		p.receiveFails(sub, stomp.ErrUnsubscribed)
		p.roundTrip()
	})
}

// go-stomp/stomp#19
func TestUnsubscribeUnderLoad(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub := p.subscribe(stomp.SubscribeOptions{ID: "s"})
		var workers sync.WaitGroup
		results := make([]error, 8)
		for i := range results {
			workers.Go(func() {
				for m, err := range sub.Messages(p.ctx) {
					if results[i] = err; err == nil {
						_ = m.Ack(p.ctx) // It races with the others and with Unsubscribe, and may lose.
					}
				}
			})
		}
		p.deliver("s", 1, 300)
		left := p.unsubscribe(p.ctx, sub)
		p.deliver("s", 301, 600)
		f, err := p.next()
		for ; f.Command == frame.Ack; f, err = p.next() {
		}
		p.must(err)
		p.confirm(f)
		p.must(<-left)
		workers.Wait()
		for _, err := range results {
			p.fails(err, stomp.ErrUnsubscribed)
		}
		p.roundTrip()
	})
}

func TestOverflowEndsOnlyThatSubscription(t *testing.T) {
	for _, opts := range []stomp.SubscribeOptions{{Buffer: 2}, {Prefetch: 2, BufferBytes: 1}} {
		inEachVersion(t, func(p *peer) {
			opts.ID, opts.Ack = "full", stomp.AckAuto
			sub := p.subscribe(opts)
			p.deliver("full", 1, 5)
			p.expect(frame.Unsubscribe, "id:full")
			p.first()
			p.receive(sub, 1)
			p.receive(sub, 2)
			p.receiveFails(sub, stomp.ErrOverflow)
		})
	}
}

func TestSubscriptionDrain(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub, m := p.first()
		p.deliver("s", 2, 2)
		drained := p.async(sub.Drain)
		synctest.Wait()
		p.receiveFails(sub, stomp.ErrUnsubscribed)
		p.must(m.Ack(p.ctx))
		p.expectAck(frame.Ack, 1)
		p.confirm(p.expect(frame.Unsubscribe))
		p.must(<-drained)
	})
}

func TestBackpressureHoldsTheBrokerBackForAsLongAsItTakes(t *testing.T) {
	scripted(t, stomp.Options{}, "version:1.2 heart-beat:1000,0", func(p *peer) {
		sub := p.subscribe(stomp.SubscribeOptions{ID: "s", BufferBytes: 100, Backpressure: true})
		flooded := later(func() error { p.deliver("s", 1, 50); return nil })
		time.Sleep(time.Hour) // on the fake clock, and far more than the broker may be silent
		p.stillWaits(flooded)
		for n := 1; n <= 50; n++ {
			p.receive(sub, n)
		}
		p.must(<-flooded)

		flooded = later(func() error { p.deliver("s", 1, 50); return nil })
		p.stillWaits(flooded)
		closed := p.async(p.conn.Disconnect)
		p.must(<-flooded)
		p.confirm(p.expect(frame.Disconnect))
		p.must(<-closed)
	})
}

func TestSkipLargeKeepsTheConnection(t *testing.T) {
	scripted(t, stomp.Options{Limits: stomp.Limits{MaxBody: 1, SkipLarge: true}}, "version:1.2", func(p *peer) {
		sub := p.subscribe(stomp.SubscribeOptions{ID: "s"})
		p.deliver("s", 10, 10)
		p.deliver("s", 2, 2)
		m, err := sub.Receive(p.ctx)
		if err != nil || !m.TooLarge || m.Body != nil || p.receive(sub, 2).TooLarge {
			p.Fatalf("received %+v, %v", m, err)
		}
		p.must(m.Nack(p.ctx))
		p.expectAck(frame.Nack, 10)
	})
}
