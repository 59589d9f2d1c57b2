package console

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
)

func showContracts(r *request) error {
	contracts, err := r.service.ContractsInForce(r.Caller, r.Tenant)
	if err != nil {
		return err
	}
	return r.show("contracts", "Contracts", contracts)
}

func (r *request) contractVersions(source string) (manage.List[catalog.ContractView], error) {
	versions, err := r.service.Contracts(r.Caller, r.Tenant, source, manage.ContractQuery{Paging: manage.Paging{Limit: 20}, Type: r.Param("type")})
	if err == nil && (len(versions.Items) == 0 || r.Param("type") == "") {
		err = noSuchPage()
	}
	return versions, err
}

func showContract(r *request) error {
	versions, err := r.contractVersions(r.PathValue("source"))
	if err != nil {
		return err
	}
	return r.show("contract", r.Param("type"), versions.Items)
}

func contractForm(sources []string) form {
	return form{
		{Fields: []field{
			{Name: "source", Label: "Source", Choices: sources},
			{Name: "type", Label: "Event type", Required: true, Example: "order.paid"},
			{Name: "description", Label: "Description", Help: "Your customers read it in the portal's catalogue."},
			{Name: "schema", Label: "JSON Schema (2020-12)", Kind: jsonField, Example: `{"type": "object", "required": ["id"]}`},
			{Name: "force", Label: "Save it even if it may refuse events that the last version accepts", Kind: flagField},
		}},
		{"Headers and size", []field{
			{Name: "headers", Label: "Headers that must be present", Kind: listField},
			{Name: "max_bytes", Label: "Largest body", Example: "64KiB"},
		}},
	}
}

func showNewContract(r *request) error {
	choices, err := sourceNames(r)
	if err = cmp.Or(r.service.Authorize(r.Caller, r.Tenant, manage.Developer), err); err != nil {
		return err
	}
	var last []byte
	if versions, err := r.contractVersions(r.Param("source")); err == nil {
		last = encode(versions.Items[0])
	}
	f := contractForm(slices.DeleteFunc(choices, func(name string) bool { return name == catalog.AlertSource }))
	return r.show("form", "New contract version", formPage{f.fill(r, last), "contract", r.Base + "/contracts", false})
}

func addContract(r *request) error {
	spec, err := contractForm(nil).read(r)
	if err != nil {
		return err
	}
	delete(spec, "source")
	added, err := r.service.AddContract(r.ctx, r.Caller, r.Tenant, r.Sent("source"), encode(spec), false)
	if err != nil {
		return err
	}
	return r.redirect(r.Base + "/contracts/" + added.Source + "?done=saved&type=" + url.QueryEscape(added.Type))
}

func deleteContract(r *request) error {
	if err := r.service.DeleteContract(r.ctx, r.Caller, r.Tenant, r.PathValue("source"), r.Param("type")); err != nil {
		return err
	}
	return r.done(r.Base+"/contracts", "deleted")
}
