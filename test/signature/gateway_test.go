package signature

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v75/github"
	"github.com/stripe/stripe-go/v84"
	"github.com/stripe/stripe-go/v84/webhook"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

// behindGateway puts an app that fails once behind a gateway, with the provider's own secret.
func behindGateway(t *testing.T, db, provider string) (*gatewaytest.Gateway, *gatewaytest.Receiver) {
	app := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(http.StatusServiceUnavailable)))
	return gatewaytest.Start(t, db, fmt.Sprintf(`
sources: [{name: in, type: %s, secret_env: PROVIDER_SECRET}]
endpoints: [{name: app, url: %q, sign_as: %[1]s, secret_env: PROVIDER_SECRET, retry: [10ms]}]
routes: [{name: all, from: in, to: app}]
`, provider, app.URL)), app
}

func TestAStripeAppGoesBehindTheGatewayUnchanged(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, app := behindGateway(t, db, "stripe")
		body := "{\n  \"id\": \"evt_1\",\n  \"object\": \"event\",\n  \"api_version\": \"" + stripe.APIVersion + "\",\n  \"type\": \"invoice.paid\"\n}"
		sent := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{
			Payload: []byte(body), Secret: gatewaytest.ProviderSecret, Timestamp: time.Now().Add(-4 * time.Minute),
		})
		g.Do(http.MethodPost, "/hooks/in", body, "Content-Type", "application/json; charset=utf-8", "Stripe-Signature", sent.Header).Expect(http.StatusOK)
		for range 2 {
			// Stripe's own signature would be too old for this tolerance.
			got := app.Next()
			event, err := webhook.ConstructEventWithTolerance([]byte(got.Body), got.Header.Get("Stripe-Signature"), gatewaytest.ProviderSecret, time.Minute)
			if err != nil || event.ID != "evt_1" || got.Body != body {
				t.Errorf("stripe-go: %v, for %+v", err, got)
			}
		}
	})
}

func TestAGitHubAppGoesBehindTheGatewayUnchanged(t *testing.T) {
	const event = `{"action":"opened","issue":{"title":"Zoë"}}`
	for name, m := range map[string]signature.Message{
		"json": {ContentType: "application/json", Body: []byte(event)},
		"form": {ContentType: "application/x-www-form-urlencoded", Body: []byte("payload=" + url.QueryEscape(event))},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db string) {
				g, app := behindGateway(t, db, "github")
				g.Hook("in", "github", m, "X-GitHub-Event", "issues", "X-GitHub-Delivery", "1").Expect(http.StatusOK)
				for range 2 {
					got := app.Next()
					r := must(http.NewRequest(http.MethodPost, got.Path, strings.NewReader(got.Body)))
					r.Header = got.Header
					parsed, err := github.ParseWebHook(github.WebHookType(r), must(github.ValidatePayload(r, []byte(gatewaytest.ProviderSecret))))
					if issue, ok := parsed.(*github.IssuesEvent); !ok || issue.GetIssue().GetTitle() != "Zoë" || github.DeliveryID(r) == "" {
						t.Errorf("go-github: %v, for %+v", err, got)
					}
				}
			})
		})
	}
}
