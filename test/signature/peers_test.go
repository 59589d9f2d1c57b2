// Package signature tests HookLab's signatures against the libraries that receivers use.
package signature

import (
	"bytes"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/google/go-github/v75/github"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stripe/stripe-go/v84"
	"github.com/stripe/stripe-go/v84/webhook"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

// rotating has a new secret and an old one, as an endpoint has during a rotation.
var rotating = []string{signature.NewSecret(), signature.NewSecret()}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func signed(provider string, m signature.Message) *http.Request {
	signer := must(signature.NewSigner(signature.Config{Provider: provider, Secrets: rotating}))
	out := must(signer.Sign(m, time.Now()))
	r := must(http.NewRequest(http.MethodPost, "https://app.example.com/hook", bytes.NewReader(out.Body)))
	r.Header.Set("Content-Type", m.ContentType)
	for _, h := range out.Headers {
		r.Header.Set(h.Name, h.Value)
	}
	return r
}

func verified(provider string, header http.Header, body []byte) (signature.Result, error) {
	v := must(signature.NewVerifier(signature.Config{Provider: provider, Secrets: rotating}))
	return v.Verify(signature.Request{Header: header, Body: payload.New(body, "application/json", "", 0)}, time.Now())
}

func TestStripe(t *testing.T) {
	body := []byte(`{"id":"evt_1","object":"event","api_version":"` + stripe.APIVersion + `","data":{"object":{"name":"Zoë"}},"type":"invoice.paid"}`)
	header := signed("stripe", signature.Message{Body: body}).Header.Get("Stripe-Signature")
	for _, secret := range rotating {
		if event, err := webhook.ConstructEvent(body, header, secret); err != nil || event.ID != "evt_1" {
			t.Errorf("stripe-go: %q, %v", event.ID, err)
		}
	}
	if _, err := webhook.ConstructEvent(body, header, signature.NewSecret()); err == nil {
		t.Error("stripe-go accepts another secret")
	}
	theirs := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: body, Secret: rotating[1]})
	if res, err := verified("stripe", http.Header{"Stripe-Signature": {theirs.Header}}, body); err != nil || res.ID != "evt_1" || res.Type != "invoice.paid" {
		t.Errorf("verifying stripe-go's signature: %+v, %v", res, err)
	}
}

func TestGitHub(t *testing.T) {
	const event = `{"action":"opened","issue":{"title":"Zoë"}}`
	for contentType, body := range map[string]string{"application/json": event, "application/x-www-form-urlencoded": "payload=" + url.QueryEscape(event)} {
		m := signature.Message{ID: "dlv_1", Type: "issues.opened", ContentType: contentType, Body: []byte(body)}
		r := signed("github", m)
		parsed, err := github.ParseWebHook(github.WebHookType(r), must(github.ValidatePayload(r, []byte(rotating[0]))))
		if issue, ok := parsed.(*github.IssuesEvent); !ok || issue.GetAction() != "opened" || github.DeliveryID(r) != "dlv_1" {
			t.Errorf("go-github, %s: %v, %v", contentType, parsed, err)
		}
		if _, err := github.ValidatePayload(signed("github", m), []byte(signature.NewSecret())); err == nil {
			t.Error("go-github accepts another secret")
		}
	}
}

func TestStandardWebhooks(t *testing.T) {
	body := []byte("{\"type\":\"a.b\",\"name\":\"Zo\xeb\"}\n")
	header := signed("standard-webhooks", signature.Message{ID: "dlv_1", Body: body}).Header
	for _, secret := range rotating {
		if err := must(standardwebhooks.NewWebhook(secret)).Verify(body, header); err != nil {
			t.Error(err)
		}
	}
	if must(standardwebhooks.NewWebhook(signature.NewSecret())).Verify(body, header) == nil {
		t.Error("the library accepts another secret")
	}

	library := must(standardwebhooks.NewWebhook(rotating[0]))
	header = signed("standard-webhooks", signature.Message{ID: "dlv_2"}).Header
	at := must(time.ParseDuration(header.Get("Webhook-Timestamp") + "s"))
	header.Set("Webhook-Signature", must(library.Sign("dlv_2", time.Unix(0, 0).Add(at), body)))
	if res, err := verified("standard-webhooks", header, body); err != nil || res.ID != "dlv_2" {
		t.Errorf("verifying the library's signature: %+v, %v", res, err)
	}

	res := must(verified("standard-webhooks", http.Header{"Webhook-Challenge": {"c"}}, nil))
	if err := library.VerifyEndpointVerificationResponse("c", res.Reply.Header.Get("Webhook-Challenge-Response")); err != nil {
		t.Errorf("the answer to a challenge: %v", err)
	}
}
