package manage

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/tally"
)

const (
	day           = 24 * time.Hour
	defaultWindow = "24h"
)

var windows = map[string]struct{ length, step time.Duration }{
	"15m": {15 * time.Minute, time.Minute}, "1h": {time.Hour, time.Minute}, "6h": {6 * time.Hour, 5 * time.Minute},
	"24h": {day, time.Hour}, "7d": {7 * day, 3 * time.Hour}, "30d": {30 * day, 12 * time.Hour},
}

// StatsQuery selects whose traffic, and over what time.
type StatsQuery struct {
	Window   string `query:"window" enum:"15m,1h,6h,24h,7d,30d" doc:"The default is 24h. Its last step is the one under way."`
	Endpoint string `query:"endpoint" doc:"One endpoint's, in place of the whole tenant's."`
}

// Percentiles are in milliseconds, within 5%, and null without samples.
type Percentiles struct {
	P50 *float64 `json:"p50"`
	P95 *float64 `json:"p95"`
	P99 *float64 `json:"p99"`
}

// Traffic is what happened in some span of time.
type Traffic struct {
	tally.Counts
	SuccessRate        *float64    `json:"success_rate" doc:"Of the deliveries that ended, the share delivered rather than dead: 0 to 1, or null."`
	AttemptSuccessRate *float64    `json:"attempt_success_rate" doc:"Of the attempts, the share that succeeded: 0 to 1, or null."`
	LatencyMS          Percentiles `json:"latency_ms" doc:"From an event's arrival, or replay, to its delivery, retries included."`
	AttemptMS          Percentiles `json:"attempt_ms" doc:"How long each attempt took."`
}

// SLO is the traffic of a whole window.
type SLO struct {
	Window string    `json:"window"`
	Since  time.Time `json:"since"`
	Traffic
}

// Point is the traffic of the step that starts at a time.
type Point struct {
	At time.Time `json:"at"`
	Traffic
}

// Series is traffic over time.
type Series struct {
	StepSeconds int     `json:"step_seconds"`
	Points      []Point `json:"points" doc:"One for each step, oldest first."`
	Total       SLO     `json:"total"`
}

// Series gives a tenant's or an endpoint's events, outcomes and latency over time. A consumer must name an endpoint.
func (s *Service) Series(ctx context.Context, c Caller, tenant string, q StatsQuery) (Series, error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (Series, error) {
		q.Window = cmp.Or(q.Window, defaultWindow)
		if err := oneOf("window", q.Window, "15m", "1h", "6h", "24h", "7d", "30d"); err != nil {
			return Series{}, err
		}
		subject, err := s.statsSubject(c, tenant, q.Endpoint)
		if err != nil {
			return Series{}, err
		}
		w := lastWindow(q.Window)
		steps, err := s.o.Monitor.Series(ctx, subject, w)
		series := Series{StepSeconds: int(w.Step.Seconds()), Points: make([]Point, len(steps))}
		var total tally.Tally
		for i := range steps {
			series.Points[i] = Point{w.Start.Add(time.Duration(i) * w.Step), viewTraffic(&steps[i])}
			total.Add(&steps[i])
		}
		series.Total = SLO{q.Window, w.Start, viewTraffic(&total)}
		return series, err
	})
}

// SLO gives a tenant's or an endpoint's success rate and percentiles.
func (s *Service) SLO(ctx context.Context, c Caller, tenant string, q StatsQuery) (SLO, error) {
	series, err := s.Series(ctx, c, tenant, q)
	return series.Total, err
}

func (s *Service) statsSubject(c Caller, tenant, endpoint string) (model.ID, error) {
	if endpoint == "" {
		return s.o.Catalog.Tenant(tenant).ID, s.Authorize(c, tenant, Viewer)
	}
	e, err := s.findEndpoint(c, tenant, endpoint)
	if err != nil {
		return 0, err
	}
	return e.ID, nil
}

func lastWindow(name string) monitor.Window {
	return monitor.Last(windows[name].length, windows[name].step, time.Now())
}

func viewTraffic(t *tally.Tally) Traffic {
	return Traffic{t.Counts, share(t.Delivered, t.Dead), share(t.Delivered, t.Failed), percentiles(t.Latency), percentiles(t.Attempts)}
}

func share(good, bad int64) *float64 {
	if good+bad == 0 {
		return nil
	}
	return new(float64(good) / float64(good+bad))
}

func percentiles(h tally.Histogram) Percentiles {
	at := func(q float64) *float64 {
		if d, ok := h.Quantile(q); ok {
			return new(math.Round(float64(d)/1e3) / 1e3)
		}
		return nil
	}
	return Percentiles{at(0.5), at(0.95), at(0.99)}
}
