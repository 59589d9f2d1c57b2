package server_test

import (
	"net/http"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

func TestHooksAndPublishesAreDelivered(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, `
sources:
  - {name: app, type: application, token_env: APP_TOKEN}
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
endpoints:
  - {name: out, url: "`+receiver.URL+`"}
routes:
  - {name: a, from: app, to: out}
  - {name: b, from: github, to: out}
`)
		g.Publish("order.paid", `{"n":1}`).Expect(http.StatusAccepted)
		if got := receiver.Next(); got.Body != `{"n":1}` || got.Header.Get("Hooklab-Event-Type") != "order.paid" {
			t.Errorf("got %+v", got)
		}
		g.Hook("github", "github", signature.Message{ID: "1", Type: "push", Body: []byte(`{"n":2}`)}).Expect(http.StatusOK)
		if got := receiver.Next(); got.Body != `{"n":2}` || got.Header.Get("X-GitHub-Event") != "push" {
			t.Errorf("got %+v", got)
		}
	})
}
