// Package signature verifies and signs webhooks as their providers do, and
// explains why a signature does not verify. It uses no network, disk or clock.
package signature

import (
	"net/http"
	"time"

	"github.com/hooklab/hooklab/payload"
)

// The codes of the errors that Verify returns, all with status 401.
const (
	CodeMissing   = "signature_missing"
	CodeMalformed = "signature_malformed"
	CodeMismatch  = "signature_mismatch"
	CodeStale     = "timestamp_stale"
	CodeFuture    = "timestamp_future"
)

// Config says whose scheme to use, and with which secrets.
type Config struct {
	// Provider is one of Providers, or "svix".
	Provider string
	// Secrets are as the provider shows them, newest first. Any of them may match.
	Secrets []string
	// VerificationToken is Feishu's and Meta's second credential.
	VerificationToken string
	// Tolerance is how far from now a signed timestamp may be, either way.
	// Zero means the provider's default.
	Tolerance time.Duration
	// HMAC describes the sender when Provider is "hmac".
	HMAC HMACOptions
	// Token describes the sender when Provider is "token".
	Token TokenOptions
	// ID replaces the provider's duplicate key. An event that lacks any of the
	// fields has no id.
	ID []Field
	// Type replaces the provider's event type with the fields present, joined by dots.
	Type []Field
}

// Field is a value in a request: a header, or a path in the body.
type Field struct {
	Header string `json:"header,omitempty" doc:"A request header."`
	Path   string `json:"path,omitempty" doc:"A path in the body, such as data.id."`
}

// Request is a webhook as it arrived.
type Request struct {
	// Method is POST if empty.
	Method string
	// URL is the public URL that the sender used, with its query.
	URL string
	// Header has canonical names, as net/http gives them.
	Header http.Header
	Body   *payload.Body
}

// Result is what a verified request holds.
type Result struct {
	// Handshake means that the request is no event: send Reply and store nothing.
	Handshake bool
	// Reply is the answer that the provider wants, for events too.
	Reply Reply
	// ID is the duplicate key. An event without one is never a duplicate.
	ID   string
	Type string
	// Body is what to keep and pass on. It is the request's own, unless that
	// holds credentials or unsigned data, or the event came in the query.
	Body *payload.Body
	// Headers are the provider's descriptive headers, never its credentials.
	Headers []Header
}

// Header is one HTTP header, spelled as the provider spells it.
type Header struct{ Name, Value string }

// Reply is an answer to the provider. Replies share their Header and Body: do not modify them.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Write sends the reply.
func (r Reply) Write(w http.ResponseWriter) {
	for name, values := range r.Header {
		w.Header()[name] = values
	}
	if r.Status != 0 {
		w.WriteHeader(r.Status)
	}
	if len(r.Body) > 0 {
		_, _ = w.Write(r.Body) // a sender that has gone needs no answer
	}
}
