package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

// strictRoutes need a body to have a name. Its first route would take anything.
func strictRoutes(url, from string) string {
	return `
sources:
  - {name: app, type: application, token_env: APP_TOKEN}
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
  - {name: keeper, type: github, secret_env: PROVIDER_SECRET, on_refusal: keep}
endpoints:
  - {name: plain, url: "` + url + `"}
  - {name: out, url: "` + url + `"}
routes:
  - {name: plain, from: github, to: plain}
  - {name: strict, from: github, to: out, transform: [{copy: {from: ` + from + `, to: copied}}]}
  - {name: kept, from: keeper, to: out, transform: [{copy: {from: ` + from + `, to: copied}}]}
contracts:
  - {source: app, type: order.paid, schema: {type: object, required: [` + from + `]}}
`
}

func TestARefusalStoresNothingAndUsesUpNoKey(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		url := gatewaytest.NewReceiver(t, nil).URL
		g := gatewaytest.Start(t, db, strictRoutes(url, "name"))
		key := []string{"Idempotency-Key", "k"}
		for _, r := range []gatewaytest.Response{
			push(g, "k", `{"note":"private"}`).Refused(http.StatusUnprocessableEntity, "transform_failed"),
			push(g, "k", `private`).Refused(http.StatusUnprocessableEntity, "transform_failed"),
			g.Publish("order.paid", `{"note":"private"}`, key...).Refused(http.StatusUnprocessableEntity, "contract_violation"),
		} {
			if strings.Contains(r.Body, "private") {
				t.Errorf("a problem repeats a value: %s", r.Body)
			}
		}
		expectStored(t, g, 0, 0)

		push(g, "k", `{"name":1}`).Expect(http.StatusOK)
		publish(t, g, `{"name":1}`, key...)
		expectStored(t, g, 2, 2)

		// A repeat is acknowledged, even when today's rules would refuse it.
		g.WriteConfig(strictRoutes(url, "other"))
		g.Restart()
		push(g, "k", `{"name":1}`).Expect(http.StatusOK)
		g.Publish("order.paid", `{"name":1}`, key...).Expect(http.StatusOK)
		expectStored(t, g, 2, 2)
	})
}

func TestAKeptRefusalIsAcknowledgedAndCanBeReplayed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, strictRoutes(receiver.URL, "name"))
		m := signature.Message{ID: "1", Type: "push", Body: []byte(`{"title":"a"}`)}
		g.Hook("keeper", "github", m, "X-Hub-Signature-256", "sha256="+strings.Repeat("0", 64)).Expect(http.StatusUnauthorized)
		id := g.Hook("keeper", "github", m).Expect(http.StatusOK).Header.Get("Hooklab-Event-Id")
		g.Hook("keeper", "github", m).Expect(http.StatusOK)
		replay(g, id).Refused(http.StatusUnprocessableEntity, "transform_failed")
		if expectStored(t, g, 1, 0); g.Events()[0].State != model.Rejected || g.Events()[0].Refusal == "" {
			t.Errorf("got %+v, want it rejected, with the reason", g.Events()[0])
		}

		g.WriteConfig(strictRoutes(receiver.URL, "title"))
		g.Restart()
		expect2xx(t, replay(g, id))
		expectDelivery(t, receiver, `{"title":"a","copied":"a"}`, "Hooklab-Event-Id", id, "X-GitHub-Event", "push")
		if e := g.Events()[0]; e.State != model.Accepted {
			t.Errorf("after its replay, the event is %s", e.State)
		}
	})
}

func TestAnApplicationCanKeepItsRefusals(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		config := strictRoutes(gatewaytest.NewReceiver(t, nil).URL, "name")
		g := gatewaytest.Start(t, db, strings.Replace(config, "APP_TOKEN", "APP_TOKEN, on_refusal: keep", 1))
		kept := publish(t, g, `{}`)
		g.Publish("order.paid", `not JSON`).Expect(http.StatusUnprocessableEntity)
		if expectStored(t, g, 1, 0); g.Events()[0].State != model.Rejected {
			t.Errorf("got %+v, want it rejected", g.Events()[0])
		}
		replay(g, kept.ID).Refused(http.StatusUnprocessableEntity, "contract_violation")
	})
}
