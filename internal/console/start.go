package console

import (
	"cmp"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
)

const pullURL = "pull:"

// guide is how far a tenant has come towards its first delivered event.
type guide struct {
	Form form
	// Route is nil until there is one, and then the rest are about it.
	Route        *catalog.RouteView
	Source       source
	Endpoint     catalog.EndpointView
	Send, Listen string
	Event        *manage.Event
	Delivery     *manage.Delivery
	Refusal      *manage.RefusalRecord
	Delivered    bool
}

func startForm() form {
	return form{{Fields: []field{
		{Name: "type", Label: "Where do events come from?", Choices: sourceTypes(), Help: "A provider, or application for your own code."},
		{Name: "url", Label: "Where should they go?", Example: "https://example.com/webhooks", Help: "A public HTTPS URL. Leave it blank to receive them on your own machine."},
	}}, {"The provider has given me a secret", []field{
		{Name: "secret", Label: "Provider's secret or public key", Kind: secretField, Help: "If blank, one is made for you to give to the provider."},
	}}}
}

func showStart(r *request) error {
	g := guide{Form: startForm().fill(r, nil)}
	latest := manage.Paging{Limit: 1}.Briefly()
	found, err := r.service.Routes().List(r.Caller, r.Tenant, manage.ResourceQuery{Paging: recent})
	for _, route := range found.Items {
		if route.Active && route.From != catalog.AlertSource {
			g.Route = &route
			break
		}
	}
	if err != nil {
		return err
	} else if g.Route == nil {
		return r.show("start", "Get started", g)
	}
	from, sourceErr := r.service.Sources().Get(r.Caller, r.Tenant, g.Route.From)
	to, endpointErr := r.service.Endpoints().Get(r.Caller, r.Tenant, g.Route.To)
	events, eventsErr := r.service.Events(r.ctx, r.Caller, r.Tenant, manage.EventQuery{Paging: latest, Source: from.Name})
	deliveries, deliveriesErr := r.service.Deliveries(r.ctx, r.Caller, r.Tenant, manage.DeliveryQuery{Paging: latest, Endpoint: to.Name})
	refusals, refusalsErr := r.service.Refusals(r.ctx, r.Caller, r.Tenant, from.Name)
	if err := cmp.Or(sourceErr, endpointErr, eventsErr, deliveriesErr, refusalsErr); err != nil {
		return err
	}
	g.Source, g.Endpoint = r.describeSource(from, nil), to
	g.Send, g.Listen = r.sendCommand(g.Source), r.listenCommand(to)
	g.Event, g.Delivery, g.Refusal = first(events.Items), first(deliveries.Items), first(refusals.Items)
	g.Delivered = g.Delivery != nil && g.Delivery.State == model.Delivered
	return r.show("start", "Get started", g)
}

func first[T any](items []T) *T {
	if len(items) == 0 {
		return nil
	}
	return &items[0]
}

// setUp makes a source, an endpoint and a route between them. If one is refused, it takes back the others.
func setUp(r *request) (err error) {
	from := catalog.SourceSpec{Name: r.Sent("type"), Type: r.Sent("type")}
	from.Secret = r.Sent("secret")
	to := catalog.EndpointSpec{Name: "my-app", URL: cmp.Or(r.Sent("url"), pullURL)}

	madeSource, err := r.service.Sources().Create(r.ctx, r.Caller, r.Tenant, encode(from))
	if err != nil {
		return err
	}
	madeEndpoint, err := r.service.Endpoints().Create(r.ctx, r.Caller, r.Tenant, encode(to))
	if err == nil {
		route := catalog.RouteSpec{Name: from.Name + "-to-" + to.Name, From: from.Name, To: to.Name}
		if _, err = r.service.Routes().Create(r.ctx, r.Caller, r.Tenant, encode(route)); err != nil {
			_ = r.service.Endpoints().Delete(r.ctx, r.Caller, r.Tenant, to.Name) // the first error is the one to tell
		}
	}
	if err != nil {
		_ = r.service.Sources().Delete(r.ctx, r.Caller, r.Tenant, from.Name)
		return err
	}
	sources.revealIssued(r, madeSource)
	endpoints.revealIssued(r, madeEndpoint)
	return nil
}
