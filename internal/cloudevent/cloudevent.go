// Package cloudevent reads CloudEvents 1.0 in structured and binary mode.
package cloudevent

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/problem"
)

const structuredType = "application/cloudevents"

// Event is what intake needs of a CloudEvent. The request's body is stored and delivered as it came.
type Event struct {
	Type string
	// Key is the duplicate key: a digest of source and id, the same in both modes.
	Key string
	// Header has the ce-* headers, which must go with the body. It is nil in structured mode.
	Header http.Header
	// Data is what a contract applies to. It is empty if the event has none.
	Data *payload.Body
}

// Parse gives nil, and no error, for a request that is not a CloudEvent. Its
// errors are 4xx problems.
func Parse(header http.Header, body *payload.Body) (*Event, error) {
	contentType := body.ContentType
	switch {
	case len(contentType) >= len(structuredType) && strings.EqualFold(contentType[:len(structuredType)], structuredType):
		return parseStructured(body)
	case header["Ce-Specversion"] != nil, header["Ce-Id"] != nil && header["Ce-Source"] != nil:
		return parseBinary(header, body)
	}
	return nil, nil
}

func parseBinary(header http.Header, body *payload.Body) (*Event, error) {
	e := &Event{Header: http.Header{}, Data: body}
	a := attributes{prefix: "ce-", text: map[string]string{}}
	for name, values := range header {
		if attribute, ok := strings.CutPrefix(strings.ToLower(name), a.prefix); ok && len(values) > 0 {
			e.Header[name] = values
			text, err := url.PathUnescape(values[0])
			if err != nil { // the official Go SDK, for one, does not encode a percent sign
				text = values[0]
			}
			a.text[attribute] = text
		}
	}
	return a.complete(e)
}

func parseStructured(body *payload.Body) (*Event, error) {
	mediaType, _, _ := strings.Cut(body.ContentType, ";")
	if !strings.EqualFold(strings.TrimSpace(mediaType), structuredType+"+json") {
		return nil, problem.New(http.StatusUnsupportedMediaType, "cloudevent_unsupported", "CloudEvents are taken one at a time, in JSON",
			"Send each event in its own request, as application/cloudevents+json or in binary mode.")
	}
	if _, err := body.JSON(); err != nil {
		return nil, err
	}
	a, root := attributes{text: map[string]string{}}, body.Root()
	if root.Kind() != payload.Object {
		a.mistake("(body)", "must be a JSON object")
		return nil, a.refusal()
	}
	member := func(name string) payload.Value { return root.Child(payload.Step{Key: name}) }
	for _, name := range []string{"specversion", "id", "source", "type", "time", "datacontenttype", "data_base64"} {
		if v := member(name); v.Kind() == payload.String {
			a.text[name] = v.Text()
		} else if v.Exists() && v.Kind() != payload.Null {
			a.mistake(name, "must be a string, not "+v.Kind().String())
		}
	}
	data, dataType := member("data"), a.text["datacontenttype"]
	raw := data.Raw()
	if encoded, ok := a.text["data_base64"]; ok {
		var err error
		if raw, err = base64.StdEncoding.DecodeString(encoded); err != nil || data.Exists() && data.Kind() != payload.Null {
			a.mistake("data_base64", "must be base64, and cannot be given beside data")
		}
	} else if data.Kind() == payload.String && dataType != "" && !strings.Contains(strings.ToLower(dataType), "json") {
		raw = data.Bytes() // what binary mode would have sent
	}
	return a.complete(&Event{Data: payload.New(raw, dataType, "", body.Limit())})
}

// attributes are an event's context, from either mode.
type attributes struct {
	prefix   string // of their names in the request
	text     map[string]string
	mistakes []problem.Mistake
}

// mistake notes the first thing wrong with an attribute.
func (a *attributes) mistake(name, detail string) {
	for _, m := range a.mistakes {
		if m.Path == a.prefix+name {
			return
		}
	}
	a.mistakes = append(a.mistakes, problem.Mistake{Path: a.prefix + name, Detail: detail})
}

func (a *attributes) refusal() error {
	err := problem.New(http.StatusUnprocessableEntity, "invalid_cloudevent", "the request is not a valid CloudEvent",
		`Give specversion "1.0", id, source and type, and correct each attribute that is listed.`)
	err.Errors = a.mistakes
	return err
}

func (a *attributes) complete(e *Event) (*Event, error) {
	for _, name := range []string{"specversion", "id", "source", "type"} {
		if a.text[name] == "" {
			a.mistake(name, "is required")
		}
	}
	if a.text["specversion"] != "1.0" {
		a.mistake("specversion", "must be 1.0")
	}
	if text, ok := a.text["time"]; ok {
		if _, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err != nil {
			a.mistake("time", "must be an RFC 3339 timestamp")
		}
	}
	if a.mistakes != nil {
		return nil, a.refusal()
	}
	e.Type = a.text["type"]
	if err := pipeline.CheckType(e.Type); err != nil {
		return nil, err
	}
	e.Key = fmt.Sprintf("ce:%x", sha256.Sum256(fmt.Appendf(nil, "%q%q", a.text["source"], a.text["id"])))
	return e, nil
}
