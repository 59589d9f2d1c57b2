package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/internal/store"
)

func (s *Server) newLogger() *slog.Logger {
	builtIn := redact.New(nil)
	return slog.New(slog.NewJSONHandler(s.options.Log, &slog.HandlerOptions{
		Level: s.options.Level,
		ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
			if c := s.settings.Load(); c != nil {
				return c.Settings().Redactor.ReplaceAttr(groups, a)
			}
			return builtIn.ReplaceAttr(groups, a)
		},
	}))
}

// deliveryLog logs failed attempts, and at debug level the others too.
type deliveryLog struct{ log *slog.Logger }

func (deliveryLog) Committed(time.Duration) {}

func (l deliveryLog) CircuitChanged(e *catalog.Endpoint, open bool) {
	l.log.Warn("circuit changed", "tenant", e.Tenant, "endpoint", e.Name, "open", open)
}

func (l deliveryLog) Settled(e *catalog.Endpoint, r *store.Result) {
	level := slog.LevelWarn
	if r.State == model.Delivered {
		level = slog.LevelDebug
	}
	if !l.log.Enabled(context.Background(), level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("tenant", e.Tenant), slog.String("endpoint", e.Name), slog.String("state", string(r.State)),
		slog.String("delivery", r.Job.ID.String()), slog.String("event", r.Job.Event.ID.Text(model.EventPrefix)),
	}
	if a := r.Attempt; a != nil {
		attrs = append(attrs, slog.Int("attempt", a.Number), slog.Int("status", a.Status), slog.String("cause", a.Cause))
	}
	l.log.LogAttrs(context.Background(), level, "delivery", attrs...)
}
