package server

import (
	"log/slog"

	"github.com/hooklab/hooklab/internal/redact"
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
