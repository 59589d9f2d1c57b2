package gatewaytest

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/signature"
)

var client = &http.Client{
	Timeout: Patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Trust makes later requests with these TLS settings, each on a new connection.
func (g *Node) Trust(config *tls.Config) {
	secure := *client
	secure.Transport = &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
	g.client = &secure
}

// Response is the gateway's answer. Its status is 0 if there was none.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t testing.TB
}

// Do sends a request with headers given as name, value, name, value. It may be called from any goroutine.
func (g *Node) Do(method, path, body string, headers ...string) Response {
	req, err := http.NewRequest(method, g.URL+path, strings.NewReader(body))
	if err != nil {
		return Response{Body: err.Error(), t: g.t}
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := cmp.Or(g.client, client).Do(req)
	if err != nil {
		return Response{Body: err.Error(), t: g.t}
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		return Response{Body: err.Error(), t: g.t}
	}
	return Response{resp.StatusCode, resp.Header, string(reply), g.t}
}

// As sends JSON with a bearer token.
func (g *Node) As(token, method, path, body string, headers ...string) Response {
	return g.Do(method, path, body, append([]string{"Authorization", "Bearer " + token, "Content-Type", "application/json"}, headers...)...)
}

// Manage sends a request as the admin, to a path under the default tenant.
func (g *Node) Manage(method, path, body string) Response {
	return g.As(AdminToken, method, "/api/v1/tenants/default/"+path, body)
}

// Publish publishes with AppToken and, unless the headers give one, a new Idempotency-Key.
func (g *Node) Publish(eventType, body string, headers ...string) Response {
	return g.As(AppToken, http.MethodPost, "/api/v1/publish/"+eventType, body, append([]string{"Idempotency-Key", rand.Text()}, headers...)...)
}

// Hook posts a message to a source of the default tenant, signed now with ProviderSecret as a provider would.
func (g *Node) Hook(source, provider string, m signature.Message, headers ...string) Response {
	signer, err := signature.NewSigner(signature.Config{Provider: provider, Secrets: []string{ProviderSecret}})
	if err != nil {
		return Response{Body: err.Error(), t: g.t}
	}
	if m.URL = g.URL + "/hooks/" + source; m.ContentType == "" {
		m.ContentType = "application/json"
	}
	signed, err := signer.Sign(m, time.Now())
	if err != nil {
		return Response{Body: err.Error(), t: g.t}
	}
	all := []string{"Content-Type", m.ContentType}
	for _, h := range signed.Headers {
		all = append(all, h.Name, h.Value)
	}
	return g.Do(http.MethodPost, strings.TrimPrefix(signed.URL, g.URL), string(signed.Body), append(all, headers...)...)
}

// Expect fails the test unless the response has the status.
func (r Response) Expect(status int) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("got status %d, want %d: %.2000s", r.Status, status, r.Body)
	}
	return r
}

// Refused fails the test unless the response is a problem with the status and code, and a fix.
func (r Response) Refused(status int, code string) Response {
	r.t.Helper()
	p := Decode[struct{ Code, Detail, Fix string }](r.Expect(status))
	if p.Code != code || p.Detail == "" || p.Fix == "" || r.Header.Get("Content-Type") != "application/problem+json" {
		r.t.Fatalf("got %s %s, want a problem with code %s", r.Header.Get("Content-Type"), r.Body, code)
	}
	return r
}

// Decode reads a response's JSON.
func Decode[T any](r Response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), &value); err != nil {
		r.t.Fatalf("status %d: %v: %.2000s", r.Status, err, r.Body)
	}
	return value
}
