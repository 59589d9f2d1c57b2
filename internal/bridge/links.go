package bridge

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/model"
)

const (
	tradeEvery   = time.Second
	tradeTimeout = 5 * time.Second
)

// Peers are the other nodes.
type Peers interface {
	// TradeLinks tells them of this node's links, and gives each one's.
	TradeLinks(ctx context.Context, own model.Links) ([]model.Links, error)
}

// Links knows how every link is doing, whichever node holds it, and tells the catalog's views.
type Links struct {
	catalog *catalog.Catalog
	log     *slog.Logger
	stop    context.CancelFunc
	trader  sync.WaitGroup

	mu     sync.Mutex
	own    map[model.ID]*link
	others []model.Links
}

// NewLinks makes a Links. Peers is nil when no other process uses the database.
func NewLinks(c *catalog.Catalog, peers Peers, log *slog.Logger) *Links {
	ctx, stop := context.WithCancel(context.Background())
	l := &Links{catalog: c, log: log, stop: stop, own: map[model.ID]*link{}}
	c.ShowLinks(l.of)
	if peers != nil {
		l.trader.Go(func() {
			for sleep(ctx, tradeEvery) {
				if c.HasBrokers() {
					l.trade(ctx, peers)
				}
			}
		})
	}
	return l
}

// Close stops the exchange with other nodes.
func (l *Links) Close() {
	l.stop()
	l.trader.Wait()
}

// of prefers trouble, since each node that delivers to an endpoint has a link of its own.
func (l *Links) of(id model.ID) (shown model.Link) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if own := l.own[id]; own != nil {
		shown = own.Link
	}
	for _, links := range l.others {
		if other := links[id]; shown.State == "" || other.State.Troubled() && !shown.State.Troubled() {
			shown = other
		}
	}
	return shown
}

// Count gives how many of this node's links are in a state, for catalog.RecordSource or catalog.RecordEndpoint.
func (l *Links) Count(kind string, state model.LinkState) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, k := range l.own {
		if k.kind == kind && k.State == state {
			n++
		}
	}
	return n
}

func (l *Links) trade(ctx context.Context, peers Peers) {
	own := model.Links{}
	l.mu.Lock()
	for id, k := range l.own {
		own[id] = k.Link
	}
	l.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, tradeTimeout)
	defer cancel()
	others, _ := peers.TradeLinks(ctx, own) // Without the database nothing is known of them, and the heartbeat logs why.
	l.mu.Lock()
	defer l.mu.Unlock()
	l.others = others
}

// link is a link that this node holds. A newer one of the same source or endpoint silences it.
type link struct {
	links      *Links
	kind       string
	id         model.ID
	log        *slog.Logger
	model.Link // the mutex of links guards it
}

func (l *Links) open(kind, tenant, name string, id model.ID) *link {
	k := &link{links: l, kind: kind, id: id, log: l.log.With("tenant", tenant, kind, name)}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.own[id] = k
	return k
}

func (k *link) close() {
	k.links.mu.Lock()
	defer k.links.mu.Unlock()
	if k.links.own[k.id] == k {
		delete(k.links.own, k.id)
	}
}

// report notes a state, with err as the reason for any trouble. It logs changes only.
func (k *link) report(state model.LinkState, err error) {
	now := model.Link{State: state, Since: time.Now().UTC().Truncate(time.Millisecond)}
	if err != nil {
		if now.Cause, now.Detail = dispatch.Explain(err); now.Cause == dispatch.CauseTimeout {
			now.Detail = "the broker did not answer in time"
		}
		now.Detail = k.links.catalog.Settings().Redactor.Excerpt("text/plain", []byte(now.Detail))
	}
	k.links.mu.Lock()
	before, current := k.Link, k.links.own[k.id] == k
	if before.State == state {
		now.Since = before.Since
	}
	k.Link = now
	k.links.mu.Unlock()

	switch {
	case !current || before.State == state && before.Cause == now.Cause:
	case state.Troubled():
		k.log.Warn("a broker's link is in trouble", "state", state, "cause", now.Cause, "detail", now.Detail)
	case before.State.Troubled():
		k.log.Info("a broker's link works again")
	}
}
