package delivery_test

import (
	"net/http"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

func TestDeliveriesVerifyWithTheOfficialLibrary(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(http.StatusServiceUnavailable)))
		g := gatewaytest.Start(t, db, `
sources:
  - {name: app, type: application, token_env: APP_TOKEN}
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
endpoints:
  - {name: given, url: "`+receiver.URL+`/given", secret_env: ENDPOINT_SECRET, retry: [0s]}
  - {name: generated, url: "`+receiver.URL+`/generated", retry: [0s]}
routes:
  - {name: plain, from: app, to: given}
  - {name: transformed, from: app, to: generated, transform: [{set: {path: via, value: hooklab}}]}
  - {name: inbound, from: github, to: given}
`)
		secrets := map[string]string{
			"/given":     gatewaytest.EndpointSecret,
			"/generated": gatewaytest.Decode[struct{ Secret string }](g.Manage(http.MethodGet, "endpoints/generated/secret", "").Expect(http.StatusOK)).Secret,
		}
		g.Publish("order.paid", `{"z":1, "a":1.10,"h":"<&>é"}`).Expect(http.StatusAccepted)
		g.Hook("github", "github", signature.Message{ID: "1", Type: "push", ContentType: "text/xml", Body: []byte("<a>caf\xe9</a>")}).Expect(http.StatusOK)

		for range 4 { // three deliveries and a retry
			got := receiver.Next()
			for path, secret := range secrets {
				verifier, err := standardwebhooks.NewWebhook(secret)
				if err != nil {
					t.Fatal(err)
				}
				if err := verifier.Verify([]byte(got.Body), got.Header); (err == nil) != (path == got.Path) {
					t.Errorf("a delivery to %s, verified with the secret of %s: %v", got.Path, path, err)
				}
			}
		}
	})
}
