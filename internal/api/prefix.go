package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
)

// rootPaths are the first segments of all that the gateway serves.
var rootPaths = []string{"", "hooks", "api", "console", "portal", "assets", "healthz", "readyz", "metrics"}

// UnderPublicPath serves next at the root, and also under the path of public_url for proxies that do not strip it.
func UnderPublicPath(c *catalog.Catalog, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if prefix := c.Settings().PublicPath; prefix != "" {
			rest, found := strings.CutPrefix(r.URL.Path+"/", prefix+"/")
			// The prefix may itself be /hooks or /api, so what follows it decides.
			if first, _, _ := strings.Cut(rest, "/"); found && slices.Contains(rootPaths, first) {
				r.URL.Path, r.URL.RawPath = "/"+strings.TrimSuffix(rest, "/"), strings.TrimPrefix(r.URL.RawPath, prefix)
			}
		}
		next.ServeHTTP(w, r)
	})
}
