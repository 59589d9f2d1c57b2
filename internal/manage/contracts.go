package manage

import (
	"context"

	"github.com/hooklab/hooklab/internal/catalog"
)

// ContractQuery selects versions of a source's contracts.
type ContractQuery struct {
	Paging
	Type string `query:"type" doc:"An exact event type."`
}

// Contracts lists the versions of a source's contracts.
func (s *Service) Contracts(c Caller, tenant, source string, q ContractQuery) (List[catalog.ContractView], error) {
	return run(s, c, tenant, Viewer, func() (List[catalog.ContractView], error) {
		return catalogList(q.Paging, catalog.Filter{Type: q.Type}, func(f catalog.Filter) (catalog.Page[catalog.ContractView], error) {
			return s.o.Catalog.ListContracts(tenant, source, f)
		})
	})
}

// ContractsInForce gives the newest version of each of a tenant's contracts, by source and type.
func (s *Service) ContractsInForce(c Caller, tenant string) ([]catalog.ContractView, error) {
	return run(s, c, tenant, Viewer, func() ([]catalog.ContractView, error) { return s.o.Catalog.ContractsInForce(tenant) })
}

// AddContract registers the next version of a contract. The body is a catalog.NewContract.
func (s *Service) AddContract(ctx context.Context, c Caller, tenant, source string, body []byte, force bool) (catalog.ContractView, error) {
	return run(s, c, tenant, Developer, func() (catalog.ContractView, error) {
		return s.o.Catalog.AddContract(ctx, c.Actor, tenant, source, body, force)
	})
}

// DeleteContract removes every version of an event type's contract.
func (s *Service) DeleteContract(ctx context.Context, c Caller, tenant, source, eventType string) error {
	return s.do(c, tenant, Developer, func() error { return s.o.Catalog.DeleteContract(ctx, c.Actor, tenant, source, eventType) })
}
