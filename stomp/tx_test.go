package stomp_test

import (
	"context"
	"testing"
	"time"

	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

// go-stomp/stomp#57
func TestTransactionFinishesOnItsReceipt(t *testing.T) {
	for _, ending := range []frame.Command{frame.Commit, frame.Abort} {
		inEachVersion(t, func(p *peer) {
			sub, m := p.first()
			tx, named := p.begin()
			p.must(tx.Send(p.ctx, hello))
			p.expect(frame.Send, named, "receipt:")
			p.must(tx.Ack(p.ctx, m))
			p.confirm(p.expectAck(frame.Ack, 1, named))
			p.fails(m.Ack(p.ctx), stomp.ErrStaged)
			p.fails(sub.Unsubscribe(p.ctx), stomp.ErrStaged)

			finish, thenAck := tx.Commit, stomp.ErrSettled
			if ending == frame.Abort {
				finish, thenAck = tx.Abort, nil
			}
			finished, f := p.async(finish), p.expect(ending, named)
			p.stillWaits(finished)
			p.confirm(f)
			p.must(<-finished)
			p.fails(m.Ack(p.ctx), thenAck)
			p.fails(tx.Send(p.ctx, hello), stomp.ErrTxDone)
			p.fails(tx.Commit(p.ctx), stomp.ErrTxDone)
			p.fails(tx.Abort(p.ctx), stomp.ErrTxDone)
		})
	}
}

func TestCommitOnALostLink(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		tx, _ := p.begin()
		committed, _ := p.async(tx.Commit), p.expect(frame.Commit)
		p.link.Close()
		p.fails(<-committed, stomp.ErrOutcomeUnknown, stomp.ErrConnectionLost)
	})
}

func TestCommitDoesNotOvertakeAnError(t *testing.T) {
	for _, command := range []frame.Command{frame.Nack, frame.Send} {
		scripted(t, stomp.Options{}, "version:1.2 server:ActiveMQ/5.17.2", func(p *peer) {
			_, m := p.first()
			tx, _ := p.begin()
			if command == frame.Nack {
				p.must(tx.Nack(p.ctx, m))
			} else {
				p.must(tx.Send(p.ctx, hello))
			}
			committed, _ := p.async(tx.Commit), p.expect(command)
			p.stillWaits(committed)
			p.write("ERROR message:refused")
			p.fails(<-committed, stomp.ErrNotSent, p.conn.Err())
			p.expectEnd()
		})
	}
}

func TestUnsentCommitCanBeAborted(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		_, m := p.first()
		tx, named := p.begin()
		p.must(tx.Ack(p.ctx, m))
		p.expect(frame.Ack)
		ctx, cancel := context.WithTimeout(p.ctx, time.Second)
		defer cancel()
		p.fails(tx.Commit(ctx), stomp.ErrNotSent, context.DeadlineExceeded)
		aborted := p.async(tx.Abort)
		p.confirm(p.expect(frame.Abort, named))
		p.must(<-aborted)
	})
}
