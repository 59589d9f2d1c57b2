package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/pipeline/route"
	"github.com/hooklab/hooklab/problem"
)

// What a consumer may ask of one endpoint.
const (
	maxSubscribedTypes = 200
	maxTypeLength      = 255
)

// Subscription is an endpoint as its consumer sees it: a URL and event types, with no word of sources or routes.
type Subscription struct {
	catalog.EndpointView
	// Types is empty for every type, if Routed.
	Types  []string
	Routed bool
	// Editable is false where the tenant has given the endpoint more than the consumer could.
	Editable bool
}

// Subscribe is all that a consumer chooses about an endpoint. No types means every type.
type Subscribe struct {
	URL   string
	Types []string
}

// EventType is an entry in the catalogue that consumers choose from.
type EventType struct {
	Type, Description string
	Schema            json.RawMessage
}

// Subscriptions is what a consumer does to its own endpoints. Resources has the rest: Delete and Rotate.
type Subscriptions struct {
	service *Service
	caller  Caller
}

// Subscriptions gives a consumer access to its own endpoints.
func (s *Service) Subscriptions(c Caller) Subscriptions { return Subscriptions{s, c} }

func asConsumer[T any](k Subscriptions, work func() (T, error)) (T, error) {
	if k.caller.Consumer == "" {
		var none T
		return none, problem.New(http.StatusForbidden, "forbidden", "only a consumer has subscriptions", "Open a link to the portal.")
	}
	return run(k.service, k.caller, k.caller.Tenant, Operator.OrConsumer(), work)
}

// List gives the consumer's endpoints, newest first.
func (k Subscriptions) List() ([]Subscription, error) {
	return asConsumer(k, func() ([]Subscription, error) {
		page, err := k.service.Endpoints().List(k.caller, k.caller.Tenant, ResourceQuery{Paging: Paging{Limit: MaxLimit}})
		list := make([]Subscription, len(page.Items))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = k.describe(page.Items[i])
		}
		return list, err
	})
}

// Get gives one of the consumer's endpoints.
func (k Subscriptions) Get(name string) (Subscription, error) {
	return asConsumer(k, func() (Subscription, error) {
		endpoint, err := k.service.Endpoints().Get(k.caller, k.caller.Tenant, name)
		if err != nil {
			return Subscription{}, err
		}
		return k.describe(endpoint)
	})
}

func (k Subscriptions) describe(endpoint catalog.EndpointView) (Subscription, error) {
	routes, err := k.service.o.Catalog.ManageRoutes().List(k.caller.Tenant, catalog.Filter{Endpoint: endpoint.Name, Limit: MaxLimit})
	sub := Subscription{EndpointView: endpoint, Routed: len(routes.Items) > 0, Editable: !endpoint.FromFile && isWebURL(endpoint.URL)}
	// The tenant's credentials were given for one URL. Another path on that host may be anyone's.
	sub.Editable = sub.Editable && len(endpoint.Headers) == 0 && endpoint.ClientCert == ""
	every := false
	for _, r := range routes.Items {
		sub.Editable = sub.Editable && r.Plain() && k.offers(k.service.o.Catalog.Source(k.caller.Tenant, r.From))
		sub.Types, every = append(sub.Types, r.Types...), every || len(r.Types) == 0
	}
	if slices.Sort(sub.Types); every {
		sub.Types = nil
	}
	sub.Types = slices.Compact(sub.Types)
	return sub, err
}

// offers says whether the consumer may subscribe to a source. What providers and brokers send is for the tenant to pass on.
func (k Subscriptions) offers(s *catalog.Source) bool {
	return s != nil && s.Type == catalog.TypeApplication && (s.Consumer == "" || s.Consumer == k.caller.Consumer)
}

// Add makes an endpoint for the consumer, with a route from each of the tenant's applications. It shows the secret.
func (k Subscriptions) Add(ctx context.Context, ask Subscribe) (catalog.EndpointView, error) {
	return asConsumer(k, func() (view catalog.EndpointView, err error) {
		routes, err := k.routes(ask)
		if err != nil {
			return view, err
		}
		return k.service.o.Catalog.Subscribe(ctx, k.caller.Actor, k.caller.Tenant, k.caller.Consumer, ask.URL, routes)
	})
}

// Change gives one of the consumer's endpoints another URL or other event types.
func (k Subscriptions) Change(ctx context.Context, name string, ask Subscribe) (catalog.EndpointView, error) {
	return asConsumer(k, func() (view catalog.EndpointView, err error) {
		sub, err := k.Get(name)
		if err != nil {
			return view, err
		}
		if !sub.Editable {
			return view, catalog.SetByTenant()
		}
		routes, err := k.routes(ask)
		if err != nil {
			return view, err
		}
		return k.service.o.Catalog.Resubscribe(ctx, k.caller.Actor, k.caller.Tenant, k.caller.Consumer, name, ask.URL, routes)
	})
}

func (k Subscriptions) routes(ask Subscribe) ([]catalog.RouteSpec, error) {
	var mistakes []problem.Mistake
	if !isWebURL(ask.URL) {
		mistakes = append(mistakes, problem.Mistake{Path: "url", Detail: "must be a URL such as https://example.com/webhooks"})
	}
	spec := route.Spec{Types: slices.Compact(slices.Sorted(slices.Values(ask.Types)))}
	_, err := route.Compile(spec)
	if len(spec.Types) > maxSubscribedTypes || slices.ContainsFunc(spec.Types, func(t string) bool { return len(t) > maxTypeLength }) {
		mistakes = append(mistakes, problem.Mistake{
			Path: "types", Detail: fmt.Sprintf("must be at most %d, of at most %d bytes each", maxSubscribedTypes, maxTypeLength),
		})
	} else if p, wrong := errors.AsType[*problem.Error](err); wrong {
		mistakes = append(mistakes, p.Errors...)
	}
	if mistakes != nil {
		return nil, InvalidParameters(mistakes...)
	}
	sources, err := k.service.o.Catalog.ManageSources().List(k.caller.Tenant, catalog.Filter{Type: catalog.TypeApplication, Limit: MaxLimit})
	var routes []catalog.RouteSpec
	for _, source := range sources.Items {
		if k.offers(k.service.o.Catalog.Source(k.caller.Tenant, source.Name)) {
			routes = append(routes, catalog.RouteSpec{From: source.Name, Spec: spec})
		}
	}
	if err == nil && routes == nil {
		err = problem.New(http.StatusConflict, "nothing_to_subscribe_to", "there are no events to subscribe to yet",
			"Tell whoever sent you here that they need a source of type application.")
	}
	return routes, err
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// Catalogue gives the event types that the tenant's applications have contracts for, by name.
func (k Subscriptions) Catalogue() ([]EventType, error) {
	return asConsumer(k, func() ([]EventType, error) {
		contracts, err := k.service.o.Catalog.ContractsInForce(k.caller.Tenant)
		var types []EventType
		for _, c := range contracts {
			if k.offers(k.service.o.Catalog.Source(k.caller.Tenant, c.Source)) {
				types = append(types, EventType{c.Type, c.Description, c.Schema})
			}
		}
		slices.SortStableFunc(types, func(a, b EventType) int { return cmp.Compare(a.Type, b.Type) })
		return slices.CompactFunc(types, func(a, b EventType) bool { return a.Type == b.Type }), err
	})
}
