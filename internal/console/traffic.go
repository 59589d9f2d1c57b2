package console

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/console/chart"
	"github.com/hooklab/hooklab/internal/manage"
)

var windows = []string{"15m", "1h", "6h", "24h", "7d", "30d"}

// traffic is a tenant's or an endpoint's totals and charts over one window.
type traffic struct {
	manage.SLO
	Windows                   []string
	Events, Outcomes, Latency figure
}

// figure is one chart.
type figure struct {
	Title, Kind string
	Shapes      []chart.Shape
	Scale       []string // from the top down
	TimeStyle   string
	Times       []time.Time
	Steps       []step
	Empty       bool
}

// step is one column, with its values for the pointer to find.
type step struct {
	At       time.Time
	X, Width float64
	Values   string
}

// traffic reads the window that was asked for, or the shortest that covers the subject's life, up to a day.
func (r *request) traffic(endpoint string, born time.Time) (traffic, error) {
	window := "24h"
	for _, name := range slices.Backward(windows) {
		if length, err := time.ParseDuration(name); err == nil && time.Since(born) < length {
			window = name
		}
	}
	series, err := r.service.Series(r.ctx, r.Caller, r.Tenant, manage.StatsQuery{Window: cmp.Or(r.Param("window"), window), Endpoint: endpoint})
	if err != nil {
		return traffic{}, err
	}
	counts := func(label, class string, of func(manage.Point) int64) chart.Series {
		return seriesOf(series, label, class, func(p manage.Point) float64 { return float64(of(p)) })
	}
	times := func(label, class string, of func(manage.Percentiles) *float64) chart.Series {
		return seriesOf(series, label, class, func(p manage.Point) float64 { return *cmp.Or(of(p.LatencyMS), new(math.NaN())) })
	}
	return traffic{
		SLO: series.Total, Windows: windows,
		Events: draw("Events", "bars", series,
			counts("Stored", "accent", func(p manage.Point) int64 { return p.Events }),
			counts("Duplicates", "plain", func(p manage.Point) int64 { return p.Duplicates }),
			counts("Refused", "bad", func(p manage.Point) int64 { return p.Refused })),
		Outcomes: draw("Outcomes", "bars", series,
			counts("Delivered", "good", func(p manage.Point) int64 { return p.Delivered }),
			counts("Failed", "warn", func(p manage.Point) int64 { return p.Failed }),
			counts("Dead", "bad", func(p manage.Point) int64 { return p.Dead })),
		Latency: draw("Latency", "lines", series,
			times("p50", "accent", func(p manage.Percentiles) *float64 { return p.P50 }),
			times("p95", "info", func(p manage.Percentiles) *float64 { return p.P95 }),
			times("p99", "plain", func(p manage.Percentiles) *float64 { return p.P99 })),
	}, nil
}

func seriesOf(over manage.Series, label, class string, value func(manage.Point) float64) chart.Series {
	s := chart.Series{Label: label, Class: class}
	for _, p := range over.Points {
		s.Values = append(s.Values, value(p))
	}
	return s
}

func draw(title, kind string, over manage.Series, series ...chart.Series) figure {
	plotter, write, mark := chart.Bars, func(n float64) string { return count(int64(n)) }, compact
	if kind == "lines" {
		plotter, write, mark = chart.Lines, duration, duration
	}
	plot, n := plotter(series...), len(over.Points)
	f := figure{
		Title: title, Kind: kind, Shapes: plot.Shapes, Scale: []string{mark(plot.Top), mark(plot.Top / 2), "0"},
		TimeStyle: "minute", Times: []time.Time{over.Points[0].At, over.Points[n/2].At, over.Points[n-1].At},
		Empty: !slices.ContainsFunc(plot.Shapes, func(s chart.Shape) bool { return s.Path != "" }),
	}
	if f.Times[2].Sub(f.Times[0]) > 48*time.Hour {
		f.TimeStyle = "day"
	}
	for i, p := range over.Points {
		values := make([]string, len(series))
		for j, s := range series {
			if values[j] = noValue; !math.IsNaN(s.Values[i]) {
				values[j] = write(s.Values[i])
			}
		}
		width := chart.Width / float64(n)
		f.Steps = append(f.Steps, step{p.At, math.Round(float64(i) * width), math.Ceil(width), strings.Join(values, "|")})
	}
	return f
}

func compact(n float64) string {
	switch {
	case n >= 1e6:
		return short(n/1e6) + "M"
	case n >= 1e3:
		return short(n/1e3) + "k"
	}
	return short(n)
}
