package console

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

var routes = resource[catalog.RouteSpec, catalog.RouteView]{
	noun: "route", form: routeForm, in: (*manage.Service).Routes,
	spec: func(v catalog.RouteView) catalog.RouteSpec { return v.RouteSpec },
}

func routeForm(r *request) (form, error) {
	from, sourcesErr := sourceNames(r)
	to, endpointsErr := endpointNames(r)
	return form{
		{Fields: []field{
			{Name: "name", Label: "Name", Required: true, Fixed: true, Example: "paid-invoices"},
			{Name: "from", Label: "From source", Required: true, Linked: true, Suggestions: from},
			{Name: "to", Label: "To endpoint", Required: true, Linked: true, Suggestions: to},
			{Name: "types", Label: "Event types", Kind: typesField, Example: "invoice.paid, customer.*", Help: "Separated by commas. Blank takes every type."},
		}},
		{"Conditions", []field{{
			Name: "when", Label: "All of these must hold", Kind: jsonField, Example: `[{"path": "data.currency", "equals": "eur"}]`,
			Help: "Each has a path or a header, and one of equals, not_equals, in, exists, contains, starts_with and ends_with.",
		}}},
		{"Transform", []field{{
			Name: "transform", Label: "Operations, in order", Kind: jsonField, Help: "Each is set, remove or copy.",
			Example: `[{"set": {"path": "meta.via", "value": "hooklab"}}, {"remove": "sender.email"}, {"copy": {"from": "data.id", "to": "id"}}]`,
		}}},
		{"Order", []field{{Name: "order_by", Label: "Order by", Example: "customer.id", Help: "Events with the same value at this path are delivered one at a time, in order."}}},
		moreSettings(`{"budget": {"operations": 200}}`),
	}, cmp.Or(sourcesErr, endpointsErr)
}

func showRoutes(r *request) error {
	page, err := routes.page(r)
	if err != nil {
		return err
	}
	return r.show("routes", "Routes", page)
}

func showRoute(r *request) error {
	v, err := routes.get(r)
	if err != nil {
		return err
	}
	return r.show("route", v.Name, struct {
		catalog.RouteView
		Conditions, Operations []byte
	}{v, encode(v.When), encode(v.Transform)})
}

func showTester(r *request) error { return r.showTrial(nil) }

func (r *request) showTrial(trial *catalog.Trial) error {
	choices, err := sourceNames(r)
	if err != nil {
		return err
	}
	f := form{{Fields: []field{
		{Name: "source", Label: "Source", Choices: choices, Linked: true},
		{Name: "type", Label: "Event type", Linked: true, Example: "invoice.paid", Help: "Needed only where the source would not find it in the headers or body."},
		{Name: "body", Label: "Body", Kind: jsonField, Example: `{"data": {"currency": "eur"}}`},
	}}, {"Headers and consumer", []field{
		{Name: "headers", Label: "Headers, one a line", Kind: jsonField, Example: "X-GitHub-Event: push"},
		{Name: "consumer", Label: "Consumer"},
	}}}.fill(r, nil)
	for _, field := range f.fields() {
		field.Value = cmp.Or(r.Sent(field.Name), field.Value)
	}
	return r.show("tester", "Route tester", struct {
		Form  form
		Trial *catalog.Trial
	}{f, trial})
}

func tryRoutes(r *request) error {
	sample := catalog.Sample{Type: r.Sent("type"), Consumer: r.Sent("consumer"), Header: http.Header{}, Body: []byte(cmp.Or(r.Sent("body"), "{}"))}
	for line := range strings.Lines(r.Sent("headers")) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			sample.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		} else if strings.TrimSpace(line) != "" {
			return manage.InvalidParameters(problem.Mistake{Path: "headers", Detail: "must be lines such as Name: value"})
		}
	}
	// What is pasted is text. Expanding it would let a small form take a whole body's memory.
	sample.Header.Del("Content-Encoding")
	trial, err := r.service.Try(r.Caller, r.Tenant, r.Sent("source"), sample)
	if err != nil {
		return err
	}
	return r.showTrial(trial)
}
