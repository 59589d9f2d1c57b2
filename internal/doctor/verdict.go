// Package doctor judges saved requests, for the command line and the offline page alike.
package doctor

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

// Verdict says whether a request verifies, and if not, why. It holds no secret and no signature.
type Verdict struct {
	Valid     bool   `json:"valid"`
	Provider  string `json:"provider"`
	Handshake bool   `json:"handshake,omitempty"`
	ID        string `json:"id,omitempty"`
	Type      string `json:"type,omitempty"`
	// Code and Detail are what a gateway would answer. Fix is the doctor's.
	Code    string            `json:"code,omitempty"`
	Detail  string            `json:"detail,omitempty"`
	Fix     string            `json:"fix,omitempty"`
	Finding signature.Finding `json:"doctor,omitzero"`
}

// Judge verifies a request, and asks the doctor if that fails.
func Judge(c signature.Config, r signature.Request, now time.Time) Verdict {
	verdict := Verdict{Provider: c.Provider}
	v, err := signature.NewVerifier(c)
	if err == nil && v.SignsURL() && r.URL == "" {
		err = errors.New("url: " + c.Provider + " signs the URL, so the one that it posted to is needed")
		return Verdict{Provider: c.Provider, Code: signature.FindingConfig, Detail: err.Error(), Fix: "Give the webhook's public URL."}
	}
	if err == nil {
		var res signature.Result
		if res, err = v.Verify(r, now); err == nil {
			verdict.Valid, verdict.Handshake, verdict.ID, verdict.Type = true, res.Handshake, res.ID, res.Type
			return verdict
		}
	}
	verdict.Finding = signature.Diagnose(c, r, now)
	verdict.Code, verdict.Detail, verdict.Fix = signature.FindingConfig, err.Error(), verdict.Finding.Fix
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		verdict.Code, verdict.Detail = refusal.Code, refusal.Detail
	}
	return verdict
}

// Explained reports whether the doctor has more to say than the refusal does.
func (v Verdict) Explained() bool { return v.Finding.Code != "" && v.Finding.Detail != v.Detail }

// NewRequest puts a request together. Without a Content-Type, it guesses one.
func NewRequest(method, url string, header http.Header, body []byte) signature.Request {
	contentType := header.Get("Content-Type")
	if contentType == "" {
		contentType = GuessContentType(body)
	}
	return signature.Request{Method: method, URL: url, Header: header, Body: payload.New(body, contentType, header.Get("Content-Encoding"), 0)}
}

var formStart = regexp.MustCompile(`^[\w.%+\[\]-]+=`)

// GuessContentType tells JSON from a form, which some providers sign differently.
func GuessContentType(body []byte) string {
	switch {
	case json.Valid(body):
		return "application/json"
	case formStart.Match(body):
		return "application/x-www-form-urlencoded"
	}
	return "application/octet-stream"
}
