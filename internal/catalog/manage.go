package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/redact"
)

// Running is what the view of a source or an endpoint has beside its spec.
type Running struct {
	Meta
	Paused bool `json:"paused" doc:"A paused endpoint keeps its events."`
	// OldCredentialUntil is zero outside a grace period.
	OldCredentialUntil time.Time   `json:"old_credential_until,omitzero" readOnly:"true" doc:"When the secret or token that was rotated out stops working."`
	Link               *model.Link `json:"link,omitempty" readOnly:"true" doc:"For a stomp source or endpoint: how the connection to its broker is doing."`
}

func (c *Catalog) running(r *resource, url string) Running {
	view := Running{Meta: r.meta(), Paused: r.Paused}
	if scheme, _, _ := strings.Cut(url, ":"); slices.Contains(brokerSchemes, strings.ToLower(scheme)) {
		view.Link = new(c.link(r.kind, r.id, r.Paused))
	}
	for _, list := range []credentials{r.Secrets, r.Tokens} {
		if until := list.graceEnd(time.Now()); until.After(view.OldCredentialUntil) {
			view.OldCredentialUntil = until
		}
	}
	return view
}

// SourceView is a source as the API shows it.
type SourceView struct {
	SourceSpec
	Running
}

// EndpointView is an endpoint as the API shows it.
type EndpointView struct {
	EndpointSpec
	Running
}

// RouteView is a route as the API shows it.
type RouteView struct {
	RouteSpec
	Meta
	Consumer string `json:"consumer,omitempty" readOnly:"true" doc:"Its endpoint's consumer."`
	Active   bool   `json:"active" readOnly:"true" doc:"False while its source or endpoint is out of the config file."`
}

var runningFields = []string{"from_file", "created_at", "updated_at", "paused", "old_credential_until", "link"}

// ManageSources gives the API's access to sources.
func (c *Catalog) ManageSources() Operable[SourceSpec, SourceView] {
	return Operable[SourceSpec, SourceView]{Collection[SourceSpec, SourceView]{catalog: c, rules: sourceRules}}
}

// ManageEndpoints gives the API's access to endpoints.
func (c *Catalog) ManageEndpoints() Operable[EndpointSpec, EndpointView] {
	return Operable[EndpointSpec, EndpointView]{Collection[EndpointSpec, EndpointView]{catalog: c, rules: endpointRules}}
}

// ManageRoutes gives the API's access to routes.
func (c *Catalog) ManageRoutes() Collection[RouteSpec, RouteView] {
	return Collection[RouteSpec, RouteView]{catalog: c, rules: routeRules}
}

var sourceRules = &rules[SourceSpec, SourceView]{
	kind: RecordSource, readOnly: runningFields, mask: maskSource,
	name: func(spec *SourceSpec) *string { return &spec.Name },
	set: func(_ *change, c checker, r *resource, old, spec SourceSpec) issued {
		if spec.Type != old.Type {
			r.keyring = keyring{}
		}
		keep := newCarryOver(c, old.URL, spec.URL)
		keep.broker(&spec.BrokerSpec, old.BrokerSpec)
		keep.tls(&spec.TLSSpec, old.TLSSpec)
		keep.value("verification_token", &spec.VerificationToken, old.VerificationToken, spec.Type == old.Type)
		return r.setSource(c, spec)
	},
	view: func(c *Catalog, r *resource, spec SourceSpec) SourceView {
		return SourceView{maskSource(c.Settings(), spec), c.running(r, spec.URL)}
	},
	reveal: func(v *SourceView, made issued) { v.Secret, v.Token = made.secret, made.token },
}

var endpointRules = &rules[EndpointSpec, EndpointView]{
	kind: RecordEndpoint, readOnly: runningFields, mask: maskEndpoint,
	name: func(spec *EndpointSpec) *string { return &spec.Name },
	set: func(ch *change, c checker, r *resource, old, spec EndpointSpec) issued {
		if r.spec != nil && spec.Consumer != old.Consumer {
			c.at("consumer").rejectf("never changes: keep %s, or make another endpoint", quote(old.Consumer))
		}
		settings := ch.catalog.Settings()
		keep := newCarryOver(c, old.URL, spec.URL)
		keep.url(&spec.URL, old.URL, settings.Redactor)
		keep.headers(spec.Headers, old.Headers)
		keep.broker(&spec.BrokerSpec, old.BrokerSpec)
		keep.tls(&spec.TLSSpec, old.TLSSpec)
		keep.value("verification_token", &spec.VerificationToken, old.VerificationToken, spec.SignAs == old.SignAs)
		usual := settings.spec.EndpointDefaults.SignAs
		keep.bearerSecret(spec.Secret, r.Secrets, cmp.Or(old.SignAs, usual), cmp.Or(spec.SignAs, usual))
		return r.setEndpoint(c, spec, settings)
	},
	view: func(c *Catalog, r *resource, spec EndpointSpec) EndpointView {
		if r.SecretURL && spec.URL != pullScheme+":" {
			spec.URL = origin(spec.URL) + "/" + redact.Mask
		}
		return EndpointView{maskEndpoint(c.Settings(), spec), c.running(r, spec.URL)}
	},
	reveal: func(v *EndpointView, made issued) { v.Secret, v.Token = made.secret, made.token },
}

var routeRules = &rules[RouteSpec, RouteView]{
	kind: RecordRoute, readOnly: []string{"from_file", "created_at", "updated_at", "consumer", "active"},
	mask: func(_ *Settings, spec RouteSpec) RouteSpec { return spec },
	name: func(spec *RouteSpec) *string { return &spec.Name },
	set: func(ch *change, c checker, r *resource, _, spec RouteSpec) issued {
		ch.setRouteFrom(c, r, spec)
		if to := ch.find(RecordEndpoint, r.tenant, spec.To); to != nil {
			r.Endpoint, r.Consumer = to.ID, to.Consumer
		} else {
			c.at("to").rejectf("there is no endpoint %s", quote(spec.To))
		}
		return issued{}
	},
	view: func(c *Catalog, r *resource, spec RouteSpec) RouteView {
		return RouteView{spec, r.meta(), r.Consumer, c.identified(r.Source).live() && c.identified(r.Endpoint).live()}
	},
}

func (ch *change) setRouteFrom(c checker, r *resource, spec RouteSpec) {
	r.setRoute(c, spec)
	if r.Source = ch.sourceID(r.tenant, spec.From); r.Source == 0 {
		c.at("from").rejectf("there is no source %s", quote(spec.From))
	}
}
