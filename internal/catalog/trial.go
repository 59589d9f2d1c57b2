package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/cloudevent"
	"github.com/hooklab/hooklab/internal/contract"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

// Sample is an event to try routes on. It needs no signature, and is stored nowhere.
type Sample struct {
	// Type is needed only where the source would not find it in the headers or body.
	Type, Consumer string
	Header         http.Header
	Body           []byte
}

// Trial is what a source's contracts and routes make of a Sample.
type Trial struct {
	Type   string       `json:"type"`
	Routes []RouteTrial `json:"routes"`
	// Refusal is what intake would refuse the event for, in which case there are no deliveries.
	Refusal    *problem.Error `json:"refusal,omitempty"`
	Deliveries int            `json:"deliveries"`
}

// RouteTrial is what one route makes of a Sample.
type RouteTrial struct {
	Route    string   `json:"route"`
	Endpoint string   `json:"endpoint"`
	Matched  bool     `json:"matched"`
	Reasons  []string `json:"reasons,omitempty" doc:"Why it does not match."`
	Body     string   `json:"body,omitempty" doc:"What it would send, if that is not the body as it came."`
	Ordered  bool     `json:"ordered,omitempty"`
	Error    string   `json:"error,omitempty" doc:"Why its transform fails."`
}

// Try tries a Sample on the routes that may get its consumer's events.
func (c *Catalog) Try(tenant, source string, sample Sample) (*Trial, error) {
	s := c.Source(tenant, source)
	if s == nil {
		return nil, notFound(RecordSource, source)
	}
	return s.try(sample, c.Routes(s, cmp.Or(s.Consumer, sample.Consumer)), func(eventType string) *contract.Contract {
		return c.Contract(s, eventType)
	}), nil
}

// Try tries a Sample on all of a source's routes. It needs none of the file's secrets.
func (f *File) Try(source string, sample Sample) (*Trial, error) {
	c := newChecker() // ParseFile has reported what matters
	s := alertSource(0, model.DefaultTenant)
	if i := slices.IndexFunc(f.Sources, func(s SourceSpec) bool { return s.Name == source }); i >= 0 {
		s = compileSource(c, &resource{name: source}, f.Sources[i])
	} else if source != AlertSource {
		return nil, notFound(RecordSource, source)
	}
	endpoints := map[string]*Endpoint{}
	for _, spec := range f.Endpoints {
		endpoints[spec.Name] = &Endpoint{Consumer: spec.Consumer}
	}
	var routes []*pipeline.Route
	var closed []RouteTrial
	consumer := cmp.Or(s.Consumer, sample.Consumer)
	for _, spec := range f.Routes {
		switch to := endpoints[spec.To]; {
		case spec.From != source:
		case to.Serves(consumer):
			routes = append(routes, compileRoute(c, spec))
		default:
			reason := fmt.Sprintf("consumer: the endpoint's is %s, and the event's is %s", cmp.Or(to.Consumer, "none"), cmp.Or(consumer, "none"))
			closed = append(closed, RouteTrial{Route: spec.Name, Endpoint: spec.To, Reasons: []string{reason}})
		}
	}
	trial := s.try(sample, routes, func(eventType string) *contract.Contract {
		for _, spec := range f.Contracts {
			if spec.Source == source && spec.Type == eventType {
				return compileContract(c, spec.ContractSpec)
			}
		}
		return nil
	})
	trial.Routes = append(trial.Routes, closed...)
	return trial, nil
}

func (s *Source) try(sample Sample, routes []*pipeline.Route, contractFor func(string) *contract.Contract) *Trial {
	event := s.identify(sample)
	trial := &Trial{Type: event.Type, Routes: []RouteTrial{}}
	for _, v := range pipeline.Explain(event, routes) {
		r := RouteTrial{v.Route.Name, v.Route.To, v.Matched, v.Reasons, string(v.Body), v.OrderKey != "", ""}
		if v.Err != nil {
			r.Error = v.Err.Error()
		}
		trial.Routes = append(trial.Routes, r)
	}
	deliveries, err := pipeline.Plan(event, routes)
	if trial.Refusal, _ = errors.AsType[*problem.Error](cmp.Or(s.admit(event, contractFor(event.Type)), err)); trial.Refusal == nil {
		trial.Deliveries = len(deliveries)
	}
	return trial
}

// admit makes the checks that come before routing.
func (s *Source) admit(event *pipeline.Event, rules *contract.Contract) error {
	if int64(len(event.Body.Raw)) > s.BodyLimit {
		return problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
			fmt.Sprintf("the body is larger than %d bytes", s.BodyLimit), "Raise the source's body_limit.")
	}
	body := event.Body
	if s.Type == TypeApplication {
		envelope, err := cloudevent.Parse(event.Header, body)
		if err != nil {
			return err
		}
		if envelope != nil {
			body = envelope.Data
		} else if !body.Root().Exists() {
			return payload.Validate(body.Raw)
		}
	}
	if rules == nil {
		return nil
	}
	return rules.Check(event.Header, body)
}

// identify gives a sample the type and headers that it would have from its sender.
func (s *Source) identify(sample Sample) *pipeline.Event {
	header := http.Header{"Content-Type": {"application/json"}}
	maps.Copy(header, sample.Header)
	body := payload.New(sample.Body, header.Get("Content-Type"), header.Get("Content-Encoding"), s.BodyLimit)
	event := &pipeline.Event{Type: sample.Type, Header: header, Body: body}
	config := s.SignatureConfig(time.Now())
	if s.Type == TypeSTOMP {
		config = signature.Config{Provider: "token", Type: s.TypeFields}
		if len(config.Type) == 0 {
			config.Type = []signature.Field{{Header: "type"}}
		}
	}
	// GitHub adds the body's action to the type that its header gives.
	if found := typeFromProvider(config, event); sample.Type == "" || strings.HasPrefix(found, sample.Type+".") {
		event.Type = found
	}
	return event
}

// typeFromProvider signs an event with a throwaway key and verifies it, so that its type
// is found just as intake finds it. It gives "" for what the provider would never send.
func typeFromProvider(config signature.Config, event *pipeline.Event) string {
	const url = "https://hooks.example.com/"
	config.VerificationToken, config.HMAC.SecretEncoding = "", ""
	signing, verifying := signature.NewKeys(config.Provider)
	signer, signerErr := signature.NewSigner(withSecrets(config, []string{signing}))
	verifier, verifierErr := signature.NewVerifier(withSecrets(config, []string{verifying}))
	if signerErr != nil || verifierErr != nil {
		return ""
	}
	now, body := time.Now(), event.Body
	signed, err := signer.Sign(signature.Message{Type: event.Type, URL: url, ContentType: body.ContentType, Body: body.Raw}, now)
	if err != nil {
		return ""
	}
	header := event.Header.Clone()
	for _, h := range signed.Headers {
		header.Set(h.Name, h.Value)
	}
	result, _ := verifier.Verify(signature.Request{
		URL: signed.URL, Header: header, Body: payload.New(signed.Body, body.ContentType, body.ContentEncoding, body.Limit()),
	}, now)
	for _, h := range result.Headers {
		event.Header.Set(h.Name, h.Value)
	}
	return result.Type
}
