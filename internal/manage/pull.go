package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

const (
	defaultPullBatch, maxPullBatch = 10, 1000
	defaultPullWait, maxPullWait   = 20 * time.Second, time.Minute
	leasePrefix                    = "lse_"
)

// Puller may pull and settle. A pull shows bodies unredacted and signs them, which takes as much trust as reading the secret.
var Puller = Owner.OrPuller()

// PullRequest asks for deliveries. All of it may be left out.
type PullRequest struct {
	Max   int              `json:"max,omitempty" doc:"The most deliveries to take, up to 1000. The default is 10."`
	Wait  catalog.Duration `json:"wait,omitempty" doc:"How long to wait if none is due, from 0s to 1m. The default is 20s."`
	Lease catalog.Duration `json:"lease,omitempty" doc:"How long the consumer has to settle them, up to 10m. The default is the endpoint's timeout."`
	URL   string           `json:"url,omitempty" doc:"Where the consumer will post them, for a sign_as scheme that signs the URL."`
}

// PulledBatch is what a pull gives.
type PulledBatch struct {
	Items     []PulledDelivery `json:"items" doc:"Longest due first. Empty if the wait ended without any."`
	ExpiresAt time.Time        `json:"expires_at,omitzero" doc:"When their leases end."`
}

// PulledDelivery is the request that an HTTP endpoint would have got.
type PulledDelivery struct {
	ID      string            `json:"id" doc:"The delivery's id and webhook-id, the same on every attempt."`
	Lease   string            `json:"lease" doc:"Give it back with the outcome."`
	EventID string            `json:"event_id"`
	Type    string            `json:"type"`
	Attempt int               `json:"attempt" doc:"Counted from 1."`
	URL     string            `json:"url,omitempty" doc:"The pull's url, with any query that the signature needs."`
	Headers map[string]string `json:"headers" doc:"With the signature, made just now."`
	Body    []byte            `json:"body_base64" doc:"The exact bytes that were signed."`
}

// Pull leases a pull endpoint's due deliveries to the caller.
func (s *Service) Pull(ctx context.Context, c Caller, tenant, name string, ask PullRequest) (PulledBatch, error) {
	return run(s, c, tenant, Puller, func() (PulledBatch, error) {
		batch := PulledBatch{Items: []PulledDelivery{}}
		endpoint, err := s.findPullEndpoint(c, tenant, name)
		if err != nil {
			return batch, err
		}
		pull, err := ask.check(endpoint)
		if err != nil {
			return batch, err
		}
		pulled, err := s.o.Dispatcher.Pull(ctx, endpoint, pull)
		if errors.Is(err, dispatch.ErrStopped) {
			p := problem.New(http.StatusServiceUnavailable, "shutting_down", err.Error(), "Pull again shortly, or from another node.")
			p.RetryAfter, err = time.Second, p
		}
		for _, p := range pulled {
			batch.Items = append(batch.Items, viewPulled(p, ask.URL != ""))
			batch.ExpiresAt = p.Job.Lease.Time().Add(pull.Lease).UTC()
		}
		return batch, err
	})
}

func viewPulled(p dispatch.Pulled, withURL bool) PulledDelivery {
	view := PulledDelivery{
		ID: p.Job.ID.String(), Lease: p.Job.Lease.Text(leasePrefix), EventID: p.Job.Event.ID.Text(model.EventPrefix),
		Type: p.Type, Attempt: p.Job.Attempts + 1, Headers: map[string]string{}, Body: p.Body,
	}
	for _, h := range p.Headers {
		view.Headers[http.CanonicalHeaderKey(h.Name)] = h.Value
	}
	if view.Body == nil {
		view.Body = []byte{}
	}
	if withURL {
		view.URL = p.URL
	}
	return view
}

func (ask PullRequest) check(e *catalog.Endpoint) (dispatch.Pull, error) {
	var wrong mistakes
	pull := dispatch.Pull{
		Max: cmp.Or(ask.Max, defaultPullBatch), URL: ask.URL,
		Wait:  wrong.duration("wait", ask.Wait, defaultPullWait, 0, maxPullWait),
		Lease: wrong.duration("lease", ask.Lease, e.Timeout, time.Millisecond, store.MaxPullLease),
	}
	if pull.Max < 1 || pull.Max > maxPullBatch {
		wrong.add("max", "is not between 1 and %d", maxPullBatch)
	}
	if u, err := url.Parse(ask.URL); ask.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		wrong.add("url", "is not an http:// or https:// URL")
	}
	return pull, wrong.err()
}

// Settlement reports on pulled deliveries.
type Settlement struct {
	Outcomes []Outcome `json:"outcomes" doc:"Up to 1000."`
}

