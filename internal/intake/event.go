package intake

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/signature"
)

// maxShownKey is how much of a duplicate key is kept for people to read.
const maxShownKey = 255

var masked = []string{redact.Mask}

func (in *Intake) newEvent(s Submission) *model.Event {
	e := &model.Event{
		ID: in.Store.NextID(), Tenant: s.Source.Tenant, Source: s.Source.Name, Consumer: s.Consumer, Type: s.Type,
		Key: in.shownKey(s), State: model.Accepted, ReceivedAt: time.Now(), Size: int64(len(s.Body.Raw)),
	}
	e.Forward = forwardHeaders(s)
	e.Kept = keptHeaders(s)
	return e
}

func (in *Intake) shownKey(s Submission) string {
	for _, field := range s.Source.IDFields {
		if in.Catalog.Settings().Redactor.Sensitive(field.Header + field.Path) {
			return redact.Mask
		}
	}
	// Map also replaces invalid UTF-8, which a text column would refuse.
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s.Key[:min(len(s.Key), maxShownKey)])
}

func forwardHeaders(s Submission) model.Headers {
	list := make([]byte, 0, 256)
	add := func(name, value string) {
		if value != "" {
			list = model.AppendHeader(list, name, value)
		}
	}
	add("Content-Type", s.Body.ContentType)
	add("Content-Encoding", s.Body.ContentEncoding)
	if trace := s.Header.Get("Traceparent"); model.TraceID(trace) != "" {
		add("Traceparent", trace)
		add("Tracestate", strings.Join(s.Header["Tracestate"], ","))
	}
	for _, h := range s.Forward {
		add(h.Name, h.Value)
	}
	return model.Headers(list)
}

func keptHeaders(s Submission) model.Headers {
	list := make([]byte, 0, 512)
	for name, values := range s.Header {
		switch name {
		case "Content-Type", "Content-Encoding", "Content-Length", "Accept-Encoding", "Connection":
			continue
		}
		if slices.ContainsFunc(s.Forward, func(h signature.Header) bool { return strings.EqualFold(h.Name, name) }) {
			continue
		}
		for _, value := range values {
			list = model.AppendHeader(list, name, value)
		}
	}
	return model.Headers(list)
}

// maskCredentials keeps them from the store, and from conditions, which could guess one a letter at a time.
func maskCredentials(header http.Header, source *catalog.Source) {
	var config signature.Config
	if now := time.Now(); source.Verifier(now) != nil {
		config = source.SignatureConfig(now)
	}
	for name := range header {
		if redact.Withheld(name) || strings.EqualFold(name, config.HMAC.Header) || strings.EqualFold(name, config.Token.Header) {
			header[name] = masked
		}
	}
}

// Header gives the headers that a stored event came with.
func Header(e *model.Event) http.Header {
	header := e.Kept.HTTP()
	for name, values := range e.Forward.HTTP() {
		header[name] = values
	}
	return header
}
