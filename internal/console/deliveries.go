package console

import (
	"cmp"
	"slices"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
)

// history is a delivery with its attempts, oldest first.
type history struct {
	manage.Delivery
	Tries []manage.Attempt
}

func (r *request) history(d manage.Delivery) (history, error) {
	attempts, err := r.service.Attempts(r.ctx, r.Caller, r.Tenant, d.ID)
	slices.Reverse(attempts.Items)
	return history{d, attempts.Items}, err
}

// EndpointLabel names an endpoint. A consumer knows its own by their URLs.
func (v view) EndpointLabel(name string) string {
	if v.Portal != nil {
		if e, err := v.service.Endpoints().Get(v.Caller, v.Tenant, name); err == nil {
			return e.URL
		}
	}
	return name
}

func showDeliveries(r *request) error {
	q := manage.DeliveryQuery{
		Paging: r.pagingInPeriod(), State: model.DeliveryState(r.Param("state")), Endpoint: r.Param("endpoint"),
		Type: r.Param("type"), Cause: r.Param("cause"),
	}
	if r.Portal == nil {
		q.EventID, q.Consumer = r.Param("event"), r.Param("consumer")
	}
	deliveries, err := r.service.Deliveries(r.ctx, r.Caller, r.Tenant, q)
	choices, endpointsErr := endpointNames(r)
	if err = cmp.Or(r.keepMistake(err), endpointsErr); err != nil {
		return err
	}
	if q.Endpoint != "" && !slices.Contains(choices, q.Endpoint) {
		if r.Portal != nil {
			return noSuchPage()
		}
		choices = append(choices, q.Endpoint)
	}
	return r.show("deliveries", "Deliveries", struct {
		manage.List[manage.Delivery]
		Endpoints []string
	}{deliveries, choices})
}

func showDelivery(r *request) error {
	detail, err := r.service.Delivery(r.ctx, r.Caller, r.Tenant, r.PathValue("id"))
	if err != nil {
		return err
	}
	past, err := r.history(detail.Delivery)
	if err != nil {
		return err
	}
	return r.show("delivery", cmp.Or(detail.Type, detail.ID), struct {
		manage.DeliveryDetail
		History history
	}{detail, past})
}

func retry(r *request) error {
	_, err := r.service.Retry(r.ctx, r.Caller, r.Tenant, r.Sent("delivery"))
	return r.doneUnless(err, "retried")
}

func cancel(r *request) error {
	_, err := r.service.Cancel(r.ctx, r.Caller, r.Tenant, r.Sent("delivery"))
	return r.doneUnless(err, "cancelled")
}

func downloadDelivery(r *request) error {
	detail, err := r.service.Delivery(r.ctx, r.Caller, r.Tenant, r.PathValue("id"))
	if err != nil {
		return err
	}
	return r.download(detail.ID, detail.Content)
}
