package main

import (
	"context"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
)

// traffic is what goes through a gateway or the relay in one round, and how it is received.
type traffic struct {
	load load
	// before is sent first, and need not arrive.
	before     *load
	answerTime time.Duration
	https      bool
	// limit is the deliveries a second that the endpoints' settings allow.
	limit float64
	// beside runs while the load is sent.
	beside func(ctx context.Context, address string, book *ledger) error
	// after takes more measurements once everything has arrived.
	after func(ctx context.Context, address string) (result, error)
}

func (t traffic) drive(ctx context.Context, b *bench, start func(*receiver) (*process, error)) (result, error) {
	book := newLedger(t.load.withDefaults(b.n))
	r, err := startReceiver(b, book, t.answerTime, t.https)
	if err != nil {
		return nil, err
	}
	p, err := start(r)
	if err != nil {
		r.close()
		return nil, err
	}
	got, err := t.run(ctx, b, p, book)
	r.close()
	cpu := p.stop()
	if err != nil {
		return nil, p.explain(err)
	}
	// The ledger is read last, so that it has seen any late duplicate.
	arrivals, err := book.result(t.answerTime)
	if err != nil {
		return nil, p.explain(err)
	}
	maps.Copy(got, arrivals)
	got[connections] = float64(r.connections.Load())
	got[cpuEach] = float64(cpu.Microseconds()) / float64(len(book.arrived))
	if t.limit > 0 {
		got[ofLimit] = 100 * got[deliveryRate] / t.limit
	}
	return got, nil
}

func (t traffic) run(ctx context.Context, b *bench, p *process, book *ledger) (result, error) {
	got := result{startTime: milliseconds(p.started)}
	p.noteMemory(got, idleMemory, "VmRSS")
	if t.before != nil {
		if err := send(ctx, p.address, newLedger(t.before.withDefaults(b.n))); err != nil {
			return nil, err
		}
	}
	group, sending := errgroup.WithContext(ctx)
	group.Go(func() error { return send(sending, p.address, book) })
	if t.beside != nil {
		group.Go(func() error { return t.beside(sending, p.address, book) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	book.await(ctx)
	p.noteMemory(got, peakMemory, "VmHWM")
	if t.after == nil {
		return got, ctx.Err()
	}
	more, err := t.after(ctx, p.address)
	maps.Copy(got, more)
	return got, err
}
