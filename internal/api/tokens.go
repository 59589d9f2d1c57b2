package api

import (
	"net/http"
	"reflect"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
)

func (m *management) tokens() {
	const tag = "Tokens"
	add(m, operation{ID: "list-tokens", Route: "GET tokens", Access: manage.Owner, Tag: tag, Summary: "List role tokens"},
		func(r *request, p manage.Paging) (manage.List[catalog.Token], error) {
			return m.service.Tokens(r.Caller, r.Tenant, p)
		})
	add(m, operation{
		ID: "create-token", Route: "POST tokens", Access: manage.Owner, Status: http.StatusCreated, Body: reflect.TypeFor[catalog.TokenSpec](),
		Tag: tag, Summary: "Issue a role token", Description: "The answer has the token, this once.",
	}, func(r *request, _ none) (catalog.IssuedToken, error) {
		return m.service.IssueToken(r, r.Caller, r.Tenant, r.Body)
	})
	add(m, operation{
		ID: "rotate-token", Route: "POST tokens/{id}/rotate", Access: manage.Owner, Body: reflect.TypeFor[catalog.Rotation](), OptionalBody: true,
		Tag: tag, Summary: "Rotate a role token", Description: "The old value works as well for a grace period.",
	}, func(r *request, _ none) (catalog.Rotated, error) {
		return m.service.RotateToken(r, r.Caller, r.Tenant, r.Param("id"), r.Body)
	})
	addEmpty(m, operation{ID: "delete-token", Route: "DELETE tokens/{id}", Access: manage.Owner, Tag: tag, Summary: "Revoke a role token"},
		func(r *request) error { return m.service.RevokeToken(r, r.Caller, r.Tenant, r.Param("id")) })
}
