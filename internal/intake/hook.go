package intake

import (
	"context"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/cloudevent"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

// Hook verifies a provider's request and takes its event in. After a handshake the receipt is zero.
func (in *Intake) Hook(ctx context.Context, source *catalog.Source, r signature.Request) (signature.Reply, Receipt, error) {
	now := time.Now()
	verified, err := source.Verifier(now).Verify(r, now)
	switch {
	case err != nil:
		return verified.Reply, Receipt{}, in.Refuse(Refusal{Source: source, Header: r.Header, Body: r.Body.Raw, Unverified: new(r)}, err)
	case verified.Handshake:
		return verified.Reply, Receipt{}, nil
	case source.Paused:
		return signature.Reply{}, Receipt{}, in.Refuse(Refusal{Source: source, Header: r.Header, Body: r.Body.Raw}, paused())
	}
	s := Submission{
		Source: source, Consumer: source.Consumer, Type: verified.Type, Key: verified.ID,
		Header: r.Header, Forward: verified.Headers, Body: verified.Body,
	}
	// A named provider's events are what that provider says they are.
	if source.Type == "hmac" || source.Type == "token" || source.Type == "standard-webhooks" {
		if event, _ := cloudevent.Parse(s.Header, s.Body); event != nil {
			s.adopt(event)
		}
	}
	receipt, err := in.Submit(ctx, s)
	return verified.Reply, receipt, err
}

// adopt fills in what a submission lacks from its CloudEvent.
func (s *Submission) adopt(event *cloudevent.Event) {
	if s.Type == "" {
		s.Type = event.Type
	}
	if s.Key == "" {
		s.Key = event.Key
	}
	for name, values := range event.Header {
		s.Forward = append(s.Forward, signature.Header{Name: name, Value: values[0]})
	}
}

func paused() error {
	err := problem.New(http.StatusServiceUnavailable, "source_paused", "the source is paused", "Send the event again once the source is resumed.")
	err.RetryAfter = time.Minute
	return err
}
