package metrics

import (
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/store"
)

// askTime bounds each question to the database, so that a scrape ends within Prometheus's 10 s even while that hangs.
const askTime = 2 * time.Second

// Links are this node's connections to brokers. The bridge has them.
type Links interface {
	Count(kind string, state model.LinkState) int
}

// Scraper answers scrapes. What it cannot learn from the database it leaves out, and never gives as 0.
type Scraper struct {
	Counters *Counters
	Monitor  *monitor.Monitor
	Store    *store.Store
	Links    Links
	Version  string
	// Ready is the check behind /readyz.
	Ready func(context.Context) error
}

// Scrape gives every series, in the format of ContentType.
func (s *Scraper) Scrape(ctx context.Context) []byte {
	p := new(page)
	for _, write := range []func(context.Context, *page){s.readiness, s.backlog, s.alerts} {
		ctx, cancel := context.WithTimeout(ctx, askTime)
		write(ctx, p)
		cancel()
	}
	s.Counters.write(p)
	s.links(p)
	writeProcess(p, s.Version)
	return p.text
}

func (s *Scraper) readiness(ctx context.Context, p *page) {
	var ready float64
	if s.Ready(ctx) == nil {
		ready = 1
	}
	p.gauge("hooklab_ready", "1 while /readyz answers 200.").sample(ready)
}

func (s *Scraper) backlog(ctx context.Context, p *page) {
	census, err := s.Monitor.Census(ctx)
	if err != nil {
		return
	}
	load := census.Total
	p.gauge("hooklab_backlog_deliveries", "Deliveries that are pending or in flight, on all nodes.").sample(float64(load.Backlog.Count))
	p.gauge("hooklab_backlog_oldest_age_seconds", "How long the oldest of them has been queued, or 0.").sample(load.Age().Truncate(time.Millisecond).Seconds())
	p.gauge("hooklab_dead_letters", "Dead letters, on all nodes.").sample(float64(load.Dead.Count))
	p.gauge("hooklab_backlog_counted_timestamp_seconds", "When the backlog and the dead letters were last counted.").sample(float64(census.At.Unix()))
}

func (s *Scraper) alerts(ctx context.Context, p *page) {
	counts, err := s.Store.CountAlerts(ctx)
	if err != nil {
		return
	}
	open := map[string]int64{monitor.DeadLetters: 0, monitor.CircuitOpen: 0, monitor.BacklogOld: 0, monitor.Refusing: 0}
	var circuits int64
	for _, c := range counts {
		if c.Kind == monitor.CircuitOpen {
			circuits += c.Count
		}
		if !c.Silent {
			open[c.Kind] += c.Count
		}
	}
	p.gauge("hooklab_circuits_open", "Endpoints whose circuit is open, on all nodes.").sample(float64(circuits))
	p.gauge("hooklab_alerts_open", "Open alerts of all tenants, by kind.").by("kind", open)
}

func (s *Scraper) links(p *page) {
	p.gauge("hooklab_broker_links", "This node's links to brokers, by the kind of resource and state.")
	for _, kind := range []string{catalog.RecordSource, catalog.RecordEndpoint} {
		for _, state := range []model.LinkState{model.LinkConnected, model.LinkConnecting, model.LinkWaiting, model.LinkDown, model.LinkStopped} {
			p.sample(float64(s.Links.Count(kind, state)), "kind", kind, "state", string(state))
		}
	}
}
