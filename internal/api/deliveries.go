package api

import (
	"net/http"

	"github.com/hooklab/hooklab/internal/manage"
)

func (m *management) deliveries() {
	const tag = "Deliveries"
	read := manage.Viewer.OrConsumer()
	add(m, operation{ID: "list-deliveries", Route: "GET deliveries", Access: read, Tag: tag, Summary: "List deliveries"},
		func(r *request, q manage.DeliveryQuery) (manage.List[manage.Delivery], error) {
			return m.service.Deliveries(r, r.Caller, r.Tenant, q)
		})
	add(m, operation{ID: "get-delivery", Route: "GET deliveries/{id}", Access: read, Tag: tag, Summary: "Read a delivery and its body, redacted"},
		func(r *request, _ none) (manage.DeliveryDetail, error) {
			return m.service.Delivery(r, r.Caller, r.Tenant, r.Param("id"))
		})
	add(m, operation{ID: "list-attempts", Route: "GET deliveries/{id}/attempts", Access: read, Tag: tag, Summary: "List a delivery's attempts"},
		func(r *request, _ none) (manage.List[manage.Attempt], error) {
			return m.service.Attempts(r, r.Caller, r.Tenant, r.Param("id"))
		})
	add(m, operation{
		ID: "retry-delivery", Route: "POST deliveries/{id}/retry", Access: manage.Developer.OrConsumer(), Status: http.StatusAccepted,
		Tag: tag, Summary: "Retry a delivery", Description: "Sends a dead or pending one now, with the same id and body.",
	}, func(r *request, _ none) (manage.Delivery, error) {
		return m.service.Retry(r, r.Caller, r.Tenant, r.Param("id"))
	})
}
