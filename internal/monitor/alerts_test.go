package monitor_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

const (
	deadAppeared, deadCleared    = "hooklab.dead_letters.appeared", "hooklab.dead_letters.cleared"
	circuitOpened, circuitClosed = "hooklab.circuit.opened", "hooklab.circuit.closed"
	backlogOld, backlogCleared   = "hooklab.backlog.old", "hooklab.backlog.cleared"
	refusing, recovered          = "hooklab.source.refusing", "hooklab.source.recovered"
)

// startNodes starts two gateways where the database takes two, and otherwise one.
func startNodes(t *testing.T, db, config string) []*gatewaytest.Gateway {
	nodes := []*gatewaytest.Gateway{gatewaytest.Start(t, db, config)}
	if strings.HasPrefix(db, "postgres") {
		nodes = append(nodes, gatewaytest.Start(t, db, config))
	}
	return nodes
}

func restart(nodes []*gatewaytest.Gateway) {
	for _, g := range nodes {
		g.Restart()
	}
}

func TestAThousandFailuresGiveOneNoticeAcrossNodesAndRestarts(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		w := watch(t, http.StatusInternalServerError, "", "retry: []")
		nodes := startNodes(t, db, w.config)
		g := nodes[0]
		publishMany(t, 500, nodes...)
		n := w.notice(deadAppeared)
		if n.Tenant != "default" || n.Endpoint != "out" || n.Consumer != "acme" || n.Cause != "http_500" || n.State != "open" {
			t.Errorf("got %+v", n)
		}
		g.AwaitDeliveries(model.Delivered, 1)
		restart(nodes)
		publishMany(t, 500, nodes...)
		g.Await("1,000 dead letters", func() bool { return get[manage.Backlog](g, "backlog").DeadLetters == 1000 })
		if open := openAlerts(nodes[len(nodes)-1]); len(open) != 1 || open[0].ID != n.ID {
			t.Errorf("the open alerts are %+v, want only %s", open, n.ID)
		}

		// Notices go out in order, so a second one would come before this.
		g.Do(http.MethodPost, "/hooks/github", `{}`).Expect(http.StatusUnauthorized)
		w.notice(refusing)
		expectAnnounced(t, g, deadAppeared, refusing)
	})
}

func TestDeadLettersAreAnnouncedAgainOnceTheyHaveCleared(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		w := watch(t, http.StatusGone, "")
		g := gatewaytest.Start(t, db, w.config)
		publishMany(t, 2, g)
		first := w.notice(deadAppeared)
		dead := g.AwaitDeliveries(model.Dead, 2)
		w.status.Store(http.StatusOK)
		retry(g, dead...)
		awaitNoAlerts(g)
		if end := w.notice(deadCleared); end.ID != first.ID || end.State != "ended" || end.EndedAt.IsZero() {
			t.Errorf("got %+v after %+v", end, first)
		}
		g.AwaitDeliveries(model.Delivered, 4)
		w.status.Store(http.StatusGone)
		publishMany(t, 1, g)
		if w.notice(deadAppeared).ID == first.ID {
			t.Error("a new alert has an old one's id")
		}
	})
}

func TestACircuitIsAnnouncedOnceHoweverManyProbesFail(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		waits := strings.Repeat("50ms, ", 49) + "1h"
		w := watch(t, http.StatusServiceUnavailable, "", "retry: ["+waits+"]", "circuit: {failures: 2, pause: 100ms}")
		nodes := startNodes(t, db, w.config)
		g := nodes[0]
		publishMany(t, 10, nodes...)
		w.notice(circuitOpened)
		for _, node := range nodes {
			if h := get[manage.EndpointHealth](node, "endpoints/out/health"); h.Circuit != "open" || h.Status != "failing" || len(h.Alerts) != 1 {
				t.Errorf("got %+v", h)
			}
		}
		g.AwaitDeliveries(model.Delivered, 1)
		restart(nodes)
		g.Await("the circuit to open again", func() bool {
			return g.Metrics()["hooklab_circuit_openings_total"]+nodes[len(nodes)-1].Metrics()["hooklab_circuit_openings_total"] > 0
		})
		w.status.Store(http.StatusOK)
		w.notice(circuitClosed)
		g.AwaitDeliveries(model.Delivered, 12)
		expectAnnounced(t, g, circuitOpened, circuitClosed)
		if h := get[manage.EndpointHealth](g, "endpoints/out/health"); h.Circuit != "closed" || h.Status != "healthy" {
			t.Errorf("got %+v", h)
		}
	})
}

