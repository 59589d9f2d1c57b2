package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

const (
	defaultPage = 50
	maxPage     = 1000
)

// Filter selects a page of a list, newest first. A field that is zero, or does not apply to the list, selects all.
type Filter struct {
	// Before is the Next of the previous page.
	Before model.ID
	Limit  int
	// Since and Until bound the time of creation. Until is not included.
	Since, Until time.Time
	Consumer     string
	Paused       *bool
	// Type is a source's type, an endpoint's kind or a contract's event type.
	Type string
	// Source and Endpoint name the two ends of routes. Source also selects contracts.
	Source, Endpoint string
}

// Page is part of a list.
type Page[V any] struct {
	Items []V
	Next  model.ID // 0 at the end
}

// Meta is what every view of a resource has.
type Meta struct {
	RecordID  model.ID  `json:"-"`
	FromFile  bool      `json:"from_file" readOnly:"true" doc:"Whether the config file declares it."`
	CreatedAt time.Time `json:"created_at" readOnly:"true"`
	UpdatedAt time.Time `json:"updated_at" readOnly:"true"`
}

func (r *resource) meta() Meta {
	created := r.id.Time().UTC()
	return Meta{r.id, r.FromFile, created, time.UnixMilli(max(r.Updated, created.UnixMilli())).UTC()}
}

// viewer turns a resource into what users are shown.
type viewer[S, V any] func(c *Catalog, r *resource, spec S) V

func (view viewer[S, V]) of(c *Catalog, e *entry) (v V, err error) {
	r, err := c.open(e)
	if err != nil {
		return v, err
	}
	spec, err := specOf[S](r)
	return view(c, r, spec), err
}

func (view viewer[S, V]) page(c *Catalog, kind, tenant string, f Filter) (Page[V], error) {
	if kind != RecordTenant && c.Tenant(tenant) == nil {
		return Page[V]{}, notFound(RecordTenant, tenant)
	}
	c.mu.RLock()
	entries, next := c.index.page(kind, tenant, f)
	c.mu.RUnlock()
	page := Page[V]{make([]V, len(entries)), next}
	for i, e := range entries {
		var err error
		if page.Items[i], err = view.of(c, e); err != nil {
			return Page[V]{}, err
		}
	}
	return page, nil
}

// page walks back from the cursor along the narrowest set of ids that the filter has.
func (x *index) page(kind, tenant string, f Filter) (entries []*entry, next model.ID) {
	s := x.shelves[shelfFor(kind, tenant)]
	if s == nil {
		return nil, 0
	}
	source, endpoint := x.sourceID(tenant, f.Source), model.ID(0)
	if e := x.find(RecordEndpoint, tenant, f.Endpoint); e != nil {
		endpoint = e.ID
	}
	candidates := s.all
	switch {
	case kind == RecordRoute && f.Endpoint != "":
		candidates = x.routesOf[endpoint]
	case f.Consumer != "":
		candidates = s.byConsumer[f.Consumer]
	case kind == RecordRoute && f.Source != "":
		candidates = x.routesOf[source]
	}
	if f.Before != 0 {
		candidates = candidates[:candidates.search(f.Before)]
	}
	if !f.Until.IsZero() {
		candidates = candidates[:candidates.search(model.FirstIDAt(f.Until))]
	}
	if !f.Since.IsZero() {
		candidates = candidates[candidates.search(model.FirstIDAt(f.Since)):]
	}
	limit := min(cmp.Or(max(f.Limit, 0), defaultPage), maxPage)
	for _, id := range slices.Backward(candidates) {
		if e := x.byID[id]; f.takes(e, source) {
			if len(entries) == limit {
				return entries, entries[limit-1].ID
			}
			entries = append(entries, e)
		}
	}
	return entries, 0
}

func (s ids) search(id model.ID) int {
	i, _ := slices.BinarySearch(s, id)
	return i
}

func (f *Filter) takes(e *entry, source model.ID) bool {
	typeName := f.Type
	switch v := e.value.(type) {
	case *Source:
		typeName = v.Type
	case *Endpoint:
		typeName = v.Kind.String()
	case *contractVersion:
		typeName = v.eventType
	}
	return (f.Type == "" || f.Type == typeName) && (f.Consumer == "" || f.Consumer == e.Consumer) &&
		(f.Paused == nil || *f.Paused == e.Paused) && (f.Source == "" || e.Source == 0 || e.Source == source)
}

// sourceID gives a live source's id, or 0. The alert source has its tenant's.
func (x *index) sourceID(tenant, name string) model.ID {
	e := x.find(RecordSource, tenant, name)
	if name == AlertSource {
		e = x.find(RecordTenant, tenant, tenant)
	}
	if e == nil {
		return 0
	}
	return e.ID
}
