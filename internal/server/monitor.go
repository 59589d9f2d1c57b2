package server

import (
	"context"
	"strings"

	"github.com/hooklab/hooklab/internal/api"
	"github.com/hooklab/hooklab/internal/metrics"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/secret"
)

// MetricsTokenVariable holds a token that opens /metrics and nothing else.
const MetricsTokenVariable = "HOOKLAB_METRICS_TOKEN"

// makeMonitor comes before the dispatcher, so that the monitor stops after it and saves its last results.
func (s *Server) makeMonitor(context.Context) error {
	s.Monitor, s.counters = monitor.New(s.Store, s.Catalog, s.Log), metrics.NewCounters()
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

func (s *Server) metrics() api.Metrics {
	scraper := &metrics.Scraper{Counters: s.counters, Monitor: s.Monitor, Store: s.Store, Links: s.brokers.links, Version: s.options.Version, Ready: s.ready}
	m := api.Metrics{Scrape: scraper.Scrape}
	if token, _ := s.options.Getenv(MetricsTokenVariable); strings.TrimSpace(token) != "" {
		m.Token = secret.HashToken(strings.TrimSpace(token))
	}
	return m
}
