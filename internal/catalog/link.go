package catalog

import "github.com/hooklab/hooklab/internal/model"

// NamedLink is the link of a stomp source or endpoint.
type NamedLink struct {
	Kind         string // RecordSource or RecordEndpoint
	Tenant, Name string
	model.Link
}

// ShowLinks has views ask reported for the link of a source or an endpoint. It gives a zero Link where no node holds one.
func (c *Catalog) ShowLinks(reported func(model.ID) model.Link) { c.links.Store(&reported) }

// Links gives the links of every tenant's stomp sources and endpoints, whichever node holds them.
func (c *Catalog) Links() (links []NamedLink) {
	for _, e := range c.withBrokers() {
		links = append(links, NamedLink{e.Kind, e.Tenant, e.Name, c.link(e.Kind, e.ID, e.Paused)})
	}
	return links
}

// HasBrokers reports whether any tenant has a stomp source or endpoint.
func (c *Catalog) HasBrokers() bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.index.brokers) > 0
}

// BrokerSources gives every tenant's stomp sources, paused ones too.
func (c *Catalog) BrokerSources() (sources []*Source) {
	for _, e := range c.withBrokers() {
		if e.Kind == RecordSource {
			sources = append(sources, compiled[Source](e))
		}
	}
	return sources
}

func (c *Catalog) withBrokers() []*entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	entries := make([]*entry, len(c.index.brokers))
	for i, id := range c.index.brokers {
		entries[i] = c.index.byID[id]
	}
	return entries
}

func (e *entry) hasBroker() bool {
	switch value := e.value.(type) {
	case *Source:
		return value.Broker != nil
	case *Endpoint:
		return value.Broker != nil
	}
	return false
}

func (c *Catalog) link(kind string, id model.ID, paused bool) (link model.Link) {
	if reported := c.links.Load(); reported != nil {
		link = (*reported)(id)
	}
	switch {
	case paused:
		return model.Link{State: model.LinkPaused}
	case link.State != "":
		return link
	case kind == RecordSource:
		return model.Link{State: model.LinkConnecting}
	}
	return model.Link{State: model.LinkIdle}
}
