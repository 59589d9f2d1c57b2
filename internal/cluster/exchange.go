package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/postgres"
)

const (
	// pollEvery bounds how late news is when no notification tells of it.
	pollEvery = 200 * time.Millisecond
	// exchangeGap gathers a busy node's signals into few.
	exchangeGap = 10 * time.Millisecond
	// sweepEvery bounds how long work waits whose every signal was lost.
	sweepEvery = time.Minute

	noCursor = math.MaxInt64
)

// signal is a message between nodes.
type signal struct {
	// Due are endpoints with due work, and whether a person has asked for it now.
	Due map[model.ID]bool `json:"due,omitempty"`
}

// outbox is what waits for the next exchange.
type outbox struct {
	signal
	catalog bool // it has changed
	// These are for this node's own dispatcher.
	won   []model.ID
	sweep bool
}

func (o *outbox) due(endpoint model.ID, urgent bool) {
	if o.Due == nil {
		o.Due = map[model.ID]bool{}
	}
	o.Due[endpoint] = o.Due[endpoint] || urgent
}

// Share tells the others that an endpoint has due work. It never waits.
func (n *Node) Share(endpoint model.ID, urgent bool) {
	n.post(func(o *outbox) { o.due(endpoint, urgent && !n.alone) })
}

// post adds to the outbox. A node that seems to be alone keeps that for the next to join, which may be there already.
func (n *Node) post(add func(*outbox)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if add(&n.outbox); !n.alone {
		n.exchangeNow.ring()
	}
}

// exchange is the goroutine that sends this node's signals and acts on the others'.
type exchange struct {
	*Node
	catalog    *catalog.Catalog
	dispatcher Dispatcher
	sweepNow   bell

	nodes           []int64
	cursor, version int64
	sweepAt         time.Time
}

func (e *exchange) run() {
	signals := trouble{job: "signals"}
	for {
		ctx, cancel := context.WithTimeout(e.running, e.Lease)
		err := errors.Join(e.send(ctx), e.receive(ctx))
		cancel()
		gap := exchangeGap
		if e.note(&signals, err); err != nil {
			gap, e.sweepAt = pollEvery, time.Time{}
		}
		if !e.wait(gap, nil) || !e.wait(pollEvery-gap, e.exchangeNow) {
			return
		}
	}
}

func (e *exchange) listen() {
	for !errors.Is(e.roster.Listen(e.running, e.exchangeNow.ring), postgres.ErrPooled) && e.wait(time.Second, nil) {
	}
}

// sweep has a goroutine of its own: it steps over the queue's dead rows, and news must not wait for that.
func (e *exchange) sweep() {
	sweeps := trouble{job: "sweep"}
	for {
		select {
		case <-e.running.Done():
			return
		case <-e.sweepNow:
		}
		ctx, cancel := context.WithTimeout(e.running, sweepEvery)
		err := e.dispatcher.Sweep(ctx)
		cancel()
		if e.note(&sweeps, err); err != nil && e.wait(pollEvery, nil) {
			e.sweepNow.ring()
		}
	}
}

func (e *exchange) send(ctx context.Context) error {
	e.mu.Lock()
	out := e.outbox
	if e.alone || len(out.Due) == 0 && !out.catalog {
		e.mu.Unlock()
		return nil
	}
	e.outbox.signal, e.outbox.catalog = signal{}, false
	e.mu.Unlock()

	body, err := json.Marshal(out.signal)
	if err == nil {
		err = e.roster.Signal(ctx, e.self(), string(body))
	}
	if err != nil {
		for endpoint, urgent := range out.Due {
			e.Share(endpoint, urgent)
		}
	}
	return err
}

func (e *exchange) receive(ctx context.Context) error {
	self := e.self()
	news, err := e.roster.News(ctx, self, e.cursor)
	if err != nil {
		return err
	}
	if news.Expired {
		if err := e.roster.Remove(ctx, 0); err != nil {
			return err
		}
		e.exchangeNow.ring()
	}
	e.mu.Lock()
	e.alone = slices.Equal(news.Nodes, []int64{self})
	won, sweep := e.outbox.won, e.outbox.sweep
	e.outbox.won, e.outbox.sweep = nil, false
	e.mu.Unlock()

	missed := news.Latest < e.cursor || news.Latest-e.cursor > postgres.SignalsKept
	if sweep || missed || !slices.Equal(news.Nodes, e.nodes) {
		e.sweepAt = time.Time{}
	}
	e.nodes, e.cursor = news.Nodes, news.Latest

	// The catalog comes first, since the work may be for a new endpoint.
	if news.Catalog != e.version {
		if err = e.catalog.Sync(ctx); err == nil {
			e.version = news.Catalog
		}
	}
	for _, id := range won {
		if e.catalog.EndpointByID(id) != nil {
			e.dispatcher.Hear(id, false)
		}
	}
	for _, body := range news.Signals {
		var s signal
		err = errors.Join(err, json.Unmarshal([]byte(body), &s))
		for endpoint, urgent := range s.Due {
			e.dispatcher.Hear(endpoint, urgent)
		}
	}
	if now := time.Now(); now.After(e.sweepAt) {
		e.sweepAt = now.Add(sweepEvery)
		e.askAgain()
		e.sweepNow.ring()
	}
	return err
}
