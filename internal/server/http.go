package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"

	"github.com/hooklab/hooklab/internal/admit"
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
	listener := admit.Listen(s.listener, admit.DefaultLimits(), s.Log)
	server := listener.Server(s.handler())
	server.ErrorLog = log.New(httpLog{s.Log}, "", 0)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(s.secure(listener)); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	}()
	s.onStop(func(ctx context.Context) error {
		defer listener.CloseAll()
		defer func() { <-done }()
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	})
	return nil
}

// httpLog takes net/http's own messages. Anyone can fail a handshake, so that must not be a way to flood the log.
type httpLog struct{ log *slog.Logger }

func (l httpLog) Write(line []byte) (int, error) {
	level := slog.LevelWarn
	if bytes.HasPrefix(line, []byte("http: TLS handshake error")) {
		level = slog.LevelDebug
	}
	l.log.Log(context.Background(), level, string(bytes.TrimSpace(line)))
	return len(line), nil
}
