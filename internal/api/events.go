package api

import (
	"net/http"

	"github.com/hooklab/hooklab/internal/manage"
)

func (m *management) events() {
	const tag = "Events"
	add(m, operation{ID: "list-events", Route: "GET events", Access: manage.Viewer, Tag: tag, Summary: "List events"},
		func(r *request, q manage.EventQuery) (manage.List[manage.Event], error) {
			return m.service.Events(r, r.Caller, r.Tenant, q)
		})
	add(m, operation{ID: "get-event", Route: "GET events/{id}", Access: manage.Viewer, Tag: tag, Summary: "Read an event, redacted"},
		func(r *request, _ none) (manage.EventDetail, error) {
			return m.service.Event(r, r.Caller, r.Tenant, r.Param("id"))
		})
	addJSON(m, operation{
		ID: "replay-event", Route: "POST events/{id}/replay", Access: manage.Developer, Status: http.StatusAccepted, OptionalBody: true,
		Tag: tag, Summary: "Replay an event", Description: "Plans new deliveries, with new ids, by today's routes.",
	}, func(r *request, ask manage.Replay) (manage.Replayed, error) {
		return m.service.Replay(r, r.Caller, r.Tenant, r.Param("id"), ask)
	})
}
