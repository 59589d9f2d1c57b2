package server

import (
	"context"

	"github.com/hooklab/hooklab/internal/monitor"
)

// makeMonitor comes before the dispatcher, so that the monitor stops after it and saves its last results.
func (s *Server) makeMonitor(context.Context) error {
	s.Monitor = monitor.New(s.Store, s.Catalog, s.Log)
	s.onStop(func(context.Context) error {
		if err := s.Monitor.Close(); err != nil {
			s.Log.Warn("the last statistics were not saved", "error", err)
		}
		return nil
	})
	return nil
}

func (s *Server) startMonitor(context.Context) error {
	s.Monitor.Start(s.Intake, s.Dispatcher)
	s.onStop(func(context.Context) error {
		s.Monitor.Stop()
		return nil
	})
	return nil
}
