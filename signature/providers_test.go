package signature_test

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

func TestEveryProviderDescribesItsEvent(t *testing.T) {
	statuses := map[string]int{"discord": http.StatusNoContent}
	eachProvider(t, func(t *testing.T, s *signaturetest.Sender) {
		verify := func(id string, at time.Time) signature.Result {
			return expect(t, s.Config, received(s.Event(hookURL, id, at)), "")
		}
		first, retry, other := verify("one", now), verify("one", now.Add(time.Second)), verify("two", now)
		equal(t, "Type", first.Type, s.Type)
		equal(t, "Handshake", first.Handshake, false)
		equal(t, "Reply.Status", first.Reply.Status, max(statuses[s.Config.Provider], http.StatusOK))
		equal(t, "a retry is a duplicate", first.ID != "" && first.ID == retry.ID, s.HasID)
		equal(t, "another event is a duplicate", first.ID != "" && first.ID == other.ID, false)
		for _, h := range first.Headers {
			if slices.Contains(signature.CredentialHeaders(s.Config), http.CanonicalHeaderKey(h.Name)) {
				t.Errorf("the credential %s is forwarded", h.Name)
			}
		}
	})
}

func TestEveryHandshakeIsAnswered(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *signaturetest.Sender) {
		r, answer := s.Handshake(hookURL, now)
		if r == nil {
			return
		}
		res, w := expect(t, s.Config, received(r), ""), httptest.NewRecorder()
		res.Reply.Write(w)
		if !res.Handshake || w.Code != http.StatusOK || !strings.Contains(w.Body.String(), answer) {
			t.Errorf("Handshake = %t, answer %d %q, want %q", res.Handshake, w.Code, w.Body, answer)
		}
	})
}

// signsNoBody are the providers that authenticate the sender, but not the event.
var signsNoBody = []string{"mailgun", "token"}

func TestChangingAnyOneByteFails(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *signaturetest.Sender) {
		if slices.Contains(signsNoBody, s.Config.Provider) {
			return
		}
		random, v := rand.New(rand.NewPCG(1, 2)), verifier(t, s.Config)
		requests := []signature.Request{signedJSON(s, `{"text":"Zoë 支付","n":9007199254740993}`+"\n")}
		if s.Config.Provider != "twilio" { // it signs a form's fields, and %2B and %2b are the same field
			requests = append(requests, received(s.Event(hookURL, "one", now)))
		}
		for _, r := range requests {
			expect(t, s.Config, r, "")
			for i := range r.Body.Raw {
				raw := bytes.Clone(r.Body.Raw)
				raw[i] ^= byte(1 + random.IntN(255))
				if _, err := v.Verify(withBody(r, string(raw)), now); err == nil {
					t.Fatalf("verifies with byte %d changed: %q", i, raw)
				}
			}
		}
	})
}

func TestAnotherSecretFailsAndAnOlderOneWorks(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *signaturetest.Sender) {
		r, c := received(s.Event(hookURL, "one", now)), s.Config
		_, newer := signature.NewKeys(c.Provider)
		c.Secrets = []string{newer}
		expect(t, c, r, signature.CodeMismatch)
		c.Secrets = append(c.Secrets, s.Config.Secrets...)
		expect(t, c, r, "")
	})
}

// maxAge is how old a signature may be, for each provider that signs the time.
var maxAge = map[string]time.Duration{
	"gitlab": 5 * time.Minute, "hmac": 5 * time.Minute, "hubspot": 5 * time.Minute, "paddle": 5 * time.Minute,
	"slack": 5 * time.Minute, "standard-webhooks": 5 * time.Minute, "stripe": 5 * time.Minute, "linear": time.Minute,
	"discord": 15 * time.Minute, "zoom": 95 * time.Minute, "feishu": 8*time.Hour + 5*time.Minute,
	"mailgun": 9*time.Hour + 5*time.Minute, "sendgrid": 25*time.Hour + 5*time.Minute,
}

func TestStaleAndFutureTimestampsAreRefused(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *signaturetest.Sender) {
		c := s.Config
		signedAt := func(offset time.Duration, code string) {
			t.Helper()
			expect(t, c, received(s.Event(hookURL, "one", now.Add(offset))), code)
		}
		window := func(past, future time.Duration) {
			t.Helper()
			signedAt(-past, "")
			signedAt(-past-time.Second, signature.CodeStale)
			signedAt(future, "")
			signedAt(future+time.Second, signature.CodeFuture)
		}
		past, timed := maxAge[c.Provider]
		if !timed {
			signedAt(-1000*time.Hour, "")
			return
		}
		window(past, min(past, 5*time.Minute))
		signedAt(280*365*24*time.Hour/10, signature.CodeFuture)
		c.Tolerance = 7 * time.Second
		window(c.Tolerance, c.Tolerance)
	})
}

func TestSeveralSecretsGiveSeveralSignatures(t *testing.T) {
	secrets := []string{signature.NewSecret(), signature.NewSecret()}
	for provider, second := range map[string]string{"standard-webhooks": "", "svix": "", "stripe": "", "paddle": "", "github": signature.CodeMismatch} {
		r := sign(t, signature.Config{Provider: provider, Secrets: secrets}, jsonMessage(`{}`), now)
		expect(t, signature.Config{Provider: provider, Secrets: secrets[:1]}, r, "")
		expect(t, signature.Config{Provider: provider, Secrets: secrets[1:]}, r, second)
	}
}

func TestConcurrentUse(t *testing.T) {
	s := signaturetest.NewSender("stripe")
	v := verifier(t, s.Config)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			id := strings.Repeat("x", i+1)
			for range 50 {
				if res, err := v.Verify(received(s.Event(hookURL, id, now)), now); err != nil || res.ID != id {
					t.Errorf("got %q, %v; want %q", res.ID, err, id)
				}
			}
		})
	}
	wg.Wait()
}
