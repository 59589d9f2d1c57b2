package console

import (
	"cmp"
	"slices"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/signature"
)

var sources = resource[catalog.SourceSpec, catalog.SourceView]{
	noun: "source", form: sourceForm,
	in: func(s *manage.Service) manage.Resources[catalog.SourceSpec, catalog.SourceView] {
		return s.Sources().Resources
	},
	spec:   func(v catalog.SourceView) catalog.SourceSpec { return v.SourceSpec },
	issued: func(v catalog.SourceView) (string, string) { return v.Secret, v.Token },
	secret: credential{Label: "Source secret", Hint: "Give it to the provider, with the source's URL. It is shown only now."},
	token:  credential{Label: "Application token", Hint: "Your code publishes with it. It is shown only now."},
}

func sourceTypes() []string {
	return append([]string{catalog.TypeApplication}, signature.Providers()...)
}

func sourceForm(*request) (form, error) {
	return form{
		{Fields: []field{
			{Name: "name", Label: "Name", Required: true, Fixed: true, Example: "payments", Help: "The last part of its URL."},
			{Name: "type", Label: "Type", Choices: append(sourceTypes(), catalog.TypeSTOMP), Help: "A provider, your own application, or a broker's queue."},
			{Name: "secret", Label: "Provider's secret", Kind: secretField, Help: "The signing secret or public key that the provider shows. If blank, it is kept, or made for you."},
		}},
		{"Intake", []field{
			{Name: "consumer", Label: "Consumer", Example: "cus_A1", Help: "The customer that its events belong to."},
			{Name: "on_refusal", Label: "When a contract or transform refuses", Choices: []string{"", "refuse", "keep"}, Help: "Keep stores the event as rejected, for senders that never retry."},
			{Name: "body_limit", Label: "Body limit", Example: "25MiB"},
			{Name: "duplicate_window", Label: "Duplicate window", Example: "7d"},
		}},
		{"Broker", append([]field{{Name: "url", Label: "Broker's URL", Example: "stomp://broker.example.com:61613"}}, brokerFields()...)},
		moreSettings(`{"tolerance": "10m"}`),
	}, nil
}

func brokerFields() []field {
	return []field{
		{Name: "destination", Label: "Destination", Example: "/queue/events"},
		{Name: "login", Label: "Login"},
		{Name: "passcode", Label: "Passcode", Kind: secretField, Help: "If blank, it is kept."},
	}
}

func moreSettings(example string) fieldGroup {
	return fieldGroup{"More settings", []field{{Name: "more", Label: "Any other field of the API, as JSON", Kind: restField, Example: example}}}
}

// sourceNames includes the built-in source of alerts.
func sourceNames(r *request) ([]string, error) {
	found, err := names(r, r.service.Sources().Resources, func(v catalog.SourceView) string { return v.Name })
	return append(found, catalog.AlertSource), err
}

// source is a source with its address and health.
type source struct {
	catalog.SourceView
	Address, Status string
}

func (r *request) describeSource(v catalog.SourceView, alerts []monitor.Notice) source {
	s := source{v, r.Site.URL + "/hooks/" + r.Tenant + "/" + v.Name, "active"}
	switch {
	case v.Type == catalog.TypeApplication:
		s.Address = r.Site.URL + "/api/v1/publish/{type}"
	case v.Type == catalog.TypeSTOMP:
		s.Address = v.URL + v.Destination
	case r.Tenant == model.DefaultTenant:
		s.Address = r.Site.URL + "/hooks/" + v.Name
	}
	switch {
	case v.Paused:
		s.Status = "paused"
	case v.Link != nil && v.Link.State != model.LinkConnected:
		s.Status = string(v.Link.State)
	case slices.ContainsFunc(alerts, func(n monitor.Notice) bool { return n.Source == v.Name }):
		s.Status = "refusing"
	}
	return s
}

func (r *request) alerts() (manage.List[monitor.Notice], error) {
	return r.service.Alerts(r.ctx, r.Caller, r.Tenant, manage.Paging{Limit: manage.MaxLimit})
}

func showSources(r *request) error {
	page, err := sources.page(r)
	alerts, alertsErr := r.alerts()
	if err = cmp.Or(err, alertsErr); err != nil {
		return err
	}
	list := manage.List[source]{Next: page.Next}
	for _, v := range page.Items {
		list.Items = append(list.Items, r.describeSource(v, alerts.Items))
	}
	return r.show("sources", "Sources", list)
}

func showSource(r *request) error {
	if r.PathValue("name") == catalog.AlertSource {
		return r.redirect(r.Base + "/events?source=" + catalog.AlertSource)
	}
	v, err := sources.get(r)
	if err != nil {
		return err
	}
	alerts, alertsErr := r.alerts()
	refusals, refusalsErr := r.service.Refusals(r.ctx, r.Caller, r.Tenant, v.Name)
	leaving, routesErr := r.service.Routes().List(r.Caller, r.Tenant, manage.ResourceQuery{Paging: recent, Source: v.Name})
	events, eventsErr := r.service.EventOutcomes(r.ctx, r.Caller, r.Tenant, manage.EventQuery{Paging: recent, Source: v.Name})
	if err := cmp.Or(alertsErr, refusalsErr, routesErr, eventsErr); err != nil {
		return err
	}
	s := r.describeSource(v, alerts.Items)
	return r.show("source", v.Name, struct {
		source
		Command  string
		Refusals []manage.RefusalRecord
		Routes   manage.List[catalog.RouteView]
		Events   []manage.EventOutcome
	}{s, r.sendCommand(s), upTo(recent.Limit, refusals.Items), leaving, events.Items})
}

// recent is the start of a list, on a page about something else.
var recent = manage.Paging{Limit: 8}.Briefly()
