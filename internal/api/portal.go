package api

import (
	"net/http"

	"github.com/hooklab/hooklab/internal/manage"
)

func (m *management) portal() {
	addJSON(m, operation{
		ID: "create-portal-link", Route: "POST consumers/{name}/portal", Access: manage.Developer, Status: http.StatusCreated, OptionalBody: true,
		Tag: "Portal", Summary: "Make a short-lived link to the portal for one consumer",
		Description: "The link ends early if this token is revoked. It reveals existing secrets only if this token is an owner's.",
	}, func(r *request, ask manage.PortalRequest) (manage.PortalLink, error) {
		return m.service.PortalLink(r, r.Caller, r.Tenant, r.Param("name"), m.service.Site(r.raw), ask)
	})
}
