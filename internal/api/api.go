// Package api is the gateway's HTTP interface: hooks, publishing, health and management.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

// API is what the handlers work with.
type API struct {
	Catalog *catalog.Catalog
	Intake  *intake.Intake
	Manage  *manage.Service
	Metrics Metrics
	Log     *slog.Logger
	// Ready gives the reason why this node should get no traffic, or nil.
	Ready func(context.Context) error

	bodies *bodyReader
}

// Register adds the API's routes to a mux.
func (a *API) Register(mux *http.ServeMux) {
	a.bodies = newBodyReader(a.Log)
	mux.HandleFunc("/hooks/{source}", a.hook)
	mux.HandleFunc("/hooks/{tenant}/{source}", a.hook)
	mux.HandleFunc("/api/v1/publish", a.publish)
	mux.HandleFunc("/api/v1/publish/{type...}", a.publish)
	mux.HandleFunc("GET /healthz", a.healthz)
	mux.HandleFunc("GET /readyz", a.readyz)
	mux.HandleFunc("GET /metrics", a.metrics)
	// Describing every operation takes time and memory, which a gateway run from its config file may never need.
	management := sync.OnceValue(func() *management { return newManagement(a) })
	mux.HandleFunc(managementRoot, func(w http.ResponseWriter, r *http.Request) { management().mux.ServeHTTP(w, r) })
	mux.HandleFunc("/", notFound)
}

func notFound(w http.ResponseWriter, _ *http.Request) {
	problem.New(http.StatusNotFound, "not_found", "there is nothing at this path for this method",
		"Webhooks go to /hooks/{source}, and /api/v1/openapi.json lists the API.").Write(w)
}

func (a *API) refuse(w http.ResponseWriter, err error) { a.problemFor(err).Write(w) }

// problemFor leaves a problem as it is. Any other error is the gateway's own fault, and only the log gets its text.
func (a *API) problemFor(err error) *problem.Error {
	p, ok := errors.AsType[*problem.Error](err)
	if !ok {
		a.Log.Error("request failed", "error", err)
		p = problem.New(http.StatusInternalServerError, "internal_error", "the gateway failed", "Try again. The gateway's log has the cause.")
	}
	return p
}

func wrongMethod(w http.ResponseWriter) {
	w.Header().Set("Allow", http.MethodPost)
	problem.New(http.StatusMethodNotAllowed, "method_not_allowed", "events are taken by POST", "Send a POST.").Write(w)
}

func bearerToken(authorization string) string {
	if scheme, token, _ := strings.Cut(authorization, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}
