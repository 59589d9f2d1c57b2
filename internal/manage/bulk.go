package manage

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

// Bulk is an action, and what to do it to. A field that is left out selects all.
type Bulk struct {
	Action   model.Action `json:"action" enum:"retry,discard,cancel,replay" doc:"Retry or discard dead letters, cancel pending deliveries, or replay events."`
	Rejected bool         `json:"rejected,omitempty" doc:"Replay or discard rejected events instead."`
	Endpoint string       `json:"endpoint,omitempty" doc:"Only this endpoint's. A replay goes only there, where a route leads."`
	Deleted  bool         `json:"deleted,omitempty" doc:"Discard only the dead letters of endpoints that were deleted."`
	Source   string       `json:"source,omitempty"`
	Consumer string       `json:"consumer,omitempty" doc:"The event's consumer."`
	Type     string       `json:"type,omitempty" doc:"An exact event type, or a pattern such as order.*"`
	Cause    string       `json:"cause,omitempty" doc:"Only dead letters with this cause."`
	Since    time.Time    `json:"since,omitzero" doc:"Only what was made at or after this time."`
	Until    time.Time    `json:"until,omitzero" doc:"Only what was made before this time."`
	AsOf     time.Time    `json:"as_of,omitzero" doc:"From a count: leave what has come, or died, since then. The default is now."`
}

func (b Bulk) stock() store.Stock {
	switch {
	case b.Rejected:
		return store.RejectedEvents
	case b.Action == model.Cancel:
		return store.OpenDeliveries
	case b.Action == model.Replay:
		return store.AcceptedEvents
	}
	return store.DeadLetters
}

// check refuses a field that would have no effect: the job would take more than was meant.
func (b Bulk) check() error {
	var mistakes []problem.Mistake
	refuse := func(wrong bool, path, detail string) {
		if wrong {
			mistakes = append(mistakes, problem.Mistake{Path: path, Detail: detail})
		}
	}
	refuse(b.Action == "" || oneOf("action", b.Action, model.Retry, model.Discard, model.Cancel, model.Replay) != nil,
		"action", "must be retry, discard, cancel or replay")
	refuse(b.Rejected && b.Action != model.Replay && b.Action != model.Discard, "rejected", "goes only with replay or discard")
	refuse(b.Rejected && b.Endpoint != "", "endpoint", "does not go with rejected events, which no endpoint has had yet")
	refuse(b.Cause != "" && b.stock() != store.DeadLetters, "cause", "goes only with dead letters")
	refuse(b.Deleted && (b.Action != model.Discard || b.Rejected), "deleted", "goes only with discarding dead letters")
	refuse(!b.Until.IsZero() && !b.Since.Before(b.Until), "until", "must be later than since")
	if len(mistakes) > 0 {
		return InvalidParameters(mistakes...)
	}
	_, err := Paging{}.span(map[string]string{"endpoint": b.Endpoint, "source": b.Source, "consumer": b.Consumer, "type": b.Type, "cause": b.Cause})
	return err
}

func (s *Service) selection(ctx context.Context, c Caller, tenant string, b Bulk) (store.Selection, error) {
	f := store.Selection{
		Stock: b.stock(), Tenant: tenant, Source: b.Source, Consumer: b.Consumer, Type: b.Type, Cause: b.Cause,
		Since: b.Since, Until: b.Until, AsOf: s.o.Store.AsOf(b.stock()),
	}
	if err := b.check(); err != nil {
		return f, err
	}
	if c.Consumer != "" && (b.Action != model.Retry || b.Endpoint == "") {
		return f, problem.New(http.StatusForbidden, "forbidden", "a consumer may only retry the dead letters of one of its endpoints",
			"Give the action retry, and the endpoint.")
	}
	if !b.AsOf.IsZero() && b.AsOf.Before(f.AsOf) {
		f.AsOf = b.AsOf
	}
	if b.Deleted || b.Action == model.Retry {
		f.Deleted = &b.Deleted
	}
	if f.Stock == store.AcceptedEvents && b.Source == "" {
		f.ExceptSource = catalog.AlertSource // old alerts and test events would pass for new ones
	}
	if b.Endpoint == "" {
		return f, nil
	}
	switch endpoint, err := s.findEndpoint(c, tenant, b.Endpoint); {
	case err != nil && (c.Consumer != "" || b.Action == model.Replay):
		return f, err
	case err != nil || b.Deleted:
		// It may have been deleted, or have left the file. A misspelt name must not pass for one with nothing to recover.
		if had, err := s.o.Store.HadEndpoint(ctx, tenant, b.Endpoint); !had {
			return f, cmp.Or(err, notFound("endpoint", "endpoints"))
		}
		f.EndpointName = b.Endpoint
	default:
		if f.Endpoint = endpoint.ID; b.Action == model.Replay && endpoint.Consumer != catalog.AnyConsumer {
			f.Consumer = cmp.Or(f.Consumer, endpoint.Consumer)
		}
	}
	return f, nil
}
