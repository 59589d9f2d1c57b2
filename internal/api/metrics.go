package api

import (
	"context"
	"net/http"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/metrics"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/problem"
)

// Metrics is what /metrics serves, and to whom besides the operator.
type Metrics struct {
	Scrape func(context.Context) []byte
	// Token opens nothing else. The zero Hash matches none.
	Token secret.Hash
}

func (a *API) metrics(w http.ResponseWriter, r *http.Request) {
	if token := bearerToken(r.Header.Get("Authorization")); !a.Metrics.Token.Matches(token) {
		caller, err := a.Manage.Authenticate(token)
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			problem.New(http.StatusUnauthorized, "unauthorized", "the request has no token that opens the metrics",
				"Send Authorization: Bearer and the admin token, or the value of HOOKLAB_METRICS_TOKEN.").Write(w)
			return
		}
		if err := a.Manage.Authorize(caller, "", manage.Operator); err != nil {
			a.refuse(w, err)
			return
		}
	}
	w.Header().Set("Content-Type", metrics.ContentType)
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(a.Metrics.Scrape(r.Context()))
}
