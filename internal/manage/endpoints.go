package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
)

// TestEventType is the type of a test event that is given no other.
const TestEventType = "hooklab.test"

// TestEvent asks for a test event. All of it may be left out.
type TestEvent struct {
	Type string          `json:"type,omitempty" doc:"The default is hooklab.test."`
	Body json.RawMessage `json:"body,omitempty" doc:"Any JSON. The default names the endpoint and the time."`
}

// TestSent says where to follow a test event.
type TestSent struct {
	EventID    string `json:"event_id"`
	DeliveryID string `json:"delivery_id"`
}

// TestEndpoint sends an event to one endpoint, whatever the routes say. It is signed, retried and listed like any other.
func (s *Service) TestEndpoint(ctx context.Context, c Caller, tenant, name string, ask TestEvent) (TestSent, error) {
	return run(s, c, tenant, Developer.OrConsumer(), func() (TestSent, error) {
		endpoint, err := s.findEndpoint(c, tenant, name)
		if err != nil {
			return TestSent{}, err
		}
		// A consumer must not put an event of its own making into the tenant's network or queue.
		if c.Consumer != "" && (ask.Type != "" || len(ask.Body) > 0) {
			if sub, err := s.Subscriptions(c).Get(name); err != nil || !sub.Editable {
				return TestSent{}, cmp.Or(err, catalog.SetByTenant())
			}
		}
		if ask.Type = cmp.Or(ask.Type, TestEventType); len(ask.Body) == 0 {
			// A name has nothing that JSON would escape.
			ask.Body = fmt.Appendf(nil, `{"test":true,"endpoint":%q,"timestamp":%q}`, name, time.Now().UTC().Format(time.RFC3339))
		}
		if err := cmp.Or(pipeline.CheckType(ask.Type), payload.Validate(ask.Body)); err != nil {
			return TestSent{}, err
		}
		receipt, delivery, err := s.o.Intake.Direct(ctx, endpoint, ask.Type, ask.Body)
		if err == nil {
			s.audit(ctx, c, tenant, "endpoint.test", name, delivery.String())
		}
		return TestSent{receipt.EventID.Text(model.EventPrefix), delivery.String()}, err
	})
}

// EndpointSecret gives the secret that an endpoint's deliveries are signed with, and audits that.
func (s *Service) EndpointSecret(ctx context.Context, c Caller, tenant, name string) (catalog.SecretView, error) {
	return run(s, c, tenant, Access{Role: catalog.RoleOwner, Consumers: !c.NoSecrets}, func() (catalog.SecretView, error) {
		return s.o.Catalog.EndpointSecret(ctx, c.Actor, tenant, c.Consumer, name)
	})
}

func (s *Service) findEndpoint(c Caller, tenant, name string) (*catalog.Endpoint, error) {
	if endpoint := s.o.Catalog.Endpoint(tenant, name); endpoint != nil && c.sees(endpoint) {
		return endpoint, nil
	}
	return nil, notFound("endpoint", "endpoints")
}