func TestABacklogThatGrowsOldIsAnnounced(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		w := watch(t, http.StatusOK, "alerts: {backlog_age: 200ms}")
		nodes := startNodes(t, db, w.config)
		g := nodes[0]
		g.Manage(http.MethodPost, "endpoints/out/pause", "").Expect(http.StatusOK)
		publishMany(t, 3, g)
		if n := w.notice(backlogOld); n.Endpoint != "out" || n.Consumer != "acme" {
			t.Errorf("got %+v", n)
		}
		if h := get[manage.EndpointHealth](g, "endpoints/out/health"); h.Status != "paused" || h.OldestAgeSeconds == nil || *h.OldestAgeSeconds < .2 {
			t.Errorf("got %+v", h)
		}
		g.Manage(http.MethodPost, "endpoints/out/resume", "").Expect(http.StatusOK)
		w.notice(backlogCleared)
		expectAnnounced(t, g, backlogOld, backlogCleared)
	})
}

func TestASourceThatRefusesIsAnnouncedAndThenRecovers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		w := watch(t, http.StatusOK, "alerts: {refusal_quiet: 1h}")
		nodes := startNodes(t, db, w.config)
		for i := range 30 {
			nodes[i%len(nodes)].Do(http.MethodPost, "/hooks/github", `{}`).Expect(http.StatusUnauthorized)
		}
		if n := w.notice(refusing); n.Source != "github" || n.Endpoint != "" || n.Cause != "signature_missing" {
			t.Errorf("got %+v", n)
		}
		g := nodes[0]
		g.AwaitDeliveries(model.Delivered, 1)
		for _, node := range nodes {
			node.Stop()
			node.WriteConfig(strings.Replace(w.config, "1h", "100ms", 1))
		}
		g.Start()
		awaitNoAlerts(g)
		w.notice(recovered)
		expectAnnounced(t, g, refusing, recovered)
	})
}

func TestARefusalStoresNoEventUnlessAlertsAreRouted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, "sources: [{name: github, type: github, secret_env: PROVIDER_SECRET}]")
		g.Do(http.MethodPost, "/hooks/github", `{}`).Expect(http.StatusUnauthorized)
		g.AwaitLog(refusing)
		if open := openAlerts(g); len(open) != 1 {
			t.Errorf("got %+v", open)
		}
		expectAnnounced(t, g)
	})
}

func TestAnAlertsOwnFailureRaisesNone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		url := func(status int) string { return gatewaytest.NewReceiver(t, gatewaytest.Status(status)).URL }
		g := gatewaytest.Start(t, db, `
alerts: {backlog_age: 100ms}
sources: [{name: app, type: application, token_env: APP_TOKEN}, {name: github, type: github, secret_env: PROVIDER_SECRET}]
endpoints:
  - {name: last, url: "`+url(503)+`", retry: [1h]}
  - {name: dies, url: "`+url(410)+`"}
  - {name: trips, url: "`+url(503)+`", retry: [1h], circuit: {failures: 1, pause: 1h}}
routes:
  - {name: published, from: app, to: last}
  - {name: a, from: hooklab, to: dies, types: ["hooklab.source.*"]}
  - {name: b, from: hooklab, to: trips, types: ["hooklab.source.*"]}
  - {name: unfit, from: hooklab, to: dies, types: ["hooklab.backlog.*"], transform: [{copy: {from: absent, to: x}}]}
`)
		g.Do(http.MethodPost, "/hooks/github", `{}`).Expect(http.StatusUnauthorized)
		g.AwaitMetrics(map[string]float64{"hooklab_dead_letters": 1, "hooklab_circuits_open": 1, "hooklab_backlog_deliveries": 1})

		// This backlog is younger than the alert's, so by its notice that one has been judged too. The notice is then rejected.
		publishMany(t, 1, g)
		g.AwaitLog(`"type":"` + backlogOld)
		g.Restart() // which saves the refusal of the notice
		open := openAlerts(g)
		if len(open) != 2 || open[0].Endpoint != "last" || open[1].Source != "github" {
			t.Errorf("got %+v", open)
		}
		expectAnnounced(t, g, refusing, backlogOld)
	})
}

