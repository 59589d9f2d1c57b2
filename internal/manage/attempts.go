package manage

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

// Attempt is one try at a delivery.
type Attempt struct {
	Number     int           `json:"number"`
	At         time.Time     `json:"at"`
	DurationMS float64       `json:"duration_ms"`
	Outcome    model.Outcome `json:"outcome" enum:"delivered,failed,interrupted"`
	Status     int           `json:"status,omitempty" doc:"The HTTP status, if there was an answer."`
	Cause      string        `json:"cause,omitempty" doc:"A stable name for a failure, such as http_503 or timeout."`
	Detail     string        `json:"detail,omitempty"`
	Excerpt    string        `json:"excerpt,omitempty" doc:"The start of the reply, redacted."`
	Location   string        `json:"location,omitempty" doc:"Where a redirect pointed. None is followed."`
}

func viewAttempt(a model.Attempt) Attempt {
	return Attempt{a.Number, a.At, float64(a.Duration.Microseconds()) / 1000, a.Outcome, a.Status, a.Cause, a.Detail, a.Excerpt, a.Location}
}

// Attempts lists all of a delivery's attempts.
func (s *Service) Attempts(ctx context.Context, c Caller, tenant, id string) (List[Attempt], error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (List[Attempt], error) {
		d, err := s.findDelivery(ctx, c, tenant, id)
		if err != nil {
			return List[Attempt]{}, err
		}
		attempts, err := s.o.Store.Attempts(ctx, d.ID.ID)
		return listOf(attempts, 0, viewAttempt), err
	})
}

// Retry sends a dead or pending delivery now, with the same id and body.
func (s *Service) Retry(ctx context.Context, c Caller, tenant, id string) (Delivery, error) {
	return run(s, c, tenant, Developer.OrConsumer(), func() (Delivery, error) {
		d, err := s.findDelivery(ctx, c, tenant, id)
		if err != nil {
			return Delivery{}, err
		}
		if d.State == model.Dead && s.o.Catalog.EndpointByID(d.EndpointID) == nil && !s.o.Catalog.Dormant(d.EndpointID) {
			return Delivery{}, problem.New(http.StatusConflict, "endpoint_gone", "the delivery's endpoint was deleted",
				"Replay its event, which uses today's routes.")
		}
		// A caller that hangs up must not leave a due delivery that the dispatcher has not heard of.
		ctx, cancel := outlasting(ctx)
		defer cancel()
		n, err := s.o.Store.Retry(ctx, []model.ID{d.ID.ID}, true)
		if err != nil {
			s.o.Dispatcher.Wake(d.EndpointID) // in case it was saved after all
			return Delivery{}, err
		}
		now, err := s.findDelivery(ctx, c, tenant, id)
		if n == 0 {
			if err == nil {
				err = notRetryable(now.State)
			}
			return Delivery{}, err
		}
		s.o.Dispatcher.Urge(d.EndpointID)
		s.audit(ctx, c, tenant, "delivery.retry", id, "was "+string(d.State))
		return viewDelivery(now), err
	})
}

func notRetryable(state model.DeliveryState) error {
	detail, fix := fmt.Sprintf("the delivery is %s, and only a dead or pending one is retried", state), "To send it again, replay its event."
	switch state {
	case model.Pending:
		detail, fix = "the delivery waits for an earlier one with the same order key", "Retry the earlier one."
	case model.InFlight:
		detail, fix = "the delivery is being sent just now", "Wait for this attempt to end."
	}
	return problem.New(http.StatusConflict, "not_retryable", detail, fix)
}
