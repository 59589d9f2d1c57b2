package catalog

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/hooklab/hooklab/problem"
)

// maxSubscriptions bounds the endpoints that a consumer adds for itself.
const maxSubscriptions = 20

// CreateEndpointWithRoutes makes an endpoint and routes to it, all or none.
// It sets each route's To, and makes up the names that are left empty.
func (c *Catalog) CreateEndpointWithRoutes(ctx context.Context, actor, tenant string, spec EndpointSpec, routes []RouteSpec) (EndpointView, error) {
	spec.Name = cmp.Or(spec.Name, c.store.NextID().Text("ep_"))
	view, _, err := c.ManageEndpoints().write(ctx, actor, request{mode: creating, tenant: tenant, body: encode(spec), also: addRoutes(routes)})
	return view, err
}

// Subscribe is CreateEndpointWithRoutes for a consumer, who chooses only the URL and may not have too many.
func (c *Catalog) Subscribe(ctx context.Context, actor, tenant, consumer, url string, routes []RouteSpec) (EndpointView, error) {
	add := func(ch *change, check checker, endpoint *resource) error {
		if own, _ := ch.page(RecordEndpoint, tenant, Filter{Consumer: consumer, Limit: maxSubscriptions}); len(own) == maxSubscriptions {
			return problem.New(http.StatusConflict, "too_many_endpoints", fmt.Sprintf("you have %d endpoints, which is the most", len(own)),
				"Delete one that you no longer use.")
		}
		return addRoutes(routes)(ch, check, endpoint)
	}
	spec := EndpointSpec{Name: c.store.NextID().Text("ep_"), URL: url, Consumer: consumer}
	view, _, err := c.ManageEndpoints().write(ctx, actor, request{mode: creating, tenant: tenant, body: encode(spec), also: add})
	return view, err
}

// SetByTenant refuses a consumer's change to an endpoint that its tenant has set up for it.
func SetByTenant() error {
	return problem.New(http.StatusConflict, "set_by_tenant", "this endpoint was set up for you",
		"Ask whoever sends you these webhooks to change it, or add another endpoint.")
}

// Resubscribe gives a consumer's endpoint a URL, and routes in place of those that it has, all or none.
func (c *Catalog) Resubscribe(ctx context.Context, actor, tenant, consumer, name, url string, routes []RouteSpec) (EndpointView, error) {
	replace := func(ch *change, check checker, endpoint *resource) error {
		for _, id := range ch.routesOf[endpoint.id] {
			old, err := routeRules.view.of(c, ch.byID[id])
			if err != nil {
				return err
			}
			if !old.Plain() {
				return SetByTenant()
			}
			ch.delete(ch.byID[id])
		}
		return addRoutes(routes)(ch, check, endpoint)
	}
	view, _, err := c.ManageEndpoints().Of(consumer).write(ctx, actor,
		request{mode: merging, tenant: tenant, name: name, body: fmt.Appendf(nil, `{"url":%s}`, encode(url)), also: replace})
	return view, err
}

// Plain says that a route only lists event types, so that replacing it undoes nothing else that its tenant decided.
func (r RouteView) Plain() bool {
	return !r.FromFile && len(r.When)+len(r.Transform) == 0 && r.OrderBy == ""
}

func addRoutes(routes []RouteSpec) func(*change, checker, *resource) error {
	return func(ch *change, check checker, endpoint *resource) error {
		named := map[string]bool{}
		for i, route := range routes {
			r := ch.create(RecordRoute, endpoint.tenant, route.Name)
			r.name = cmp.Or(r.name, r.id.Text("rt_"))
			if named[r.name] || ch.find(RecordRoute, r.tenant, r.name) != nil {
				return nameTaken(RecordRoute, r.name)
			}
			named[r.name] = true
			route.Name, route.To = r.name, endpoint.name
			r.Endpoint, r.Consumer = endpoint.id, endpoint.Consumer
			ch.setRouteFrom(check.at("routes").item(i), r, route)
			if err := ch.save(r, ""); err != nil {
				return err
			}
		}
		return nil
	}
}
