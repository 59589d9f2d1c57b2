package metrics_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

func TestWhoMayScrape(t *testing.T) {
	t.Parallel()
	const token = "test-metrics-credential"
	g := gatewaytest.Start(t, storetest.SQLite.New(t), gatewaytest.OneEndpoint(gatewaytest.NewReceiver(t, nil).URL),
		gatewaytest.Env(map[string]string{server.MetricsTokenVariable: token + "\r\n"}))
	owner := gatewaytest.Decode[struct{ Token string }](g.Manage(http.MethodPost, "tokens", `{"role":"owner"}`)).Token
	g.As(token, http.MethodGet, "/metrics", "").Expect(http.StatusOK)
	g.As(gatewaytest.AdminToken, http.MethodGet, "/metrics", "").Expect(http.StatusOK)
	g.As(owner, http.MethodGet, "/metrics", "").Refused(http.StatusForbidden, "forbidden")
	for _, wrong := range []string{"", token + "x", gatewaytest.AppToken} {
		g.As(wrong, http.MethodGet, "/metrics", "").Refused(http.StatusUnauthorized, "unauthorized")
	}
	g.As(token, http.MethodGet, "/api/v1/tenants/default/backlog", "").Refused(http.StatusUnauthorized, "unauthorized")
	g.As(token, http.MethodPost, "/api/v1/publish/a", "{}", "Idempotency-Key", "k").Refused(http.StatusUnauthorized, "unauthorized")
}

func TestAnEmptyMetricsTokenOpensNothing(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, storetest.SQLite.New(t), "", gatewaytest.Env(map[string]string{server.MetricsTokenVariable: " "}))
	g.Do(http.MethodGet, "/metrics", "").Refused(http.StatusUnauthorized, "unauthorized")
	g.As(" ", http.MethodGet, "/metrics", "").Refused(http.StatusUnauthorized, "unauthorized")
}

// busyGateway has had an event of each result, and has a delivery of each fate.
func busyGateway(t *testing.T, db string) *gatewaytest.Gateway {
	url := func(status int) string { return gatewaytest.NewReceiver(t, gatewaytest.Status(status)).URL }
	g := gatewaytest.Start(t, db, `
sources:
  - {name: private-app, type: application, token_env: APP_TOKEN}
  - {name: private-hook, type: github, secret_env: PROVIDER_SECRET, on_refusal: keep}
endpoints:
  - {name: private-good, url: "`+url(200)+`"}
  - {name: private-gone, url: "`+url(410)+`"}
  - {name: private-down, url: "`+url(503)+`", retry: [1h], circuit: {failures: 1, pause: 1h}}
routes:
  - {name: a, from: private-app, to: private-good}
  - {name: b, from: private-app, to: private-gone}
  - {name: c, from: private-app, to: private-down}
  - {name: d, from: private-hook, to: private-good, transform: [{copy: {from: absent, to: x}}]}
`)
	g.Publish("private.type", `{}`, "Idempotency-Key", "k").Expect(http.StatusAccepted)
	g.Publish("private.type", `{}`, "Idempotency-Key", "k").Expect(http.StatusOK)
	g.Publish("private.type", `[]`, "Idempotency-Key", "k").Expect(http.StatusConflict)
	g.Hook("private-hook", "github", signature.Message{ID: "1", Type: "push", Body: []byte(`{}`)}).Expect(http.StatusOK)
	g.Do(http.MethodPost, "/hooks/private-hook", `{}`).Expect(http.StatusUnauthorized)
	g.Do(http.MethodPost, "/hooks/private-absent", `{}`).Expect(http.StatusNotFound)
	g.AwaitDeliveries(model.Dead, 1)
	return g
}

func TestTheSeriesCountWhatHappenedAndNameNobody(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := busyGateway(t, db)
		shared := map[string]float64{
			`hooklab_ready`: 1, `hooklab_backlog_deliveries`: 1, `hooklab_dead_letters`: 1, `hooklab_circuits_open`: 1,
			`hooklab_alerts_open{kind="dead_letters"}`: 1, `hooklab_alerts_open{kind="circuit_open"}`: 1,
			`hooklab_alerts_open{kind="source_refusing"}`: 2, `hooklab_alerts_open{kind="backlog_old"}`: 0,
		}
		g.AwaitMetrics(shared)
		g.AwaitMetrics(map[string]float64{
			`hooklab_events_total{result="accepted"}`:             1,
			`hooklab_events_total{result="duplicate"}`:            1,
			`hooklab_events_total{result="rejected"}`:             1,
			`hooklab_refusals_total{code="idempotency_conflict"}`: 1,
			`hooklab_refusals_total{code="transform_failed"}`:     1,
			`hooklab_refusals_total{code="signature_missing"}`:    1,
			`hooklab_refusals_total{code="source_not_found"}`:     1,
			`hooklab_refusals_total{code="signature_mismatch"}`:   0,
			`hooklab_deliveries_planned_total`:                    3,
			`hooklab_deliveries_total{state="delivered"}`:         1,
			`hooklab_deliveries_total{state="dead"}`:              1,
			`hooklab_attempts_total{outcome="delivered"}`:         1,
			`hooklab_attempts_total{outcome="failed"}`:            2,
			`hooklab_attempt_failures_total{cause="http_4xx"}`:    1,
			`hooklab_attempt_failures_total{cause="http_5xx"}`:    1,
			`hooklab_circuit_openings_total`:                      1,
			`hooklab_attempt_duration_seconds_bucket{le="+Inf"}`:  3,
			`hooklab_delivery_latency_seconds_count`:              1,
		})
		got := g.Metrics()
		for _, series := range []string{"hooklab_backlog_oldest_age_seconds", "hooklab_commit_duration_seconds_sum", "hooklab_delivery_latency_seconds_sum"} {
			if got[series] <= 0 {
				t.Errorf("%s is %v", series, got[series])
			}
		}
		for series := range got {
			if strings.Contains(series, "private") || strings.Contains(series, "default") || strings.Contains(series, "127.0.0.1") {
				t.Errorf("%s names something of a user's", series)
			}
		}

		g.Restart()
		g.AwaitMetrics(shared)
	})
}
