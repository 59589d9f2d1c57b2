package console

import (
	"cmp"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/monitor"
)

var endpoints = resource[catalog.EndpointSpec, catalog.EndpointView]{
	noun: "endpoint", form: endpointForm,
	in: func(s *manage.Service) manage.Resources[catalog.EndpointSpec, catalog.EndpointView] {
		return s.Endpoints().Resources
	},
	spec:   func(v catalog.EndpointView) catalog.EndpointSpec { return v.EndpointSpec },
	issued: func(v catalog.EndpointView) (string, string) { return v.Secret, v.Token },
	secret: credential{Label: "Signing secret", Hint: "The receiver verifies deliveries with it, using any Standard Webhooks library."},
	token:  credential{Label: "Pull token", Hint: "It pulls this endpoint's deliveries, and opens nothing else. It is shown only now."},
}

func endpointForm(*request) (form, error) {
	return form{
		{Fields: []field{
			{Name: "name", Label: "Name", Required: true, Fixed: true, Example: "billing"},
			{Name: "url", Label: "URL", Required: true, Example: "https://example.com/webhooks", Help: "An HTTPS URL, a broker's stomp:// URL, or pull: for a machine that has no public address."},
			{Name: "consumer", Label: "Consumer", Fixed: true, Help: "The customer whose events it gets, or * for everyone's. It never changes."},
		}},
		{"Delivery", []field{
			{Name: "retry", Label: "Waits between attempts", Kind: listField, Example: "5s, 30s, 5m, 30m, 2h", Help: "For a single attempt, write an empty pair of square brackets."},
			{Name: "timeout", Label: "Timeout", Example: "15s"},
			{Name: "rate", Label: "Rate limit", Example: "50/s"},
			{Name: "concurrency", Label: "Attempts at once", Kind: numberField, Example: "64"},
			{Name: "circuit", Label: "Circuit", Kind: jsonField, Example: `{"failures": 5, "pause": "30s"}`},
		}},
		{"Signing and headers", []field{
			{Name: "secret", Label: "Signing secret", Kind: secretField, Help: "If blank, it is kept, or made for you."},
			{Name: "sign_as", Label: "Sign as", Example: "stripe", Help: "A provider whose signature the receiver already verifies. The default is Standard Webhooks."},
			{Name: "headers", Label: "More headers", Kind: jsonField, Example: `{"Authorization": "Bearer …"}`, Help: "Values read back as [redacted], which keeps them."},
		}},
		{"Broker", brokerFields()},
		moreSettings(`{"retry_on": [404]}`),
	}, nil
}

func endpointNames(r *request) ([]string, error) {
	return names(r, r.service.Endpoints().Resources, func(v catalog.EndpointView) string { return v.Name })
}

// endpoint is an endpoint with its health.
type endpoint struct {
	catalog.EndpointView
	Health manage.EndpointHealth
}

// Status is the one word that matters most.
func (e endpoint) Status() string {
	switch alerts := e.Health.Alerts; {
	case e.Paused:
	case e.Health.Circuit == "open":
		return "circuit_open"
	case e.Link != nil && e.Link.State.Troubled():
		return string(e.Link.State)
	case len(alerts) == 1 && alerts[0].Kind == monitor.DeadLetters:
		return alerts[0].Kind // it may well be delivering again
	}
	return e.Health.Status
}

func (r *request) endpointPage() (list manage.List[endpoint], err error) {
	page, err := endpoints.page(r)
	healths, healthErr := r.service.EndpointHealths(r.ctx, r.Caller, r.Tenant, r.resourceQuery())
	byName := map[string]manage.EndpointHealth{}
	for _, h := range healths.Items {
		byName[h.Endpoint] = h
	}
	for _, v := range page.Items {
		list.Items = append(list.Items, endpoint{v, byName[v.Name]})
	}
	list.Next = page.Next
	return list, cmp.Or(err, healthErr)
}

func showEndpoints(r *request) error {
	list, err := r.endpointPage()
	if err != nil {
		return err
	}
	return r.show("endpoints", "Endpoints", list)
}

// endpointDetail is what the console and the portal both show of an endpoint.
type endpointDetail struct {
	endpoint
	Traffic    traffic
	Deliveries []manage.Delivery
}

func (r *request) endpointDetail() (d endpointDetail, err error) {
	if d.EndpointView, err = endpoints.get(r); err != nil {
		return d, err
	}
	var healthErr, trafficErr error
	d.Health, healthErr = r.service.EndpointHealth(r.ctx, r.Caller, r.Tenant, d.Name)
	d.Traffic, trafficErr = r.traffic(d.Name, d.CreatedAt)
	deliveries, err := r.service.Deliveries(r.ctx, r.Caller, r.Tenant, manage.DeliveryQuery{Paging: recent, Endpoint: d.Name})
	d.Deliveries = deliveries.Items
	return d, cmp.Or(healthErr, trafficErr, err)
}

func showEndpoint(r *request) error {
	detail, err := r.endpointDetail()
	arriving, routesErr := r.service.Routes().List(r.Caller, r.Tenant, manage.ResourceQuery{Paging: recent, Endpoint: detail.Name})
	if err = cmp.Or(err, routesErr); err != nil {
		return err
	}
	return r.show("endpoint", detail.Name, struct {
		endpointDetail
		Routes  manage.List[catalog.RouteView]
		Command string
	}{detail, arriving, r.listenCommand(detail.EndpointView)})
}

func sendTest(r *request) error {
	ask := manage.TestEvent{Type: r.Sent("test_type"), Body: []byte(r.Sent("test_body"))}
	sent, err := r.service.TestEndpoint(r.ctx, r.Caller, r.Tenant, r.PathValue("name"), ask)
	if err != nil {
		return err
	}
	return r.done(r.Base+"/deliveries/"+sent.DeliveryID, "tested")
}

func revealSecret(r *request) error {
	secret, err := r.service.EndpointSecret(r.ctx, r.Caller, r.Tenant, r.PathValue("name"))
	endpoints.reveal(r, catalog.Rotated{Secret: secret.Secret, OldCredentialUntil: secret.OldCredentialUntil})
	return err
}
