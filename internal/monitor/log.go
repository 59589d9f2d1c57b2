package monitor

import (
	"context"
	"log/slog"
	"net/http"
	"slices"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

func (m *Monitor) logs(level slog.Level) bool { return m.log.Enabled(context.Background(), level) }

// logLine leaves out the texts that are empty.
func (m *Monitor) logLine(level slog.Level, message string, attrs ...slog.Attr) {
	m.log.LogAttrs(context.Background(), level, message, slices.DeleteFunc(attrs, func(a slog.Attr) bool {
		return a.Value.Kind() == slog.KindString && a.Value.String() == ""
	})...)
}

func traceAttr(traceparent string) slog.Attr {
	return slog.String("trace_id", model.TraceID(traceparent))
}

func (m *Monitor) logEvent(a *store.Accept) {
	if a.Replay || !m.logs(slog.LevelDebug) {
		return
	}
	e := a.Event
	m.logLine(slog.LevelDebug, "event",
		slog.String("tenant", e.Tenant), slog.String("source", e.Source), slog.String("consumer", e.Consumer), slog.String("state", string(e.State)),
		slog.String("event", e.ID.Text(model.EventPrefix)), slog.Int("deliveries", len(a.Jobs)),
		slog.Int64("size", e.Size), slog.String("digest", model.Digest(a.Bodies[0].Data)), traceAttr(e.Forward.Get("Traceparent")))
}

func (m *Monitor) logRefusal(r intake.Refusal, digest string) {
	if r.Problem.Status >= http.StatusInternalServerError {
		return // the dispatcher logs an outage, once
	}
	m.logLine(slog.LevelWarn, "refused",
		slog.String("tenant", r.Source.Tenant), slog.String("source", r.Source.Name), slog.Int("status", r.Problem.Status), slog.String("code", r.Problem.Code),
		slog.Int64("size", r.Size), slog.String("digest", digest), traceAttr(r.Header.Get("Traceparent")))
}

// logResult logs failed attempts, and at debug level the others too.
func (m *Monitor) logResult(e *catalog.Endpoint, r *store.Result) {
	level := slog.LevelWarn
	if r.State == model.Delivered {
		level = slog.LevelDebug
	}
	if !m.logs(level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("tenant", e.Tenant), slog.String("endpoint", e.Name), slog.String("state", string(r.State)),
		slog.String("delivery", r.Job.ID.String()), slog.String("event", r.Job.Event.ID.Text(model.EventPrefix)),
		slog.Int64("size", r.Job.Size), slog.String("digest", r.Job.Digest), traceAttr(r.Job.Event.Forward.Get("Traceparent")),
	}
	if a := r.Attempt; a != nil {
		attrs = append(attrs, slog.Int("attempt", a.Number), slog.Int("status", a.Status), slog.String("cause", a.Cause),
			slog.Float64("duration_ms", float64(a.Duration.Microseconds())/1e3))
	} else {
		attrs = append(attrs, slog.String("cause", r.Cause))
	}
	m.logLine(level, "delivery", attrs...)
}
