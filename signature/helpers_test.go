package signature_test

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

const (
	hookURL  = "https://hooks.example.com/hooks/in"
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

var now = time.Unix(1790000000, 0)

func body(raw []byte, contentType string) *payload.Body { return payload.New(raw, contentType, "", 0) }

func verifier(t testing.TB, c signature.Config) *signature.Verifier {
	t.Helper()
	v, err := signature.NewVerifier(c)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func signer(t testing.TB, c signature.Config) *signature.Signer {
	t.Helper()
	s, err := signature.NewSigner(c)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// received is a request as a server would hand it to Verify.
func received(r *http.Request) signature.Request {
	raw, _ := io.ReadAll(r.Body)
	return signature.Request{Method: r.Method, URL: r.URL.String(), Header: r.Header, Body: body(raw, r.Header.Get("Content-Type"))}
}

func signedJSON(s *signaturetest.Sender, text string) signature.Request {
	return received(s.Request(jsonMessage(text), now))
}

func jsonMessage(text string) signature.Message {
	return signature.Message{ID: "id-1", Type: "a.b", URL: hookURL, ContentType: jsonType, Body: []byte(text)}
}

// sign signs a message with a Config of the test's own.
func sign(t testing.TB, c signature.Config, m signature.Message, at time.Time) signature.Request {
	t.Helper()
	signed, err := signer(t, c).Sign(m, at)
	if err != nil {
		t.Fatal(err)
	}
	r := signature.Request{Method: m.Method, URL: signed.URL, Header: http.Header{}, Body: body(signed.Body, m.ContentType)}
	for _, h := range signed.Headers {
		r.Header.Add(h.Name, h.Value)
	}
	return r
}

func withBody(r signature.Request, text string) signature.Request {
	r.Body = body([]byte(text), r.Body.ContentType)
	return r
}

// expect verifies a request, and fails unless the error has the code; "" means none.
func expect(t testing.TB, c signature.Config, r signature.Request, code string) signature.Result {
	t.Helper()
	res, err := verifier(t, c).Verify(r, now)
	if problem.Code(err) != code || (err == nil) != (code == "") {
		t.Fatalf("Verify: %v, want %q", err, code)
	}
	return res
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func eachProvider(t *testing.T, test func(*testing.T, *signaturetest.Sender)) {
	for _, name := range signature.Providers() {
		t.Run(name, func(t *testing.T) { test(t, signaturetest.NewSender(name)) })
	}
}
