package manage

import (
	"context"

	"github.com/hooklab/hooklab/internal/catalog"
)

// Resources are a tenant's sources, endpoints or routes, with spec S and view V.
type Resources[S, V any] struct {
	service    *Service
	collection catalog.Collection[S, V]
	// consumers says that a customer may read, delete and rotate its own.
	consumers bool
}

// Operables are Resources that can be paused and have credentials.
type Operables[S, V any] struct {
	Resources[S, V]
	operable catalog.Operable[S, V]
}

// Sources gives access to sources.
func (s *Service) Sources() Operables[catalog.SourceSpec, catalog.SourceView] {
	return operables(s, s.o.Catalog.ManageSources(), false)
}

// Endpoints gives access to endpoints.
func (s *Service) Endpoints() Operables[catalog.EndpointSpec, catalog.EndpointView] {
	return operables(s, s.o.Catalog.ManageEndpoints(), true)
}

// Routes gives access to routes.
func (s *Service) Routes() Resources[catalog.RouteSpec, catalog.RouteView] {
	return Resources[catalog.RouteSpec, catalog.RouteView]{service: s, collection: s.o.Catalog.ManageRoutes()}
}

func operables[S, V any](s *Service, operable catalog.Operable[S, V], consumers bool) Operables[S, V] {
	return Operables[S, V]{Resources[S, V]{s, operable.Collection, consumers}, operable}
}

// Own gives the access for what a consumer may do to its own, if it has any of this kind.
func (r Resources[S, V]) Own(needs Access) Access {
	needs.Consumers = r.consumers
	return needs
}

// ResourceQuery selects sources, endpoints or routes.
type ResourceQuery struct {
	Paging
	Consumer string `query:"consumer"`
	State    string `query:"state" enum:"active,paused" doc:"For sources and endpoints."`
	Type     string `query:"type" doc:"A source's type, or an endpoint's kind: http, stomp or pull."`
	Source   string `query:"source" doc:"For routes: where they come from."`
	Endpoint string `query:"endpoint" doc:"For routes: where they lead."`
}

// List lists resources.
func (r Resources[S, V]) List(c Caller, tenant string, q ResourceQuery) (List[V], error) {
	return run(r.service, c, tenant, r.Own(Viewer), func() (List[V], error) {
		if err := oneOf("state", q.State, "active", "paused"); err != nil {
			return List[V]{}, err
		}
		f := catalog.Filter{Consumer: q.Consumer, Type: q.Type, Source: q.Source, Endpoint: q.Endpoint}
		if q.State != "" {
			f.Paused = new(q.State == "paused")
		}
		return catalogList(q.Paging, f, func(f catalog.Filter) (catalog.Page[V], error) { return r.collection.Of(c.Consumer).List(tenant, f) })
	})
}

// Get reads a resource.
func (r Resources[S, V]) Get(c Caller, tenant, name string) (V, error) {
	return run(r.service, c, tenant, r.Own(Viewer), func() (V, error) { return r.collection.Of(c.Consumer).Get(tenant, name) })
}

// Create makes a resource. The body is an S, and the view shows its secret or token this once.
func (r Resources[S, V]) Create(ctx context.Context, c Caller, tenant string, body []byte) (V, error) {
	return run(r.service, c, tenant, Developer, func() (V, error) { return r.collection.Create(ctx, c.Actor, tenant, body) })
}

// Put creates or replaces a resource, and is safe to repeat.
func (r Resources[S, V]) Put(ctx context.Context, c Caller, tenant, name string, body []byte) (view V, created bool, err error) {
	err = r.service.do(c, tenant, Developer, func() error {
		view, created, err = r.collection.Put(ctx, c.Actor, tenant, name, body)
		return err
	})
	return view, created, err
}

// Patch changes a resource by a JSON merge patch.
func (r Resources[S, V]) Patch(ctx context.Context, c Caller, tenant, name string, body []byte) (V, error) {
	return run(r.service, c, tenant, Developer, func() (V, error) { return r.collection.Patch(ctx, c.Actor, tenant, name, body) })
}

// Delete removes a resource, with its routes and contracts. An endpoint's open deliveries are cancelled.
func (r Resources[S, V]) Delete(ctx context.Context, c Caller, tenant, name string) error {
	return r.service.do(c, tenant, r.Own(Developer), func() error { return r.collection.Of(c.Consumer).Delete(ctx, c.Actor, tenant, name) })
}

// Pause pauses a resource, even one that the config file declares.
func (r Operables[S, V]) Pause(ctx context.Context, c Caller, tenant, name string) (V, error) {
	return run(r.service, c, tenant, Developer, func() (V, error) { return r.operable.Pause(ctx, c.Actor, tenant, name) })
}

// Resume undoes Pause.
func (r Operables[S, V]) Resume(ctx context.Context, c Caller, tenant, name string) (V, error) {
	return run(r.service, c, tenant, Developer, func() (V, error) { return r.operable.Resume(ctx, c.Actor, tenant, name) })
}

// Rotate replaces a secret or token. The body is a catalog.Rotation, or empty.
func (r Operables[S, V]) Rotate(ctx context.Context, c Caller, tenant, name string, body []byte) (catalog.Rotated, error) {
	return run(r.service, c, tenant, r.Own(Developer), func() (catalog.Rotated, error) {
		return r.operable.Of(c.Consumer).Rotate(ctx, c.Actor, tenant, name, body)
	})
}
