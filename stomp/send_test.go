package stomp_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

// stomp-js/stompjs#446
func TestSendWaitsForItsReceipt(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sent := p.send(p.ctx)
		f := p.expect(frame.Send, "destination:/q", "persistent:true", "content-length:5")
		p.stillWaits(sent)
		p.confirm(f)
		p.must(<-sent)
		p.must(p.conn.SendUnconfirmed(p.ctx, hello))
		p.expect(frame.Send, "receipt:")
	})
}

func TestManyReceiptsOutstanding(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		var results []<-chan error
		var frames []frame.Frame
		for range 100 {
			results, frames = append(results, p.send(p.ctx)), append(frames, p.expect(frame.Send))
		}
		for i, f := range slices.Backward(frames) {
			p.stillWaits(results[i])
			p.confirm(f)
			p.must(<-results[i])
		}
	})
}

func TestCancellingOneWaitDisturbsNoOther(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		ctx, cancel := context.WithCancel(p.ctx)
		impatient, first := p.send(ctx), p.expect(frame.Send)
		patient, second := p.send(p.ctx), p.expect(frame.Send)
		cancel()
		p.fails(<-impatient, stomp.ErrOutcomeUnknown, context.Canceled)
		p.fails(<-p.send(ctx), stomp.ErrNotSent, context.Canceled)
		p.confirm(first)
		p.stillWaits(patient)
		p.confirm(second)
		p.must(<-patient)
		p.roundTrip()
	})
}

// jasonrbriggs/stomp.py#310, go-stomp/stomp#54, stomp-js/stompjs#161
func TestLostLinkEndsEverything(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub, m := p.first()
		written := p.send(p.ctx)
		synctest.Wait() // The peer does not read, so the writer is stuck in that frame and the next stays queued.
		queued := p.send(p.ctx)
		p.stillWaits(queued)
		p.must(p.conn.Err())
		p.link.Close()
		<-p.conn.Done()
		p.fails(<-written, stomp.ErrOutcomeUnknown, stomp.ErrConnectionLost)
		p.fails(<-queued, stomp.ErrNotSent, stomp.ErrConnectionLost)
		p.fails(m.Ack(p.ctx), stomp.ErrNotSent, stomp.ErrConnectionLost)
		p.receiveFails(sub, stomp.ErrConnectionLost)
		_, err := p.conn.Subscribe(p.ctx, "/q", stomp.SubscribeOptions{})
		p.fails(err, stomp.ErrNotSent, p.conn.Err())
	})
}

func TestErrorFrameNamesOneSend(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		refused, f := p.send(p.ctx), p.expect(frame.Send)
		bystander, _ := p.send(p.ctx), p.expect(frame.Send)
		p.write("ERROR message:denied receipt-id:" + f.Header.Get("receipt"))
		err := <-refused
		refusal, ok := errors.AsType[*stomp.BrokerError](err)
		if !ok || refusal.Message() != "denied" || errors.Is(err, stomp.ErrOutcomeUnknown) {
			p.Fatal(err)
		}
		p.fails(<-bystander, stomp.ErrOutcomeUnknown, refusal)
		p.expectEnd()
	})
}

func TestSendsWaitForAStalledLink(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		_, m := p.first()
		ctx, cancel := context.WithTimeout(p.ctx, time.Minute)
		defer cancel()
		var err error
		for queued := 0; err == nil; queued++ {
			if err = p.conn.SendUnconfirmed(ctx, stomp.Outgoing{Destination: "/q", Body: make([]byte, 1024)}); queued > 1024 {
				p.Fatal("over 1 MiB is queued")
			}
		}
		p.fails(err, stomp.ErrNotSent, context.DeadlineExceeded)
		p.must(m.Ack(p.ctx))
	})
}

// go-stomp/stomp#9
func TestOmitLength(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		p.fails(p.conn.Send(p.ctx, stomp.Outgoing{Destination: "/q", Body: []byte{0}, OmitLength: true}), stomp.ErrNotSent, stomp.ErrUnencodable)
		p.must(p.conn.SendUnconfirmed(p.ctx, stomp.Outgoing{Destination: "/q", Body: []byte("text"), OmitLength: true}))
		p.expect(frame.Send, "content-length:")
	})
}

func TestMaxBody(t *testing.T) {
	scripted(t, stomp.Options{Limits: stomp.Limits{MaxBody: 4}}, "version:1.2", func(p *peer) {
		p.fails(p.conn.Send(p.ctx, hello), stomp.ErrNotSent, stomp.ErrBodyTooLarge)
		sub, _ := p.first()
		p.writeRaw("MESSAGE\nsubscription:s\ncontent-length:5\n\n")
		p.receiveFails(sub, stomp.ErrBodyTooLarge)
		p.fails(p.conn.Err(), stomp.ErrBodyTooLarge)
	})
}
