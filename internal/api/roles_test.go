package api_test

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/problem"
)

// leastRole is who may call each operation. It is written apart from the code, so that a slip in either shows.
var leastRole = map[string]string{
	"cancel-delivery":       "developer",
	"count-job":             "viewer",
	"create-contract":       "developer",
	"create-endpoint":       "developer",
	"create-job":            "developer",
	"create-portal-link":    "developer",
	"create-route":          "developer",
	"create-source":         "developer",
	"create-tenant":         "admin",
	"create-token":          "owner",
	"delete-contract":       "developer",
	"delete-endpoint":       "developer",
	"delete-route":          "developer",
	"delete-source":         "developer",
	"delete-token":          "owner",
	"discard-event":         "developer",
	"erase-event":           "owner",
	"get-backlog":           "viewer",
	"get-caller":            "any",
	"get-delivery":          "viewer",
	"get-endpoint":          "viewer",
	"get-endpoint-health":   "viewer",
	"get-endpoint-secret":   "owner",
	"get-event":             "viewer",
	"get-job":               "viewer",
	"get-quota":             "viewer",
	"get-route":             "viewer",
	"get-slo":               "viewer",
	"get-source":            "viewer",
	"get-stats":             "viewer",
	"get-tenant":            "viewer",
	"list-alerts":           "viewer",
	"list-attempts":         "viewer",
	"list-audit":            "viewer",
	"list-contracts":        "viewer",
	"list-dead-letters":     "viewer",
	"list-deliveries":       "viewer",
	"list-endpoints":        "viewer",
	"list-events":           "viewer",
	"list-health":           "viewer",
	"list-jobs":             "viewer",
	"list-refusals":         "viewer",
	"list-rejected-events":  "viewer",
	"list-routes":           "viewer",
	"list-sources":          "viewer",
	"list-tenants":          "admin",
	"list-tokens":           "owner",
	"patch-endpoint":        "developer",
	"patch-route":           "developer",
	"patch-source":          "developer",
	"patch-tenant":          "owner",
	"pause-endpoint":        "developer",
	"pause-source":          "developer",
	"publish":               "application",
	"publish-cloudevent":    "application",
	"pull-deliveries":       "owner",
	"put-endpoint":          "developer",
	"put-route":             "developer",
	"put-source":            "developer",
	"receive-hook":          "signature",
	"receive-tenant-hook":   "signature",
	"replay-event":          "developer",
	"resume-endpoint":       "developer",
	"resume-source":         "developer",
	"retry-delivery":        "developer",
	"rotate-encryption-key": "admin",
	"rotate-endpoint":       "developer",
	"rotate-source":         "developer",
	"rotate-token":          "owner",
	"stop-job":              "developer",
	"settle-deliveries":     "owner",
	"test-endpoint":         "developer",
}

type documented struct {
	ID           string `json:"operationId"`
	Role         string `json:"x-hooklab-role"`
	method, path string
}

func operations(g *gatewaytest.Gateway) (all []documented) {
	paths := gatewaytest.Decode[struct {
		Paths map[string]map[string]documented
	}](servedDocument(g)).Paths
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, method := range slices.Sorted(maps.Keys(paths[path])) {
			op := paths[path][method]
			op.method, op.path = strings.ToUpper(method), path
			all = append(all, op)
		}
	}
	return all
}

var pathValue = regexp.MustCompile(`\{\w+\}`)

// wantedRefusal gives the status that keeps a caller from an operation, or 0 if it may go on.
func wantedRefusal(caller string, op documented) int {
	ranks := []string{"viewer", "developer", "owner", "admin"}
	needs := leastRole[op.ID]
	switch {
	case caller == needs:
		return 0
	case needs == "application" || needs == "signature" || caller == "nobody" || caller == "unknown" || caller == "revoked" || caller == "application":
		return http.StatusUnauthorized
	case needs == "any":
		return 0
	case caller == "stranger" && strings.Contains(op.path, "{tenant}"):
		return http.StatusNotFound
	case slices.Index(ranks, caller) < slices.Index(ranks, needs):
		return http.StatusForbidden
	}
	return 0
}

func TestEveryOperationAdmitsOnlyItsRoles(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, "sources: [{name: hook, type: github, secret_env: PROVIDER_SECRET}]")
		acme := newTenant(g, "acme")
		acme.do(post, "sources", `{"name":"hook","type":"github"}`).Expect(http.StatusCreated)
		revoked := acme.token("owner")
		acme.do(del, "tokens/"+revoked.ID, "").Expect(http.StatusNoContent)
		tokens := map[string]string{
			"nobody": "", "unknown": "hl_unknown", "revoked": revoked.Token, "application": acme.app, "stranger": newTenant(g, "other").owner,
			"viewer": acme.token("viewer").Token, "developer": acme.token("developer").Token, "owner": acme.owner, "admin": gatewaytest.AdminToken,
		}
		unseen := maps.Clone(leastRole)
		for _, op := range operations(g) {
			needs := leastRole[op.ID]
			if delete(unseen, op.ID); needs == "" || op.Role != "" && op.Role != needs {
				t.Errorf("%s %s: decide who may call it, and put it in leastRole in roles_test.go. The code says %q: %q,", op.method, op.path, op.ID, op.Role)
				continue
			}
			// Names that nothing has, and a body that nothing takes, leave the tenant as it was for the next caller.
			path := pathValue.ReplaceAllString(strings.NewReplacer("{tenant}", "acme", "{source}", "hook").Replace(op.path), "absent")
			for caller, token := range tokens {
				got := g.As(token, op.method, path, "[")
				if refusal, want := refusalOf(got), wantedRefusal(caller, op); refusal != want {
					t.Errorf("%s as %s: wanted the refusal %d, and got %d %s", op.ID, caller, want, got.Status, got.Body)
				}
			}
		}
		if len(unseen) > 0 {
			t.Error("the document lacks", unseen)
		}
	})
}

// refusalOf gives the status of an answer that turns the caller away or fails, and 0 for one that judged the request itself.
func refusalOf(r gatewaytest.Response) int {
	switch {
	case r.Status == http.StatusNotFound && !strings.Contains(gatewaytest.Decode[problem.Error](r).Detail, "no such tenant"):
		return 0
	case r.Status/100 == 2 || r.Status == http.StatusBadRequest || r.Status == http.StatusConflict || r.Status == http.StatusUnprocessableEntity:
		return 0
	case r.Status == 0:
		return -1
	}
	return r.Status
}
