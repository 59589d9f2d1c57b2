package api

import (
	"net/http"
	"reflect"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
)

type forceQuery struct {
	Force bool `query:"force" doc:"The same as force in the body."`
}

func (m *management) contracts() {
	const tag = "Contracts"
	add(m, operation{
		ID: "list-contracts", Route: "GET sources/{name}/contracts", Access: manage.Viewer, Tag: tag, Summary: "List the versions of a source's contracts",
	}, func(r *request, q manage.ContractQuery) (manage.List[catalog.ContractView], error) {
		return m.service.Contracts(r.Caller, r.Tenant, r.Param("name"), q)
	})
	add(m, operation{
		ID: "create-contract", Route: "POST sources/{name}/contracts", Access: manage.Developer, Status: http.StatusCreated,
		Body: reflect.TypeFor[catalog.NewContract](), Tag: tag, Summary: "Register the next version of a contract",
		Description: "One that may refuse an event which the last version accepts gets 409 with the reasons, unless it is forced.",
	}, func(r *request, q forceQuery) (catalog.ContractView, error) {
		return m.service.AddContract(r, r.Caller, r.Tenant, r.Param("name"), r.Body, q.Force)
	})
	addEmpty(m, operation{
		ID: "delete-contract", Route: "DELETE sources/{name}/contracts/{type}", Access: manage.Developer,
		Tag: tag, Summary: "Remove every version of an event type's contract",
	}, func(r *request) error {
		return m.service.DeleteContract(r, r.Caller, r.Tenant, r.Param("name"), r.Param("type"))
	})
}
