package manage

import (
	"context"

	"github.com/hooklab/hooklab/internal/catalog"
)

// Tenants lists the installation's tenants.
func (s *Service) Tenants(c Caller, p Paging) (List[catalog.TenantView], error) {
	return run(s, c, "", Operator, func() (List[catalog.TenantView], error) {
		return catalogList(p, catalog.Filter{}, s.o.Catalog.ListTenants)
	})
}

// CreateTenant makes a tenant and its first owner's token. The body is a catalog.TenantSpec.
func (s *Service) CreateTenant(ctx context.Context, c Caller, body []byte) (catalog.TenantView, error) {
	return run(s, c, "", Operator, func() (catalog.TenantView, error) { return s.o.Catalog.CreateTenant(ctx, c.Actor, body) })
}

// Tenant reads a tenant.
func (s *Service) Tenant(c Caller, tenant string) (catalog.TenantView, error) {
	return run(s, c, tenant, Viewer, func() (catalog.TenantView, error) { return s.o.Catalog.GetTenant(tenant) })
}

// PatchTenant changes a tenant's settings by a JSON merge patch. Only the operator changes its quota.
func (s *Service) PatchTenant(ctx context.Context, c Caller, tenant string, body []byte) (catalog.TenantView, error) {
	return run(s, c, tenant, Owner, func() (catalog.TenantView, error) {
		return s.o.Catalog.PatchTenant(ctx, c.Actor, tenant, body, c.Admin)
	})
}

// KeyRotated says what rotating the encryption key did.
type KeyRotated struct {
	Reencrypted int `json:"reencrypted" doc:"How many records were encrypted anew. At 0, nothing was left under an old key."`
}

// RotateEncryptionKey encrypts every secret with the key that this node was started with. It is safe to repeat.
func (s *Service) RotateEncryptionKey(ctx context.Context, c Caller) (KeyRotated, error) {
	return run(s, c, "", Operator, func() (KeyRotated, error) {
		n, err := s.o.Catalog.RotateKey(ctx, c.Actor)
		return KeyRotated{n}, err
	})
}
