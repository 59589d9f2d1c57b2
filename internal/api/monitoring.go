package api

import (
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/monitor"
)

func (m *management) monitoring() {
	const tag = "Monitoring"
	own := manage.Viewer.OrConsumer()
	add(m, operation{ID: "get-stats", Route: "GET stats", Access: own, Tag: tag, Summary: "Read events, outcomes and latency over time"},
		func(r *request, q manage.StatsQuery) (manage.Series, error) {
			return m.service.Series(r, r.Caller, r.Tenant, q)
		})
	add(m, operation{ID: "get-slo", Route: "GET slo", Access: own, Tag: tag, Summary: "Read the success rate and latency percentiles"},
		func(r *request, q manage.StatsQuery) (manage.SLO, error) {
			return m.service.SLO(r, r.Caller, r.Tenant, q)
		})
	add(m, operation{ID: "get-backlog", Route: "GET backlog", Access: manage.Viewer, Tag: tag, Summary: "Count open deliveries and dead letters"},
		func(r *request, _ none) (manage.Backlog, error) { return m.service.Backlog(r, r.Caller, r.Tenant) })
	add(m, operation{
		ID: "list-health", Route: "GET health", Access: own, Tag: tag, Summary: "Say how each endpoint is doing", Description: "A page has 100 at most.",
	}, func(r *request, q manage.ResourceQuery) (manage.List[manage.EndpointHealth], error) {
		return m.service.EndpointHealths(r, r.Caller, r.Tenant, q)
	})
	add(m, operation{ID: "get-endpoint-health", Route: "GET endpoints/{name}/health", Access: own, Tag: tag, Summary: "Say how an endpoint is doing"},
		func(r *request, _ none) (manage.EndpointHealth, error) {
			return m.service.EndpointHealth(r, r.Caller, r.Tenant, r.Param("name"))
		})
	add(m, operation{ID: "list-alerts", Route: "GET alerts", Access: manage.Viewer, Tag: tag, Summary: "List open alerts"},
		func(r *request, p manage.Paging) (manage.List[monitor.Notice], error) {
			return m.service.Alerts(r, r.Caller, r.Tenant, p)
		})
	add(m, operation{
		ID: "list-refusals", Route: "GET sources/{name}/refusals", Access: manage.Viewer, Tag: tag,
		Summary: "List a source's recent refusals", Description: "The last ten of each code, with what the doctor found.",
	}, func(r *request, _ none) (manage.List[manage.RefusalRecord], error) {
		return m.service.Refusals(r, r.Caller, r.Tenant, r.Param("name"))
	})
}
