package server_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

func TestEveryProviderPassesThroughWithItsHandshake(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		senders := map[string]*signaturetest.Sender{}
		for _, provider := range signature.Providers() {
			senders[provider] = signaturetest.NewSender(provider)
		}
		g, receiver := startProviders(t, db, "", senders)
		stored := 0
		for provider, sender := range senders {
			t.Log(provider)
			url, stranger := g.URL+"/hooks/"+provider, signaturetest.NewSender(provider)
			if request, answer := sender.Handshake(url, time.Now()); request != nil {
				got := capture(t, request).send(g).Expect(http.StatusOK)
				if answer == "" && got.Header.Get("Webhook-Challenge-Response") == "" || !strings.Contains(got.Body, answer) {
					t.Errorf("the handshake got %v %s, want %s", got.Header, got.Body, answer)
				}
				if provider != "standard-webhooks" { // whose challenge tests the receiver, and needs no signature
					request, _ = stranger.Handshake(url, time.Now())
					capture(t, request).send(g).Expect(http.StatusUnauthorized)
				}
			}
			capture(t, stranger.Event(url, "id-1", time.Now())).send(g).Refused(http.StatusUnauthorized, "signature_mismatch")
			expectStored(t, g, stored, stored)

			first := capture(t, sender.Event(url, "id-1", time.Now())).send(g)
			expect2xx(t, first)
			got := receiver.Next()
			if got.Header.Get("Hooklab-Event-Id") != first.Header.Get("Hooklab-Event-Id") ||
				got.Header.Get("Hooklab-Event-Type") != sender.Type || !strings.Contains(got.Body, "id-1") {
				t.Errorf("got %v %s, want the event of type %q", got.Header, got.Body, sender.Type)
			}

			again := capture(t, sender.Event(url, "id-1", time.Now())).send(g).Expect(first.Status)
			duplicate := again.Header.Get("Hooklab-Duplicate") == "true"
			if duplicate != sender.HasID || again.Body != first.Body {
				t.Errorf("a repeat got %v %q, after %q", again.Header, again.Body, first.Body)
			}
			if stored++; !duplicate {
				receiver.Next()
				stored++
			}
		}
		g.AwaitDeliveries(model.Delivered, stored)
	})
}

func TestAURLIsVerifiedAsThePublicOneBehindAProxy(t *testing.T) {
	t.Parallel()
	for name, public := range map[string]string{"host": "https://hooks.example.com", "prefix": "https://example.com/gateway"} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db string) {
				senders := map[string]*signaturetest.Sender{}
				for _, provider := range []string{"twilio", "square", "hubspot"} {
					senders[provider] = signaturetest.NewSender(provider)
				}
				g, receiver := startProviders(t, db, "public_url: "+public, senders)
				for provider, sender := range senders {
					path := "/hooks/" + provider + "?shop=a%20b"
					local := capture(t, sender.Event(g.URL+path, "1", time.Now()))
					local.headers = append(local.headers, "X-Forwarded-Proto", "http", "X-Forwarded-Host", g.Addr().String())
					local.send(g).Refused(http.StatusUnauthorized, "signature_mismatch")

					proxied := capture(t, sender.Event(public+path, "1", time.Now()))
					proxied.send(g).Expect(http.StatusOK)
					expectDelivery(t, receiver, proxied.body)

					proxied = capture(t, sender.Event(public+path, "2", time.Now()))
					proxied.url = path // a proxy that strips the prefix
					proxied.send(g).Expect(http.StatusOK)
					expectDelivery(t, receiver, proxied.body)
				}
			})
		})
	}
}

func TestASourceCanNameTheFieldsOfItsID(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, `
sources: [{name: github, type: github, secret_env: PROVIDER_SECRET, id: [{path: order.id}, {path: order.revision}]}]
`)
		for _, c := range []struct {
			order     string
			duplicate bool
		}{
			{`{"id":"a1","revision":2}`, false},
			{`{"revision":2,"id":"a1","note":"resent"}`, true},
			{`{"id":"a1","revision":3}`, false},
			{`{"id":"b1","revision":2}`, false},
			{`{"id":"a","revision":12}`, false}, // the parts do not run together
			{`{"id":"a1"}`, false},
			{`{"id":"a1"}`, false}, // half an id is none
		} {
			got := push(g, "the-same-header", `{"order":`+c.order+`}`).Expect(http.StatusOK)
			if duplicate := got.Header.Get("Hooklab-Duplicate") == "true"; duplicate != c.duplicate {
				t.Errorf("%s: got duplicate %v", c.order, duplicate)
			}
		}
		expectStored(t, g, 6, 0)
	})
}
