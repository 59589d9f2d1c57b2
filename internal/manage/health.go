package manage

import (
	"cmp"
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/signature"
)

// maxHealthPage is the longest page of endpoints' health.
const maxHealthPage = 100

// Backlog is what waits, on all nodes.
type Backlog struct {
	Open             int64     `json:"backlog" doc:"Deliveries that are pending or in flight."`
	OldestAgeSeconds *float64  `json:"oldest_age_seconds" doc:"How long the oldest of them has been queued, or null."`
	DeadLetters      int64     `json:"dead_letters"`
	CountedAt        time.Time `json:"counted_at" doc:"Now, unless there are so many that they are counted in the background."`
}

// EndpointHealth is how an endpoint is doing, whichever node runs it.
type EndpointHealth struct {
	Endpoint string `json:"endpoint"`
	Consumer string `json:"consumer,omitempty"`
	Status   string `json:"status" enum:"healthy,failing,paused" doc:"failing while it has an alert, or its circuit is open."`
	Circuit  string `json:"circuit" enum:"off,closed,open"`
	Backlog
	Alerts []monitor.Notice `json:"alerts"`
	SLO    SLO              `json:"slo" doc:"Over the last 24 hours."`
}

// RefusalRecord is a request that a source refused. Its body is not kept.
type RefusalRecord struct {
	At      time.Time          `json:"at"`
	Status  int                `json:"status"`
	Code    string             `json:"code"`
	Detail  string             `json:"detail"`
	Fix     string             `json:"fix"`
	Size    int64              `json:"size" doc:"Of the body, in bytes."`
	Digest  string             `json:"digest,omitempty" doc:"The body's SHA-256, if it was read."`
	Finding *signature.Finding `json:"finding,omitempty" doc:"Why the signature failed. A body over 1 MiB gets none, nor do some of a flood."`
	Count   int64              `json:"count" doc:"It, and those with its code that followed too closely for records of their own."`
	LastAt  time.Time          `json:"last_at" doc:"When the last of those came."`
}

// Backlog gives a tenant's backlog and dead letters.
func (s *Service) Backlog(ctx context.Context, c Caller, tenant string) (Backlog, error) {
	return run(s, c, tenant, Viewer, func() (Backlog, error) {
		census, err := s.o.Monitor.Census(ctx)
		if err != nil {
			return Backlog{}, err
		}
		return viewBacklog(census, census.Tenants[tenant]), nil
	})
}

func viewBacklog(c *monitor.Census, load monitor.Load) Backlog {
	b := Backlog{Open: load.Backlog.Count, DeadLetters: load.Dead.Count, CountedAt: c.At.UTC().Truncate(time.Millisecond)}
	if b.Open > 0 {
		b.OldestAgeSeconds = new(load.Age().Truncate(time.Millisecond).Seconds())
	}
	return b
}

// EndpointHealth says how an endpoint is doing.
func (s *Service) EndpointHealth(ctx context.Context, c Caller, tenant, name string) (EndpointHealth, error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (EndpointHealth, error) {
		e, err := s.findEndpoint(c, tenant, name)
		if err != nil {
			return EndpointHealth{}, err
		}
		healths, err := s.health(ctx, []*catalog.Endpoint{e})
		if err != nil {
			return EndpointHealth{}, err
		}
		return healths[0], nil
	})
}

// EndpointHealths is EndpointHealth for the page that Endpoints().List gives, of 100 at most.
func (s *Service) EndpointHealths(ctx context.Context, c Caller, tenant string, q ResourceQuery) (List[EndpointHealth], error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (List[EndpointHealth], error) {
		q.Limit = min(q.Limit, maxHealthPage)
		page, err := s.Endpoints().List(c, tenant, q)
		if err != nil {
			return List[EndpointHealth]{}, err
		}
		var endpoints []*catalog.Endpoint
		for _, view := range page.Items {
			if e, err := s.findEndpoint(c, tenant, view.Name); err == nil {
				endpoints = append(endpoints, e)
			}
		}
		healths, err := s.health(ctx, endpoints)
		return List[EndpointHealth]{healths, page.Next}, err
	})
}

func (s *Service) health(ctx context.Context, endpoints []*catalog.Endpoint) ([]EndpointHealth, error) {
	ids := make([]model.ID, len(endpoints))
	for i, e := range endpoints {
		ids[i] = e.ID
	}
	w := lastWindow(defaultWindow)
	census, censusErr := s.o.Monitor.Census(ctx)
	alerts, alertsErr := s.o.Store.AlertsOf(ctx, ids)
	totals, totalsErr := s.o.Monitor.Totals(ctx, ids, w)
	if err := cmp.Or(censusErr, alertsErr, totalsErr); err != nil {
		return nil, err
	}
	healths := make([]EndpointHealth, len(endpoints))
	for i, e := range endpoints {
		h := EndpointHealth{
			Endpoint: e.Name, Consumer: e.Consumer, Status: "healthy", Circuit: "closed", Backlog: viewBacklog(census, census.Endpoints[e.ID]),
			Alerts: []monitor.Notice{}, SLO: SLO{defaultWindow, w.Start, viewTraffic(totals[e.ID])},
		}
		open := s.o.Dispatcher.CircuitOpen(e.ID)
		for _, a := range alerts {
			if open = open || a.Subject == e.ID && a.Kind == monitor.CircuitOpen; a.Subject == e.ID && !a.Silent {
				h.Alerts = append(h.Alerts, monitor.NoticeOf(a))
			}
		}
		if e.Circuit.Failures == 0 {
			h.Circuit = "off"
		} else if open {
			h.Circuit = "open"
		}
		if e.Paused {
			h.Status = "paused"
		} else if h.Circuit == "open" || len(h.Alerts) > 0 {
			h.Status = "failing"
		}
		healths[i] = h
	}
	return healths, nil
}

// Alerts lists a tenant's open alerts.
func (s *Service) Alerts(ctx context.Context, c Caller, tenant string, p Paging) (List[monitor.Notice], error) {
	return run(s, c, tenant, Viewer, func() (List[monitor.Notice], error) {
		span, err := p.span(nil)
		if err != nil {
			return List[monitor.Notice]{}, err
		}
		s.o.Monitor.Recount()
		page, err := s.o.Store.Alerts(ctx, tenant, span)
		return listOf(page.Items, page.Next, monitor.NoticeOf), err
	})
}

// Refusals lists a source's recent refusals, with what the doctor found.
func (s *Service) Refusals(ctx context.Context, c Caller, tenant, source string) (List[RefusalRecord], error) {
	return run(s, c, tenant, Viewer, func() (List[RefusalRecord], error) {
		found := s.o.Catalog.Source(tenant, source)
		if found == nil {
			return List[RefusalRecord]{}, notFound("source", "sources")
		}
		refusals, err := s.o.Monitor.Refusals(ctx, found.ID)
		return listOf(refusals, 0, func(r store.Refusal) RefusalRecord {
			view := RefusalRecord{r.ID.Time().UTC(), r.Status, r.Code, r.Detail, r.Fix, r.Size, r.Digest, nil, r.Count, r.LastAt.UTC().Truncate(time.Millisecond)}
			if r.Finding.Code != "" {
				view.Finding = &r.Finding
			}
			return view
		}), err
	})
}
