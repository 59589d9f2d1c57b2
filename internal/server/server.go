// Package server wires the gateway's parts together, and starts and stops them.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hooklab/hooklab/internal/api"
	"github.com/hooklab/hooklab/internal/bulk"
	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/cluster"
	"github.com/hooklab/hooklab/internal/config"
	"github.com/hooklab/hooklab/internal/console"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/metrics"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/quota"
	"github.com/hooklab/hooklab/internal/store"
)

// Options say how to run a gateway.
type Options struct {
	Config string // the config file, or "" to keep what the database has
	Listen string
	DB     string
	// With TLSCert and TLSKey, which are PEM files, it serves HTTPS.
	TLSCert, TLSKey string
	Getenv          func(string) (string, bool)
	Log             io.Writer
	Level           slog.Level
	// Version is for the metrics to show.
	Version string

	// The rest is for tests, which inject faults and wait on events.
	Observers  []dispatch.Observer
	WrapEngine func(store.Engine) store.Engine
	Dial       guard.DialFunc
	Guard      []guard.Option
	Lease      time.Duration
}

// Server is a running gateway.
type Server struct {
	Log        *slog.Logger
	Store      *store.Store
	Catalog    *catalog.Catalog
	Dispatcher *dispatch.Dispatcher
	Intake     *intake.Intake
	Monitor    *monitor.Monitor
	Service    *manage.Service
	Admin      Admin

	options  Options
	node     *cluster.Node                   // nil on SQLite
	settings atomic.Pointer[catalog.Catalog] // for the log, which starts before the catalog
	jobs     *bulk.Runner
	brokers  brokers
	counters *metrics.Counters
	listener net.Listener
	failed   chan error
	cert     atomic.Pointer[tls.Certificate] // nil without TLS
	// stops undo the start, and run in reverse.
	stops []func(context.Context) error
}

// Start starts a gateway. It returns once that takes requests.
func Start(ctx context.Context, o Options) (*Server, error) {
	s := &Server{options: o, failed: make(chan error, 1)}
	s.Log = s.newLogger()
	// A mistake in the file should leave nothing behind, not even a data folder.
	file, err := s.loadConfig()
	if err := errors.Join(err, s.LoadCertificate()); err != nil {
		return nil, err
	}
	for _, start := range []func(context.Context) error{
		s.openDatabase,
		s.listen,
		func(ctx context.Context) error { return s.applyConfig(ctx, file) },
		s.makeMonitor,
		s.startBrokerSender,
		s.startDispatcher,
		s.followCluster,
		s.startBrokerSources,
		s.startMonitor,
		s.startUpkeep,
		s.serveHTTP,
	} {
		if err := start(ctx); err != nil {
			return nil, errors.Join(err, s.Stop(ctx))
		}
	}
	return s, nil
}

func (s *Server) onStop(stop func(context.Context) error) { s.stops = append(s.stops, stop) }

// Stop drains the gateway, and gives requests in and out until ctx ends to finish.
func (s *Server) Stop(ctx context.Context) error {
	if s.Dispatcher != nil {
		s.Dispatcher.Drain()
	}
	s.brokers.drain()
	var errs []error
	for _, stop := range slices.Backward(s.stops) {
		errs = append(errs, stop(ctx))
	}
	s.stops = nil
	return errors.Join(errs...)
}

// Addr is the address that the gateway listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Failed yields an error if the gateway can no longer take requests.
func (s *Server) Failed() <-chan error { return s.failed }

// Reload reads the config file again. After an error the old one goes on running.
func (s *Server) Reload(ctx context.Context) error {
	file, err := s.loadConfig()
	if err != nil {
		return err
	}
	if file == nil {
		return errors.New("the gateway was started without a config file")
	}
	return s.applyConfig(ctx, file)
}

func (s *Server) loadConfig() (*config.File, error) {
	if s.options.Config == "" {
		return nil, nil
	}
	return config.Load(s.options.Config, s.options.Getenv)
}

func (s *Server) applyConfig(ctx context.Context, file *config.File) error {
	if file == nil {
		return nil
	}
	if err := s.Catalog.Apply(ctx, file); err != nil {
		return fmt.Errorf("applying %s: %w", s.options.Config, err)
	}
	return nil
}

func (s *Server) startDispatcher(ctx context.Context) (err error) {
	sender := dispatch.NewHTTPSender(s.Catalog, s.options.Dial)
	s.Dispatcher, err = dispatch.Start(ctx, dispatch.Options{
		Store: s.Store, Catalog: s.Catalog, Log: s.Log, Lease: s.options.Lease, Cluster: s.others(),
		Senders:   map[catalog.Kind]dispatch.Sender{catalog.KindHTTP: sender, catalog.KindSTOMP: s.brokers.sender},
		Observers: append([]dispatch.Observer{s.Monitor, s.counters}, s.options.Observers...),
	})
	if err != nil {
		return err
	}
	s.Intake = &intake.Intake{Catalog: s.Catalog, Store: s.Store, Committer: s.Dispatcher, Quotas: quota.New(s.Store)}
	s.Intake.Observers = []intake.Observer{s.Monitor, s.counters}
	s.jobs = s.newJobRunner()
	s.Service = manage.New(manage.Options{
		JobsChanged: s.jobs.Changed,
		Catalog:     s.Catalog, Store: s.Store, Intake: s.Intake, Dispatcher: s.Dispatcher, Monitor: s.Monitor, AdminToken: s.Admin.Token, Log: s.Log,
	})
	s.onStop(func(ctx context.Context) error {
		s.Dispatcher.Stop(ctx)
		sender.Close()
		if err := s.Intake.Quotas.Close(); err != nil {
			s.Log.Warn("the last counts for quotas were not saved", "error", err)
		}
		return nil
	})
	return nil
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	(&api.API{Catalog: s.Catalog, Intake: s.Intake, Manage: s.Service, Log: s.Log, Ready: s.ready, Metrics: s.metrics()}).Register(mux)
	console.Register(mux, s.Service, s.Log)
	return api.UnderPublicPath(s.Catalog, mux)
}

func (s *Server) ready(ctx context.Context) error {
	if err := s.Dispatcher.Health(); err != nil {
		return err
	}
	return s.Store.Ping(ctx)
}
