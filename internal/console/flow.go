package console

import (
	"cmp"
	"slices"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/console/chart"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/monitor"
)

// flowRoutes is as many routes as one picture can show and still be read.
const flowRoutes = 10

// flow is the picture of sources, routes and endpoints.
type flow struct {
	Sources   []source
	Routes    []catalog.RouteView
	Endpoints []endpoint
	// In joins sources to routes, and Out routes to endpoints.
	In, Out []wire
	Height  int
	Partial bool
}

type wire struct{ Path, Status string }

// routesToDraw gives the routes to endpoints that are in trouble, and then the newest.
func (r *request) routesToDraw(alerts []monitor.Notice) (chosen []catalog.RouteView, partial bool, err error) {
	var subjects []string
	for _, alert := range alerts {
		if alert.Endpoint != "" && len(subjects) < flowRoutes && !slices.Contains(subjects, alert.Endpoint) {
			subjects = append(subjects, alert.Endpoint)
		}
	}
	for _, subject := range append(subjects, "") {
		page, err := r.service.Routes().List(r.Caller, r.Tenant, manage.ResourceQuery{Paging: manage.Paging{Limit: flowRoutes}, Endpoint: subject})
		if err != nil {
			return nil, false, err
		}
		partial = page.Next != ""
		for _, route := range page.Items {
			if route.Active && !slices.ContainsFunc(chosen, func(v catalog.RouteView) bool { return v.Name == route.Name }) {
				chosen = append(chosen, route)
			}
		}
	}
	return upTo(flowRoutes, chosen), partial, nil
}

func (r *request) flow(alerts []monitor.Notice) (f flow, err error) {
	if f.Routes, f.Partial, err = r.routesToDraw(alerts); err != nil {
		return f, err
	}
	// Columns in the order of the routes keep most wires from crossing.
	slices.SortFunc(f.Routes, func(a, b catalog.RouteView) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Name, b.Name))
	})
	from, to := map[string]int{}, map[string]int{}
	for _, route := range f.Routes {
		if _, seen := from[route.From]; !seen {
			v, err := r.service.Sources().Get(r.Caller, r.Tenant, route.From)
			if err != nil { // the built-in source of alerts, or one just deleted
				v.Name, v.Type = route.From, "alerts"
			}
			from[route.From], f.Sources = len(f.Sources), append(f.Sources, r.describeSource(v, alerts))
		}
		if _, seen := to[route.To]; !seen {
			v, getErr := r.service.Endpoints().Get(r.Caller, r.Tenant, route.To)
			health, err := r.service.EndpointHealth(r.ctx, r.Caller, r.Tenant, route.To)
			if err = cmp.Or(getErr, err); err != nil {
				return f, err
			}
			to[route.To], f.Endpoints = len(f.Endpoints), append(f.Endpoints, endpoint{v, health})
		}
	}
	rows := len(f.Routes)
	f.Height = rows * chart.RowHeight
	for i, route := range f.Routes {
		s, middle, e := from[route.From], chart.Place{Index: i, Of: rows}, to[route.To]
		f.In = append(f.In, wire{chart.Link(chart.Place{Index: s, Of: len(f.Sources)}, middle, rows), ""})
		f.Out = append(f.Out, wire{chart.Link(middle, chart.Place{Index: e, Of: len(f.Endpoints)}, rows), f.Endpoints[e].Status()})
		if f.Sources[s].Paused {
			f.In[i].Status = "paused"
		}
	}
	return f, nil
}
