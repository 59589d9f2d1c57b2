package catalog

import (
	"sync"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/pipeline/route"
)

// minIndexed is how many routes it takes for an index to be quicker than trying each.
const minIndexed = 32

type audience struct {
	source   model.ID
	consumer string
}

// routeList is an audience's routes. A change replaces it, and its first reader
// makes the table, so that a change to many routes makes one.
type routeList struct {
	ids   ids
	once  sync.Once
	table routeTable
}

// routeTable is in the order of the routes' ids, and so the same on every node. It never changes.
type routeTable struct {
	routes []*pipeline.Route
	index  *route.Index // nil for a few
}

// link lists a route for as long as its endpoint is live.
func (x *index) link(e *entry) {
	if x.byID[e.Endpoint].live() {
		x.relist(e, ids.with)
	} else {
		x.unlink(e)
	}
}

func (x *index) unlink(e *entry) { x.relist(e, ids.without) }

func (x *index) relist(e *entry, edit func(ids, model.ID) ids) {
	key, list := audience{e.Source, e.Consumer}, new(routeList)
	if old := x.routes[key]; old != nil {
		list.ids = old.ids
	}
	if list.ids = edit(list.ids, e.ID); len(list.ids) == 0 {
		delete(x.routes, key)
	} else {
		x.routes[key] = list
	}
}

func (x *index) routeTable(key audience) routeTable {
	list := x.routes[key]
	if list == nil {
		return routeTable{}
	}
	list.once.Do(func() {
		routes, matchers := make([]*pipeline.Route, len(list.ids)), make([]*route.Matcher, len(list.ids))
		for i, id := range list.ids {
			routes[i] = compiled[pipeline.Route](x.byID[id])
			matchers[i] = routes[i].Match
		}
		if list.table.routes = routes; len(routes) >= minIndexed {
			list.table.index = route.NewIndex(matchers)
		}
	})
	return list.table
}

func (t routeTable) candidates(e *pipeline.Event) (routes []*pipeline.Route) {
	if t.index == nil {
		return t.routes
	}
	for _, i := range t.index.Candidates(e.Type, e.Header, e.Body) {
		routes = append(routes, t.routes[i])
	}
	return routes
}
