// Package intake is the one way in for events, whatever their source: contract,
// routes and transforms, then one commit with the duplicate key and the deliveries.
package intake

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/cloudevent"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/quota"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

// Committer stores an event with its deliveries. The dispatcher is one.
type Committer interface {
	Accept(*store.Accept) error
}

// Intake is safe for concurrent use.
type Intake struct {
	Catalog   *catalog.Catalog
	Store     *store.Store
	Committer Committer
	Quotas    *quota.Keeper
	Observers []Observer
}

// Submission is an event whose sender has been authenticated.
type Submission struct {
	Source   *catalog.Source
	Consumer string
	Type     string
	// Key is the duplicate key. An event without one is never a duplicate.
	Key string
	// SameBytes makes a repeat of Key with another type or body a conflict, not a duplicate.
	SameBytes bool
	// Header is what conditions and contracts see, once Submit has masked its credentials in place.
	Header http.Header
	// Forward goes out with every delivery, beside the body's own headers and the trace.
	Forward []signature.Header
	Body    *payload.Body
}

// Receipt says that an event is on disk.
type Receipt struct {
	EventID    model.ID
	Duplicate  bool // EventID is the original's, and nothing was stored
	Rejected   bool // it was kept, for replay, though a contract or transform refused it
	Deliveries int
}

// Submit takes an event in. Its errors are problems; after any but a 503, nothing was stored.
func (in *Intake) Submit(ctx context.Context, s Submission) (Receipt, error) {
	receipt, err := in.submit(ctx, s)
	if receipt.Duplicate {
		for _, o := range in.Observers {
			o.Repeated(s.Source)
		}
	}
	return receipt, in.Refuse(Refusal{Source: s.Source, Header: s.Header, Body: s.Body.Raw}, err)
}

func (in *Intake) submit(ctx context.Context, s Submission) (receipt Receipt, _ error) {
	err := pipeline.CheckType(s.Type)
	if err != nil {
		if !keeps(s.Source, err) {
			return Receipt{}, err
		}
		s.Type = ""
	}
	maskCredentials(s.Header, s.Source)
	a := in.newAccept(s)
	if err == nil {
		err = in.check(s)
	}
	if err == nil {
		err = in.route(s, a, 0)
	}
	if err != nil && keeps(s.Source, err) {
		a.Event.State, a.Event.Refusal = model.Rejected, err.Error()
		defer func() {
			if receipt.Rejected {
				_ = in.Refuse(Refusal{Source: s.Source, Header: s.Header, Body: s.Body.Raw}, err)
			}
		}()
	} else if err != nil {
		return in.duplicateOr(ctx, a.Key, err)
	}
	if s.Source.Type == catalog.TypeAlerts {
		return in.commit(a) // a tenant at its quota needs its alerts most
	}
	return in.commitWithinQuota(ctx, a)
}

func (in *Intake) newAccept(s Submission) *store.Accept {
	event := in.newEvent(s)
	return &store.Accept{Event: event, Key: duplicateKey(s), Bodies: []store.Body{{ID: event.ID, Data: s.Body.Raw}}}
}

func (in *Intake) commit(a *store.Accept) (Receipt, error) {
	switch err := in.Committer.Accept(a); {
	case err != nil:
		return Receipt{}, Unavailable()
	case a.Gone:
		return Receipt{}, erased()
	case a.Original != nil:
		return repeat(a.Key, a.Original)
	}
	in.TellStored(a)
	return Receipt{EventID: a.Event.ID, Rejected: a.Event.State == model.Rejected && !a.Replay, Deliveries: len(a.Jobs)}, nil
}

// Unavailable is the answer while the database is failing. The dispatcher has logged why.
func Unavailable() *problem.Error {
	err := problem.New(http.StatusServiceUnavailable, "storage_unavailable", "the event could not be stored just now",
		"Send it again with the same id or Idempotency-Key. If it was stored after all, that counts as a duplicate.")
	err.RetryAfter = time.Second
	return err
}

// keeps reports whether a refusal leaves the event stored. A broker would only send its message again.
func keeps(source *catalog.Source, err error) bool {
	p, ok := errors.AsType[*problem.Error](err)
	return ok && source.KeepRefused && (p.Status == http.StatusUnprocessableEntity || source.Type == catalog.TypeSTOMP)
}

// check applies the limit on the decompressed size, and the contract.
func (in *Intake) check(s Submission) error {
	if _, err := s.Body.Decoded(); err != nil {
		return err
	}
	contract := in.Catalog.Contract(s.Source, s.Type)
	if contract == nil {
		return nil
	}
	if event, _ := cloudevent.Parse(s.Header, s.Body); event != nil {
		return contract.Check(s.Header, event.Data)
	}
	return contract.Check(s.Header, s.Body)
}

// route adds the deliveries that today's routes give, to all endpoints or only one, and the bodies of their transforms.
func (in *Intake) route(s Submission, a *store.Accept, only model.ID) error {
	event := &pipeline.Event{Type: s.Type, Header: s.Header, Body: s.Body}
	planned, err := pipeline.Plan(event, in.Catalog.RoutesFor(s.Source, s.Consumer, event))
	if err != nil {
		return err
	}
	for _, p := range planned {
		// The name may have gone to another consumer's endpoint since the routes were read.
		endpoint := in.Catalog.Endpoint(s.Source.Tenant, p.Route.To)
		if endpoint == nil || !endpoint.Serves(s.Consumer) || only != 0 && only != endpoint.ID {
			continue
		}
		body := store.Body{ID: a.Event.ID, Data: s.Body.Raw}
		if p.Body != nil {
			body = in.addBody(a, p.Body)
		}
		if job := in.addJob(a, endpoint, body); p.OrderKey != "" {
			job.OrderKey = []byte(p.OrderKey)
		}
	}
	return nil
}

// addBody stores a transformed body once, however many deliveries share it.
func (in *Intake) addBody(a *store.Accept, data []byte) store.Body {
	for _, body := range a.Bodies {
		if body.ID != a.Event.ID && &body.Data[0] == &data[0] {
			return body
		}
	}
	body := store.Body{ID: in.Store.NextID(), Data: data}
	a.Bodies = append(a.Bodies, body)
	return body
}

func (in *Intake) addJob(a *store.Accept, endpoint *catalog.Endpoint, body store.Body) *store.Job {
	job := &store.Job{
		ID: in.Store.NextDeliveryID(), Endpoint: endpoint.ID, Event: a.Event,
		BodyID: body.ID, Body: body.Data, Size: int64(len(body.Data)),
	}
	a.Jobs = append(a.Jobs, job)
	return job
}
