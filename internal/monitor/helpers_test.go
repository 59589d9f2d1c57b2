package monitor_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/store"
)

func get[T any](g *gatewaytest.Gateway, path string) T {
	return gatewaytest.Decode[T](g.Manage(http.MethodGet, path, "").Expect(http.StatusOK))
}

// publishMany spreads events over the nodes.
func publishMany(t *testing.T, n int, nodes ...*gatewaytest.Gateway) {
	const senders = 20
	var group sync.WaitGroup
	for first := range senders {
		group.Go(func() {
			for i := first; i < n; i += senders {
				if r := nodes[i%len(nodes)].Publish("order.paid", `{}`); r.Status != http.StatusAccepted {
					t.Errorf("got %d %s", r.Status, r.Body)
				}
			}
		})
	}
	group.Wait()
}

// watched is an endpoint, out, that answers with a status of the test's choosing, and another that gets the alerts.
type watched struct {
	t      *testing.T
	config string
	status atomic.Int64
	pager  *gatewaytest.Receiver
}

func watch(t *testing.T, status int, gatewaySettings string, endpointSettings ...string) *watched {
	w := &watched{t: t, pager: gatewaytest.NewReceiver(t, nil)}
	w.status.Store(int64(status))
	out := gatewaytest.NewReceiver(t, func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(int(w.status.Load())) })
	endpoint := fmt.Sprintf("url: %q", out.URL)
	for _, setting := range endpointSettings {
		endpoint += ", " + setting
	}
	w.config = gatewaySettings + `
sources:
  - {name: app, type: application, token_env: APP_TOKEN, consumer: acme}
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
endpoints:
  - {name: out, consumer: acme, ` + endpoint + `}
  - {name: pager, url: "` + w.pager.URL + `"}
routes:
  - {name: published, from: app, to: out}
  - {name: alerts, from: hooklab, to: pager}
`
	return w
}

// notice waits for the next alert, which must be of the type.
func (w *watched) notice(eventType string) (n monitor.Notice) {
	w.t.Helper()
	got := w.pager.Next()
	if err := json.Unmarshal([]byte(got.Body), &n); err != nil || n.Type != eventType || got.Header.Get("Hooklab-Event-Type") != eventType {
		w.t.Fatalf("got %s, want %s", got.Body, eventType)
	}
	return n
}

// expectAnnounced compares every alert that is stored as an event, oldest first.
func expectAnnounced(t *testing.T, g *gatewaytest.Gateway, want ...string) {
	t.Helper()
	page, err := g.Store.Events(t.Context(), store.EventFilter{Tenant: model.DefaultTenant}, store.Span{Limit: 5000})
	var got []string
	for _, e := range slices.Backward(page.Items) {
		if e.Source == catalog.AlertSource {
			got = append(got, e.Type)
		}
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got the alerts %q and %v, want %q", got, err, want)
	}
}

func openAlerts(g *gatewaytest.Gateway) []monitor.Notice {
	return get[manage.List[monitor.Notice]](g, "alerts").Items
}

// awaitNoAlerts also has each look recount, as a console would.
func awaitNoAlerts(g *gatewaytest.Gateway) {
	g.Await("all alerts to end", func() bool { return len(openAlerts(g)) == 0 })
}

func retry(g *gatewaytest.Gateway, deliveries ...model.Delivery) {
	for _, d := range deliveries {
		g.Manage(http.MethodPost, "deliveries/"+d.ID.String()+"/retry", "")
	}
}
