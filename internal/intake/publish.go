package intake

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/cloudevent"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

// Publish takes in an event from an application. Only a CloudEvent may lack its type or an Idempotency-Key.
func (in *Intake) Publish(ctx context.Context, source *catalog.Source, eventType string, header http.Header, raw []byte) (Receipt, error) {
	s, err := published(source, eventType, header, raw)
	if err != nil {
		return Receipt{}, in.Refuse(Refusal{Source: source, Header: header, Body: raw}, err)
	}
	return in.Submit(ctx, s)
}

func published(source *catalog.Source, eventType string, header http.Header, raw []byte) (Submission, error) {
	if source.Paused {
		return Submission{}, paused()
	}
	consumer, err := publishedConsumer(source, header)
	if err != nil {
		return Submission{}, err
	}
	s := Submission{
		Source: source, Consumer: consumer, Type: eventType, Key: header.Get("Idempotency-Key"), Header: header,
		Body: payload.New(raw, header.Get("Content-Type"), header.Get("Content-Encoding"), source.BodyLimit),
	}
	s.SameBytes = s.Key != ""
	event, err := cloudevent.Parse(header, s.Body)
	if err != nil {
		return Submission{}, err
	}
	if event != nil {
		s.adopt(event)
	}

	switch {
	case s.Type == "":
		err = problem.New(http.StatusBadRequest, "invalid_event_type", "the event has no type",
			"Post to /api/v1/publish/{type}, or send a CloudEvent.")
	case s.Key == "":
		err = problem.New(http.StatusBadRequest, "idempotency_key_missing", "the request has no Idempotency-Key header",
			"Send a key that is unique to this event, such as a UUID, and the same one on every retry.")
	case len(s.Key) > maxShownKey:
		err = problem.New(http.StatusBadRequest, "idempotency_key_too_long",
			fmt.Sprintf("the Idempotency-Key is longer than %d bytes", maxShownKey), "Send a shorter key, such as a UUID or a hash.")
	case event == nil:
		err = s.requireJSON()
	case event.Type != s.Type:
		err = problem.New(http.StatusUnprocessableEntity, "invalid_cloudevent", "the CloudEvent's type is not the one in the URL",
			"Make them the same, or post to /api/v1/publish.")
	}
	return s, err
}

func publishedConsumer(source *catalog.Source, header http.Header) (string, error) {
	named := header.Values("Hooklab-Consumer")
	if len(named) == 0 {
		return source.Consumer, nil
	}
	// An empty or doubled header is a bug at the sender, and guessing could send the event to the wrong customer.
	if len(named) > 1 || named[0] == "" || named[0] != cmp.Or(source.Consumer, named[0]) {
		return "", problem.New(http.StatusBadRequest, "invalid_consumer",
			"Hooklab-Consumer is empty, is repeated, or is not the one consumer that this source has",
			"Name one consumer, or leave the header out.")
	}
	return named[0], catalog.CheckConsumer(named[0])
}

// requireJSON also corrects the label that curl and others put on a body by default, which would mislead receivers.
func (s *Submission) requireJSON() error {
	b := s.Body
	if b.ContentType == "" || strings.HasPrefix(strings.ToLower(b.ContentType), "application/x-www-form-urlencoded") {
		s.Body = payload.New(b.Raw, "application/json", b.ContentEncoding, b.Limit())
	}
	text, err := s.Body.Decoded()
	if err != nil {
		return err
	}
	if text == nil && len(b.Raw) > 0 {
		return problem.New(http.StatusUnprocessableEntity, "invalid_json", "the body is not the gzip that its Content-Encoding says it is",
			"Compress the JSON with gzip, or leave the header out.")
	}
	return payload.Validate(text)
}