// Outcome has one of Status, Error and Release.
type Outcome struct {
	ID         string `json:"id"`
	Lease      string `json:"lease"`
	Status     int    `json:"status,omitempty" doc:"What an HTTP receiver would answer: 200 is delivered, 500 is retried, 422 is dead."`
	Error      string `json:"error,omitempty" doc:"Why it failed without a status. It is retried."`
	Release    bool   `json:"release,omitempty" doc:"It was not tried, and goes back without using an attempt."`
	RetryAfter int    `json:"retry_after,omitempty" doc:"Seconds, as in Retry-After. With release, how long it stays away; an hour at most."`
	Response   string `json:"response,omitempty" doc:"With a status: text for the attempt's record, which is redacted and cut short."`
}

// Settled says what became of each outcome, in order.
type Settled struct {
	Items []SettledDelivery `json:"items"`
}

// SettledDelivery is what became of one outcome.
type SettledDelivery struct {
	ID      string              `json:"id"`
	Applied bool                `json:"applied" doc:"False if the lease had expired or was settled already, or the delivery was cancelled."`
	State   model.DeliveryState `json:"state,omitempty" enum:"pending,delivered,dead" doc:"Where the outcome left it, if it was applied."`
}

// Settle applies a consumer's outcomes. If one is not valid, it applies none.
func (s *Service) Settle(ctx context.Context, c Caller, tenant, name string, ask Settlement) (Settled, error) {
	return run(s, c, tenant, Puller, func() (Settled, error) {
		settled := Settled{Items: []SettledDelivery{}}
		endpoint, err := s.findPullEndpoint(c, tenant, name)
		if err != nil {
			return settled, err
		}
		reports, err := ask.check()
		if err != nil {
			return settled, err
		}
		states, err := s.o.Dispatcher.Settle(ctx, endpoint, reports)
		for i, state := range states {
			settled.Items = append(settled.Items, SettledDelivery{ask.Outcomes[i].ID, state != "", state})
		}
		return settled, err
	})
}

func (ask Settlement) check() ([]dispatch.Report, error) {
	var wrong mistakes
	if ask.Outcomes == nil || len(ask.Outcomes) > maxPullBatch {
		wrong.add("outcomes", "must be a list of at most %d", maxPullBatch)
		return nil, wrong.err()
	}
	reports := make([]dispatch.Report, len(ask.Outcomes))
	for i, o := range ask.Outcomes {
		path, r := fmt.Sprint("outcomes.", i), &reports[i]
		var ok bool
		if r.ID, ok = model.ParseDeliveryID(o.ID); !ok {
			wrong.add(path+".id", "is not the id of a delivery")
		}
		if r.Lease, ok = model.ParseID(leasePrefix, o.Lease); !ok {
			wrong.add(path+".lease", "is not a lease that a pull gave")
		}
		if o.RetryAfter < 0 {
			wrong.add(path+".retry_after", "is negative")
		}
		r.Reply.RetryAfter = time.Duration(min(o.RetryAfter, math.MaxInt32)) * time.Second
		switch {
		case o.Status >= 200 && o.Status <= 599 && o.Error == "" && !o.Release:
			r.Reply.Status, r.Reply.Body, r.Reply.ContentType = o.Status, []byte(o.Response), "text/plain"
		case o.Status == 0 && o.Error != "" && !o.Release:
			r.Reply.Err = dispatch.ConsumerError(o.Error)
		case o.Status == 0 && o.Error == "" && o.Release:
			r.Reply.Unsent = true
		default:
			wrong.add(path, "must have just one of status (200 to 599), error and release")
		}
	}
	return reports, wrong.err()
}

// findPullEndpoint hides every endpoint but its own from a pull token.
func (s *Service) findPullEndpoint(c Caller, tenant, name string) (*catalog.Endpoint, error) {
	endpoint, err := s.findEndpoint(c, tenant, name)
	switch {
	case err != nil || c.Pulls != 0 && c.Pulls != endpoint.ID:
		return nil, problem.New(http.StatusNotFound, catalog.CodeNotFound, "there is no such endpoint",
			"Check the endpoint's name. A pull endpoint's token opens only that endpoint.")
	case endpoint.Kind != catalog.KindPull:
		return nil, problem.New(http.StatusConflict, "not_a_pull_endpoint", "the gateway sends this endpoint's deliveries itself",
			`Pull from an endpoint whose url is "pull:".`)
	}
	return endpoint, nil
}

// mistakes gathers what is wrong with a request's body.
type mistakes []problem.Mistake

func (m *mistakes) add(path, format string, args ...any) {
	*m = append(*m, problem.Mistake{Path: path, Detail: fmt.Sprintf(format, args...)})
}

func (m *mistakes) duration(path string, text catalog.Duration, fallback, least, most time.Duration) time.Duration {
	if text == "" {
		return fallback
	}
	d, err := text.Parse()
	if err != nil || d < least || d > most {
		m.add(path, "is not a duration between %v and %v", least, most)
	}
	return d
}

func (m mistakes) err() error {
	if len(m) == 0 {
		return nil
	}
	return InvalidBody(m...)
}
