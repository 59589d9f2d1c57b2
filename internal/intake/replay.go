package intake

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

// Replay plans new deliveries for a stored event with today's routes, for one endpoint
// or, if that is 0, for all. A rejected event must also pass today's contract.
func (in *Intake) Replay(ctx context.Context, event *model.Event, endpoint model.ID) (Receipt, error) {
	a, err := in.PlanReplay(ctx, event, endpoint)
	if err != nil {
		return Receipt{}, err
	}
	return in.commit(a)
}

// PlanReplay gives what Replay would commit.
func (in *Intake) PlanReplay(ctx context.Context, event *model.Event, endpoint model.ID) (*store.Accept, error) {
	source := in.Catalog.Source(event.Tenant, event.Source)
	if source == nil {
		return nil, problem.New(http.StatusConflict, "source_gone",
			fmt.Sprintf("the event's source %q no longer exists, so no route applies", event.Source),
			"Make a source of that name with routes, then replay.")
	}
	raw, err := in.Store.Body(ctx, event.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, erased()
	} else if err != nil {
		return nil, err
	}
	s := Submission{
		Source: source, Consumer: event.Consumer, Type: event.Type, Header: Header(event),
		Body: payload.New(raw, event.Forward.Get("Content-Type"), event.Forward.Get("Content-Encoding"), source.BodyLimit),
	}
	if event.State != model.Accepted {
		if err := in.check(s); err != nil {
			return nil, err
		}
	}
	a := &store.Accept{Event: event, Replay: true}
	return a, in.route(s, a, endpoint)
}

// Direct stores an event of the built-in source with one delivery, to an endpoint, whatever the routes say.
func (in *Intake) Direct(ctx context.Context, endpoint *catalog.Endpoint, eventType string, json []byte) (Receipt, model.DeliveryID, error) {
	s := Submission{
		Source: in.Catalog.Source(endpoint.Tenant, catalog.AlertSource), Type: eventType,
		Body: payload.New(json, "application/json", "", 0),
	}
	if endpoint.Consumer != catalog.AnyConsumer {
		s.Consumer = endpoint.Consumer
	}
	a := in.newAccept(s)
	job := in.addJob(a, endpoint, a.Bodies[0])
	receipt, err := in.commitWithinQuota(ctx, a)
	return receipt, job.ID, err
}

func erased() error {
	return problem.New(http.StatusGone, "event_erased", "the event's body was erased or has expired", "Have its sender send it again as a new event.")
}
