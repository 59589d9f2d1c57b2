package catalog

import (
	"slices"

	"github.com/hooklab/hooklab/internal/contract"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/pipeline"
)

// Settings gives what the config file sets for the whole gateway.
func (c *Catalog) Settings() *Settings { return c.settings.Load() }

// Cipher seals with the key that the database is encrypted with, which every node has.
func (c *Catalog) Cipher() *secret.Cipher { return c.cipher.Load() }

// Len counts the resources of all kinds and tenants.
func (c *Catalog) Len() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.index.byID)
}

// Tenant gives a tenant, or nil.
func (c *Catalog) Tenant(name string) *Tenant {
	return compiled[Tenant](c.named(RecordTenant, name, name))
}

// Source gives a source, or nil.
func (c *Catalog) Source(tenant, name string) *Source {
	if name != AlertSource {
		return compiled[Source](c.named(RecordSource, tenant, name))
	}
	if t := c.Tenant(tenant); t != nil {
		return t.alerts
	}
	return nil
}

// SourceByToken gives the application source that a token publishes to, or nil.
func (c *Catalog) SourceByToken(token string) *Source { return compiled[Source](c.holding(token)) }

// Routes gives a source's routes to the endpoints that may get a consumer's events.
// The consumer is "" for an event that names none.
func (c *Catalog) Routes(s *Source, consumer string) []*pipeline.Route {
	own, everyones := c.routeTables(s, consumer)
	return joinRoutes(own.routes, everyones.routes)
}

// RoutesFor is Routes without most of those that the event cannot match, where there are many.
func (c *Catalog) RoutesFor(s *Source, consumer string, e *pipeline.Event) []*pipeline.Route {
	own, everyones := c.routeTables(s, consumer)
	return joinRoutes(own.candidates(e), everyones.candidates(e))
}

func (c *Catalog) routeTables(s *Source, consumer string) (own, everyones routeTable) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if consumer != AnyConsumer {
		own = c.index.routeTable(audience{s.ID, consumer})
	}
	return own, c.index.routeTable(audience{s.ID, AnyConsumer})
}

func joinRoutes(a, b []*pipeline.Route) []*pipeline.Route {
	switch {
	case len(b) == 0:
		return a
	case len(a) == 0:
		return b
	}
	return slices.Concat(a, b)
}

// Endpoint gives an endpoint, or nil.
func (c *Catalog) Endpoint(tenant, name string) *Endpoint {
	return compiled[Endpoint](c.named(RecordEndpoint, tenant, name))
}

// EndpointByID gives an endpoint, or nil if it was deleted or has left the file.
func (c *Catalog) EndpointByID(id model.ID) *Endpoint { return compiled[Endpoint](c.identified(id)) }

// Dormant says whether an endpoint or source has left the file, and may return.
func (c *Catalog) Dormant(id model.ID) bool {
	e := c.identified(id)
	return e != nil && e.Dormant
}

// EndpointByToken gives the pull endpoint that a token opens, or nil.
func (c *Catalog) EndpointByToken(token string) *Endpoint {
	return compiled[Endpoint](c.holding(token))
}

// Contract gives the newest version of an event type's contract, or nil.
func (c *Catalog) Contract(s *Source, eventType string) *contract.Contract {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if v := compiled[contractVersion](c.index.newestContract(s.ID, eventType)); v != nil {
		return v.contract
	}
	return nil
}

func (c *Catalog) named(kind, tenant, name string) *entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.index.find(kind, tenant, name)
}

func (c *Catalog) identified(id model.ID) *entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.index.byID[id]
}

func (c *Catalog) holding(token string) *entry { return c.holdingHash(secret.HashToken(token)) }

func (c *Catalog) holdingHash(hash secret.Hash) *entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.index.tokenHolder(hash)
}
