package api

import (
	"net/http"
	"reflect"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
)

func (m *management) tenants() {
	const tag = "Tenants"
	add(m, operation{ID: "get-caller", Route: "GET /me", AnyCaller: true, Tag: tag, Summary: "Say whose token this is"},
		func(r *request, _ none) (manage.Caller, error) { return r.Caller, nil })
	add(m, operation{ID: "list-tenants", Route: "GET /tenants", Access: manage.Operator, Tag: tag, Summary: "List tenants"},
		func(r *request, p manage.Paging) (manage.List[catalog.TenantView], error) {
			return m.service.Tenants(r.Caller, p)
		})
	add(m, operation{
		ID: "create-tenant", Route: "POST /tenants", Access: manage.Operator, Status: http.StatusCreated, Body: reflect.TypeFor[catalog.TenantSpec](),
		Tag: tag, Summary: "Create a tenant", Description: "The answer has its first owner's token, this once.",
	}, func(r *request, _ none) (catalog.TenantView, error) {
		return m.service.CreateTenant(r, r.Caller, r.Body)
	})
	add(m, operation{ID: "get-tenant", Route: "GET /tenants/{tenant}", Access: manage.Viewer, Tag: tag, Summary: "Read a tenant"},
		func(r *request, _ none) (catalog.TenantView, error) { return m.service.Tenant(r.Caller, r.Tenant) })
	add(m, operation{
		ID: "patch-tenant", Route: "PATCH /tenants/{tenant}", Access: manage.Owner, Body: reflect.TypeFor[catalog.TenantSpec](),
		Tag: tag, Summary: "Change a tenant", Description: "Only the admin token changes its quota.",
	}, func(r *request, _ none) (catalog.TenantView, error) {
		return m.service.PatchTenant(r, r.Caller, r.Tenant, r.Body)
	})
	add(m, operation{ID: "get-quota", Route: "GET quota", Access: manage.Viewer, Tag: tag, Summary: "Say how much of the quota is used"},
		func(r *request, _ none) (manage.QuotaUse, error) { return m.service.Quota(r.Caller, r.Tenant) })
	add(m, operation{ID: "list-audit", Route: "GET audit", Access: manage.Viewer, Tag: tag, Summary: "Read the audit log"},
		func(r *request, p manage.Paging) (manage.List[manage.AuditEntry], error) {
			return m.service.Audit(r, r.Caller, r.Tenant, p)
		})
	add(m, operation{
		ID: "rotate-encryption-key", Route: "POST /encryption-key/rotate", Access: manage.Operator,
		Tag: tag, Summary: "Encrypt every secret with the new key", Description: "Start every node with both keys first. It is safe to repeat.",
	}, func(r *request, _ none) (manage.KeyRotated, error) { return m.service.RotateEncryptionKey(r, r.Caller) })
}
