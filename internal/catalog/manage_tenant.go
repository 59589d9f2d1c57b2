package catalog

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

// TenantView is a tenant as the API shows it.
type TenantView struct {
	TenantSpec
	CreatedAt time.Time `json:"created_at" readOnly:"true"`
	Token     string    `json:"token,omitempty" readOnly:"true" doc:"The first owner's token, shown once."`
}

var viewTenant viewer[TenantSpec, TenantView] = func(c *Catalog, r *resource, spec TenantSpec) TenantView {
	declared := c.declaredFor(r.name)
	if declared.Quota != nil {
		spec.Quota = new(*declared.Quota)
	}
	if declared.PortalOrigins != nil {
		spec.PortalOrigins = slices.Clone(declared.PortalOrigins)
	}
	return TenantView{TenantSpec: spec, CreatedAt: r.meta().CreatedAt}
}

// declaredFor gives what the config file says of a tenant.
func (c *Catalog) declaredFor(tenant string) TenantSettings {
	if tenant != model.DefaultTenant {
		return TenantSettings{}
	}
	return c.Settings().spec.TenantSettings
}

// CreateTenant makes a tenant and its first owner's token. The body is a TenantSpec.
func (c *Catalog) CreateTenant(ctx context.Context, actor string, body []byte) (TenantView, error) {
	check := newChecker()
	spec := decodeRequest[TenantSpec](check, body)
	check.at("name").name(spec.Name)
	new(Tenant).overlay(check, spec.TenantSettings)
	if err := check.err(RecordTenant); err != nil {
		return TenantView{}, err
	}
	return writeFor(ctx, c, actor, func(ch *change) (TenantView, error) {
		if ch.find(RecordTenant, spec.Name, spec.Name) != nil {
			return TenantView{}, nameTaken(RecordTenant, spec.Name)
		}
		r := ch.create(RecordTenant, spec.Name, spec.Name)
		r.spec = encode(spec)
		view, err := viewTenant(c, r, spec), ch.save(r, "")
		view.Token = ch.issueToken(spec.Name, TokenSpec{Role: RoleOwner}).Value
		return view, err
	})
}

// GetTenant gives a tenant.
func (c *Catalog) GetTenant(name string) (TenantView, error) {
	if e := c.named(RecordTenant, name, name); e != nil {
		return viewTenant.of(c, e)
	}
	return TenantView{}, notFound(RecordTenant, name)
}

// ListTenants gives a page of tenants, newest first.
func (c *Catalog) ListTenants(f Filter) (Page[TenantView], error) {
	return viewTenant.page(c, RecordTenant, "", f)
}

// PatchTenant changes a tenant's TenantSettings by a JSON merge patch. Only the operator may change its quota.
func (c *Catalog) PatchTenant(ctx context.Context, actor, name string, body []byte, byOperator bool) (TenantView, error) {
	return writeFor(ctx, c, actor, func(ch *change) (view TenantView, err error) {
		e := ch.find(RecordTenant, name, name)
		if e == nil {
			return view, notFound(RecordTenant, name)
		}
		r, err := c.open(e)
		if err != nil {
			return view, err
		}
		check := newChecker()
		patch, declared := parseObject(check, body).Map(), c.declaredFor(name)
		switch quota := patch["quota"].Exists(); {
		case quota && !byOperator:
			return view, problem.New(http.StatusForbidden, "forbidden", "only the operator sets a quota", "Use the admin token.")
		case quota && declared.Quota != nil:
			return view, fromFile("the default tenant's quota")
		case patch["portal_origins"].Exists() && declared.PortalOrigins != nil:
			return view, fromFile("the default tenant's portal_origins")
		case check.failed():
			return view, check.err(RecordTenant)
		}
		spec := decodeRequest[TenantSpec](check, mergePatch(r.spec, body), "created_at")
		if spec.Name != name {
			check.at("name").rejectf("never changes")
		}
		new(Tenant).overlay(check, spec.TenantSettings)
		r.spec = encode(spec)
		return viewTenant(c, r, spec), cmp.Or(check.err(RecordTenant), ch.save(r, ""))
	})
}
