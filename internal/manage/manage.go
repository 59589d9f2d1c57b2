// Package manage is what people can see and do in a running gateway. The API, the console
// and the portal all call it, so tenants, roles, redaction and the audit log are dealt with once.
//
// Each method takes its Caller, and its every error is a *problem.Error. Where it takes a
// body, that is the request's JSON as it came, so that all its mistakes are reported together.
package manage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

const (
	// faultLogInterval keeps an outage from filling the log with a line for each request.
	faultLogInterval = 10 * time.Second
	outlastTime      = 10 * time.Second
)

// Options are what a Service works with.
type Options struct {
	Catalog    *catalog.Catalog
	Store      *store.Store
	Intake     *intake.Intake
	Dispatcher *dispatch.Dispatcher
	Monitor    *monitor.Monitor
	// JobsChanged tells the runner that a bulk job was started or stopped.
	JobsChanged func()
	AdminToken  secret.Hash
	Log         *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	// Unexported, so that nobody who holds a Service can go round its rules.
	o           Options
	largeBodies chan struct{}
	signInCode  atomic.Pointer[signInCode]
	faultLogged atomic.Int64 // Unix nanoseconds
}

// New makes a Service.
func New(o Options) *Service {
	return &Service{o: o, largeBodies: make(chan struct{}, largeBodiesAtOnce)}
}

// run does work for a caller who has the access that it needs, and explains any failure.
func run[T any](s *Service, c Caller, tenant string, needs Access, work func() (T, error)) (T, error) {
	var none T
	if err := s.Authorize(c, tenant, needs); err != nil {
		return none, err
	}
	result, err := work()
	if err != nil {
		return none, s.explain(err)
	}
	return result, nil
}

// do is run for work that has no result.
func (s *Service) do(c Caller, tenant string, needs Access, work func() error) error {
	_, err := run(s, c, tenant, needs, func() (struct{}, error) { return struct{}{}, work() })
	return err
}

// explain leaves a refusal as it is. Anything else came from the database, and only the log gets its text.
func (s *Service) explain(err error) error {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		return p
	}
	now, last := time.Now().UnixNano(), s.faultLogged.Load()
	if !errors.Is(err, context.Canceled) && now-last > int64(faultLogInterval) && s.faultLogged.CompareAndSwap(last, now) {
		s.o.Log.Error("management requests are failing", "error", err)
	}
	p := problem.New(http.StatusServiceUnavailable, "storage_unavailable", "the gateway's database is not working just now",
		"Try again shortly. The gateway's log has the cause.")
	p.RetryAfter = time.Second
	return p
}

// outlasting is for a write that must go on even if its caller hangs up.
func outlasting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), outlastTime)
}

// audit records something that has been done outside the catalog, which audits its own changes.
func (s *Service) audit(ctx context.Context, c Caller, tenant, action, subject, detail string) {
	ctx, cancel := outlasting(ctx)
	defer cancel()
	entry := model.AuditEntry{Tenant: tenant, Actor: c.Actor, Action: action, Subject: subject, Detail: detail}
	if err := s.o.Store.AddAudit(ctx, entry); err != nil {
		// It cannot be undone, and an error would have the caller do it twice.
		s.o.Log.Error("the audit log lacks an entry", "tenant", tenant, "actor", c.Actor, "action", action, "subject", subject, "error", err)
	}
}

// notFound does not repeat the name or id, where a token is easily pasted by mistake.
func notFound(kind, list string) error {
	return problem.New(http.StatusNotFound, catalog.CodeNotFound, "there is no such "+kind, fmt.Sprintf("Check it against the list of %s.", list))
}