func TestAnAlertStaysInItsTenantAndGoesToNoConsumer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		w := watch(t, http.StatusOK, "allow_networks: [127.0.0.0/8]")
		gone, own, customer := gatewaytest.NewReceiver(t, gatewaytest.Status(http.StatusGone)), gatewaytest.NewReceiver(t, nil), gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, w.config)
		create := func(path, body string) string {
			return gatewaytest.Decode[struct{ Token string }](g.As(gatewaytest.AdminToken, http.MethodPost, "/api/v1/tenants"+path, body).Expect(http.StatusCreated)).Token
		}
		create("", `{"name":"shop"}`)
		app := create("/shop/sources", `{"name":"app","type":"application","consumer":"c"}`)
		create("/shop/endpoints", `{"name":"gone","consumer":"c","url":"`+gone.URL+`"}`)
		create("/shop/endpoints", `{"name":"customer","consumer":"c","url":"`+customer.URL+`"}`)
		create("/shop/endpoints", `{"name":"own","url":"`+own.URL+`"}`)
		create("/shop/routes", `{"name":"a","from":"app","to":"gone"}`)
		create("/shop/routes", `{"name":"b","from":"hooklab","to":"own"}`)
		create("/shop/routes", `{"name":"c","from":"hooklab","to":"customer"}`)
		g.As(app, http.MethodPost, "/api/v1/publish/a", `{}`, "Idempotency-Key", "k").Expect(http.StatusAccepted)

		if got := own.Next().Body; !strings.Contains(got, `"tenant":"shop","endpoint":"gone","consumer":"c"`) {
			t.Errorf("got %s", got)
		}
		list := func(path string) gatewaytest.Response {
			return g.As(gatewaytest.AdminToken, http.MethodGet, "/api/v1/tenants/shop/"+path, "").Expect(http.StatusOK)
		}
		if got := list("deliveries").Body; strings.Contains(got, `"customer"`) {
			t.Errorf("a consumer's endpoint is to get an alert: %s", got)
		}
		if theirs, ours := gatewaytest.Decode[manage.List[monitor.Notice]](list("alerts")).Items, openAlerts(g); len(theirs) != 1 || len(ours) != 0 {
			t.Errorf("got %+v there and %+v here", theirs, ours)
		}
		expectAnnounced(t, g)

		g.As(gatewaytest.AdminToken, http.MethodDelete, "/api/v1/tenants/shop/endpoints/gone", "").Expect(http.StatusNoContent)
		list("alerts")
		if got := own.Next().Body; !strings.Contains(got, deadCleared) {
			t.Errorf("got %s", got)
		}
	})
}

func TestTheMetricsShowWhatAnEndpointLeavesBehind(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const source = "sources: [{name: app, type: application, token_env: APP_TOKEN}]"
		g := gatewaytest.Start(t, db, source+`
endpoints: [{name: dies, url: "`+gatewaytest.NewReceiver(t, http.NotFound).URL+`"}, {name: waits, url: "pull:"}]
routes: [{name: dies, from: app, to: dies}, {name: waits, from: app, to: waits}]`)
		publishMany(t, 1, g)
		g.AwaitDeliveries(model.Dead, 1)
		g.WriteConfig(source)
		g.Restart()
		g.AwaitMetrics(map[string]float64{"hooklab_dead_letters": 1, "hooklab_backlog_deliveries": 1})
	})
}
