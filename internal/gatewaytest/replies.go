package gatewaytest

import (
	"net/http"
	"sync/atomic"
)

// Status answers with a status, and headers given as name, value, name, value.
func Status(status int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
	}
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Until answers 200 once release is closed or yields a value.
func Until(release <-chan struct{}) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	}
}

// InTurn gives each reply once, and 200 after the last.
func InTurn(replies ...http.HandlerFunc) http.HandlerFunc {
	var taken atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		if i := int(taken.Add(1)) - 1; i < len(replies) {
			replies[i](w, r)
		}
	}
}

// OneEndpoint is a config that routes the sources app and github to the endpoint out, which has the URL and any more settings.
func OneEndpoint(url string, settings ...string) string {
	endpoint := `url: "` + url + `"`
	for _, setting := range settings {
		endpoint += ", " + setting
	}
	return `
sources:
  - {name: app, type: application, token_env: APP_TOKEN}
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
endpoints:
  - {name: out, secret_env: ENDPOINT_SECRET, ` + endpoint + `}
routes:
  - {name: published, from: app, to: out}
  - {name: inbound, from: github, to: out}
`
}
