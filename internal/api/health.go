package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/problem"
)

const readyTimeout = 2 * time.Second

func (a *API) healthz(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "ok\n")
}

// readyz needs no token, so it does not say what the database said.
func (a *API) readyz(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if a.Ready(ctx) != nil {
		problem.New(http.StatusServiceUnavailable, "not_ready", "the gateway is draining, or its database or dispatcher is not working",
			"Use another node meanwhile. The gateway's log has the cause.").Write(w)
		return
	}
	a.healthz(w, r)
}
