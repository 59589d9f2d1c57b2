package console

import (
	"cmp"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
)

func showTenants(r *request) error {
	if name := r.Param("open"); name != "" && r.service.Authorize(r.Caller, name, manage.Viewer) == nil {
		r.enter(name)
		return r.redirect(r.Base + "/overview")
	}
	tenants, err := r.service.Tenants(r.Caller, r.paging())
	if err != nil {
		return err
	}
	return r.show("tenants", "Tenants", tenants)
}

func createTenant(r *request) error {
	tenant, err := r.service.CreateTenant(r.ctx, r.Caller, encode(catalog.TenantSpec{Name: r.Sent("name")}))
	if err == nil {
		r.reveal(credential{Label: "Owner's token for " + tenant.Name, Value: tenant.Token, Hint: tokenHint})
	}
	return err
}

func quotaForm() form {
	return form{{Fields: []field{
		{Name: "events_per_hour", Label: "Events an hour", Kind: numberField, Example: "No limit"},
		{Name: "bytes_per_hour", Label: "Bytes an hour", Example: "No limit", Help: "Such as 10GiB."},
		{Name: "backlog", Label: "Open deliveries", Kind: numberField, Example: "No limit"},
	}}}
}

func showQuota(r *request) error {
	tenant, err := r.service.Tenant(r.Caller, r.Tenant)
	use, useErr := r.service.Quota(r.Caller, r.Tenant)
	if err = cmp.Or(err, useErr); err != nil {
		return err
	}
	return r.show("quota", "Quota", struct {
		manage.QuotaUse
		Form form
	}{use, quotaForm().fill(r, encode(cmp.Or(tenant.Quota, &catalog.QuotaSpec{})))})
}

func saveQuota(r *request) error {
	f := quotaForm()
	quota, err := f.read(r)
	if err != nil {
		return err
	}
	for _, field := range f.fields() {
		if quota[field.Name] == nil {
			quota[field.Name] = []byte("null")
		}
	}
	_, err = r.service.PatchTenant(r.ctx, r.Caller, r.Tenant, encode(object{"quota": encode(quota)}))
	return r.doneUnless(err, "saved")
}

func showConsumers(r *request) error { return r.showPortalLink(manage.PortalLink{}) }

func (r *request) showPortalLink(link manage.PortalLink) error {
	tenant, err := r.service.Tenant(r.Caller, r.Tenant)
	if err != nil {
		return err
	}
	origins := form{{Fields: []field{{
		Name: "portal_origins", Label: "Sites that may frame the portal", Kind: listField, Example: "https://app.example.com",
		Help: "With none, it opens only in a tab of its own.",
	}}}}
	return r.show("consumers", "Portal", struct {
		Link    manage.PortalLink
		Form    form
		Command string
	}{link, origins.fill(r, encode(tenant)), r.portalCommand()})
}

func makePortalLink(r *request) error {
	link, err := r.service.PortalLink(r.ctx, r.Caller, r.Tenant, r.Sent("consumer"), r.Site, manage.PortalRequest{})
	if err != nil {
		return err
	}
	return r.showPortalLink(link)
}

func savePortalOrigins(r *request) error {
	origins := splitList(strings.TrimPrefix(r.Sent("portal_origins"), emptyList))
	_, err := r.service.PatchTenant(r.ctx, r.Caller, r.Tenant, encode(catalog.TenantSettings{PortalOrigins: origins}))
	return r.doneUnless(err, "saved")
}
