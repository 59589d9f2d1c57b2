package manage

import (
	"context"

	"github.com/hooklab/hooklab/internal/catalog"
)

// Tokens lists a tenant's role tokens, without their values.
func (s *Service) Tokens(c Caller, tenant string, p Paging) (List[catalog.Token], error) {
	return run(s, c, tenant, Owner, func() (List[catalog.Token], error) {
		return catalogList(p, catalog.Filter{}, func(f catalog.Filter) (catalog.Page[catalog.Token], error) {
			return s.o.Catalog.ListTokens(tenant, f)
		})
	})
}

// IssueToken makes a role token, and shows it this once. The body is a catalog.TokenSpec.
func (s *Service) IssueToken(ctx context.Context, c Caller, tenant string, body []byte) (catalog.IssuedToken, error) {
	return run(s, c, tenant, Owner, func() (catalog.IssuedToken, error) { return s.o.Catalog.IssueToken(ctx, c.Actor, tenant, body) })
}

// RotateToken gives a role token a new value. The body is a catalog.Rotation, or empty.
func (s *Service) RotateToken(ctx context.Context, c Caller, tenant, id string, body []byte) (catalog.Rotated, error) {
	return run(s, c, tenant, Owner, func() (catalog.Rotated, error) { return s.o.Catalog.RotateToken(ctx, c.Actor, tenant, id, body) })
}

// RevokeToken ends a role token.
func (s *Service) RevokeToken(ctx context.Context, c Caller, tenant, id string) error {
	return s.do(c, tenant, Owner, func() error { return s.o.Catalog.RevokeToken(ctx, c.Actor, tenant, id) })
}
