// Package problem is the error that HookLab's packages return when they refuse
// something: a stable code for programs, and a cause and a fix for people.
package problem

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ContentType is the media type of an Error's JSON form (RFC 9457).
const ContentType = "application/problem+json"

// Error is a refusal. Its text names paths, never a payload's values or a
// secret, so it is safe to log and to show to the sender.
type Error struct {
	Status int    `json:"status" doc:"The HTTP status."`
	Code   string `json:"code" doc:"A stable name for the cause."`
	Detail string `json:"detail" doc:"What is wrong."`
	Fix    string `json:"fix" doc:"What to do about it."`
	// Errors lists every mistake, where there can be several.
	Errors []Mistake `json:"errors,omitempty"`
	// RetryAfter is how long to wait when the same request may succeed later.
	RetryAfter time.Duration `json:"-"`
}

// Mistake is one of several things wrong with a document.
type Mistake struct {
	Path   string `json:"path"`
	Detail string `json:"detail"`
}

// New makes an Error.
func New(status int, code, detail, fix string) *Error {
	return &Error{Status: status, Code: code, Detail: detail, Fix: fix}
}

func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s", e.Code, e.Detail)
	for _, m := range e.Errors {
		fmt.Fprintf(&b, "; %s: %s", m.Path, m.Detail)
	}
	return b.String()
}

// Code gives the code of the Error in err's chain, or "" if there is none.
func Code(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

// Header gives the response headers that go with the Error.
func (e *Error) Header() http.Header {
	h := http.Header{"Content-Type": {ContentType}}
	if e.RetryAfter > 0 {
		h.Set("Retry-After", strconv.FormatInt(int64((e.RetryAfter+time.Second-1)/time.Second), 10))
	}
	return h
}

// Write answers an HTTP request with the Error.
func (e *Error) Write(w http.ResponseWriter) {
	for name, values := range e.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(e) // a client that has gone needs no answer
}
