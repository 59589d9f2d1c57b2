package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	maxHeaderBytes = 64 << 10
	// readTimeout covers a request's headers and the start of its body. A long body extends it as it arrives.
	readTimeout = 15 * time.Second
	idleTimeout = 2 * time.Minute
)

func (s *Server) listen(ctx context.Context) (err error) {
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", s.options.Listen); err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	s.onStop(func(context.Context) error {
		_ = s.listener.Close() // the HTTP server has closed it, if that was started
		return nil
	})
	return nil
}

func (s *Server) serveHTTP(context.Context) error {
	server := &http.Server{
		Handler: s.handler(), MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	}()
	s.onStop(func(ctx context.Context) error {
		defer func() { <-done }()
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	})
	return nil
}
