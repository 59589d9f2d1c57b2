// Package signaturetest plays any provider, for testing what receives its webhooks.
package signaturetest

import (
	"bytes"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hooklab/hooklab/signature"
)

// Sender makes requests as one provider does, with keys of its own.
// Its methods panic on a URL or a body that the provider could not send.
type Sender struct {
	// Config verifies the Sender's requests.
	Config signature.Config
	// Type is the event type that a Verifier finds in them.
	Type string
	// HasID says whether two events with the same id are duplicates.
	HasID bool

	signer *signature.Signer
	sample sample
}

// NewSender panics unless provider is one of signature.Providers.
func NewSender(provider string) *Sender {
	signing, verifying := signature.NewKeys(provider)
	c := signature.Config{Provider: provider, Secrets: []string{signing}}
	if provider == "feishu" || provider == "meta" {
		c.VerificationToken = rand.Text()
	}
	s := &Sender{signer: must(signature.NewSigner(c)), sample: samples[provider]}
	c.Secrets = []string{verifying}
	s.Config, s.Type, s.HasID = c, s.sample.eventType, !s.sample.noID
	return s
}

// Event makes a typical event, signed at the given time. The id must need no escaping.
func (s *Sender) Event(address, id string, now time.Time) *http.Request {
	m := signature.Message{ID: id, Type: s.Type, URL: address, ContentType: "application/json"}
	m.Body = []byte(strings.ReplaceAll(s.sample.body, "$ID", id))
	if m.Body[0] != '{' && m.Body[0] != '[' {
		m.ContentType = "application/x-www-form-urlencoded"
	}
	return s.Request(m, now)
}

// Request signs any message.
func (s *Sender) Request(m signature.Message, now time.Time) *http.Request {
	signed := must(s.signer.Sign(m, now))
	method := m.Method
	if method == "" {
		method = http.MethodPost
	}
	r := must(http.NewRequest(method, signed.URL, bytes.NewReader(signed.Body)))
	if m.ContentType != "" {
		r.Header.Set("Content-Type", m.ContentType)
	}
	for _, h := range signed.Headers {
		r.Header.Set(h.Name, h.Value)
	}
	return r
}

// Handshake makes the request with which the provider checks a new URL, and
// gives text that the answer's body must hold. The request is nil if it has none.
func (s *Sender) Handshake(address string, now time.Time) (r *http.Request, answer string) {
	const challenge = "a-challenge"
	post := func(body string) *http.Request {
		return s.Request(signature.Message{URL: address, ContentType: "application/json", Body: []byte(body)}, now)
	}
	switch s.Config.Provider {
	case "discord":
		return post(`{"id":"1","type":1}`), `{"type":1}`
	case "feishu":
		r = post(`{"type":"url_verification","challenge":"` + challenge + `"}`)
		r.Header = http.Header{"Content-Type": {"application/json"}}
		return r, `{"challenge":"` + challenge + `"}`
	case "meta":
		query := url.Values{"hub.mode": {"subscribe"}, "hub.verify_token": {s.Config.VerificationToken}, "hub.challenge": {challenge}}
		return must(http.NewRequest(http.MethodGet, address+"?"+query.Encode(), http.NoBody)), challenge
	case "slack":
		return post(`{"type":"url_verification","challenge":"` + challenge + `"}`), `{"challenge":"` + challenge + `"}`
	case "standard-webhooks":
		r = post(`{}`)
		r.Header.Set("Webhook-Challenge", challenge)
		return r, "" // the answer is a header
	case "zoom":
		return post(`{"event":"endpoint.url_validation","payload":{"plainToken":"` + challenge + `"}}`), `"plainToken":"` + challenge + `"`
	}
	return nil, ""
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
