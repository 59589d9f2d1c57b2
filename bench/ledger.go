package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// idMark stands where each event's id goes, and is as long as one.
	idMark = "IDIDIDIDIDIDIDIDIDIDIDIDIDIDIDID"
	// patience is how long anything may make no progress.
	patience = 30 * time.Second
)

// bodyOfSize makes JSON that does not compress well.
func bodyOfSize(size int) func() []byte {
	return func() []byte {
		body := []byte(`{"id":"` + idMark + `","type":"order.created","pad":"`)
		noise := make([]byte, size/2)
		_, _ = rand.Read(noise) // it never fails
		return append(hex.AppendEncode(body, noise)[:size-2], `"}`...)
	}
}

// pattern is a body with a place for an id.
type pattern struct {
	text []byte
	idAt int
}

func newPattern(text []byte) pattern { return pattern{text, bytes.Index(text, []byte(idMark))} }

// id gives what a body has in the id's place, or nil if the rest of it is not the pattern's.
func (p pattern) id(body []byte) []byte {
	end := p.idAt + len(idMark)
	if len(body) != len(p.text) || !bytes.Equal(body[:p.idAt], p.text[:p.idAt]) || !bytes.Equal(body[end:], p.text[end:]) {
		return nil
	}
	return body[p.idAt:end]
}

// ledger sets what arrives against what was sent.
type ledger struct {
	load
	sent, wanted pattern
	salt         uint64
	began        time.Time
	sentAt       []atomic.Int64 // since began
	complete     chan struct{}

	mu                  sync.Mutex
	arrived             []bool // by event and path
	latencies           []float64
	last                time.Duration
	duplicated, altered int
}

func newLedger(l load) *ledger {
	b := &ledger{
		load: l, sent: newPattern(l.body()), salt: uint64(time.Now().UnixNano()), complete: make(chan struct{}),
		sentAt: make([]atomic.Int64, l.events), arrived: make([]bool, l.events*l.fanOut),
		latencies: make([]float64, 0, l.events*l.fanOut),
	}
	if b.wanted = b.sent; l.arrives != nil {
		b.wanted = newPattern(l.arrives(b.sent.text))
	}
	return b
}

// appendID writes a scrambled half, since real keys do not come in index order, and then the event's number.
func (b *ledger) appendID(to []byte, event int) []byte {
	var id [len(idMark) / 2]byte
	binary.BigEndian.PutUint64(id[:], (b.salt+uint64(event))*0x9e3779b97f4a7c15)
	binary.BigEndian.PutUint64(id[8:], uint64(event))
	return hex.AppendEncode(to, id[:])
}

// event gives the number of the event that a body is, exactly.
func (b *ledger) event(body []byte) (int, bool) {
	var scratch [len(idMark)]byte
	id := b.wanted.id(body)
	if n, err := hex.Decode(scratch[:], id); n == 0 || err != nil {
		return 0, false
	}
	event := binary.BigEndian.Uint64(scratch[8:])
	return int(event), event < uint64(b.events) && bytes.Equal(id, b.appendID(scratch[:0], int(event)))
}

func (b *ledger) record(path int, body []byte) {
	b.clearKey(body)
	event, intact := b.event(body)
	b.mu.Lock()
	defer b.mu.Unlock()
	switch slot := event*b.fanOut + path; {
	case !intact || path >= b.fanOut:
		b.altered++
	case b.arrived[slot]:
		b.duplicated++
	default:
		sentAt := time.Duration(b.sentAt[event].Load())
		b.arrived[slot], b.last = true, time.Since(b.began)
		if b.latencies = append(b.latencies, milliseconds(b.last-sentAt)); len(b.latencies) == len(b.arrived) {
			close(b.complete)
		}
	}
}

// await returns when everything has arrived, or nothing more does.
func (b *ledger) await(ctx context.Context) {
	for before := -1; ; {
		b.mu.Lock()
		count, altered := len(b.latencies), b.altered
		b.mu.Unlock()
		if count == before || altered > 0 {
			return
		}
		before = count
		select {
		case <-b.complete:
			return
		case <-ctx.Done():
			return
		case <-time.After(patience):
		}
	}
}

// awaitCount fails unless so many different deliveries arrive, all intact.
func (b *ledger) awaitCount(ctx context.Context, want int) error {
	for before, progressed := -1, time.Now(); ; time.Sleep(10 * time.Millisecond) {
		b.mu.Lock()
		count, altered := len(b.latencies), b.altered
		b.mu.Unlock()
		switch {
		case altered > 0 || count > want || time.Since(progressed) > patience:
			return fmt.Errorf("%d deliveries were acknowledged; %d arrived intact and %d altered", want, count, altered)
		case count == want || ctx.Err() != nil:
			return ctx.Err()
		case count > before:
			before, progressed = count, time.Now()
		}
	}
}

// result fails unless each delivery came once and intact. The receiver takes answerTime over each.
func (b *ledger) result(answerTime time.Duration) (result, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if missing := len(b.arrived) - len(b.latencies); missing+b.duplicated+b.altered > 0 {
		return nil, fmt.Errorf("of %d deliveries, %d are missing, %d duplicated and %d altered or misrouted",
			len(b.arrived), missing, b.duplicated, b.altered)
	}
	rate := float64(len(b.arrived)) / (b.last + answerTime).Seconds()
	return result{
		deliveryRate: rate, byteRate: rate * float64(len(b.sent.text)) / (1 << 20),
		latencyP50: quantile(b.latencies, .5), latencyP99: quantile(b.latencies, .99),
	}, nil
}
