package catalog

import (
	"regexp"
	"strings"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/payload"
)

// TenantSpec is a tenant as users write it.
type TenantSpec struct {
	Name string `json:"name,omitempty" doc:"Unique in the installation."`
	TenantSettings
}

// TenantSettings is what can change about a tenant.
type TenantSettings struct {
	Quota         *QuotaSpec `json:"quota,omitempty" doc:"Limits on what the tenant sends in. Only the operator sets them."`
	PortalOrigins []string   `json:"portal_origins,omitzero" doc:"The sites that may frame the portal, such as https://app.example.com."`
}

// QuotaSpec limits a tenant. What is left out, or 0, is not limited.
type QuotaSpec struct {
	EventsPerHour int64 `json:"events_per_hour,omitempty"`
	BytesPerHour  Size  `json:"bytes_per_hour,omitempty" doc:"Such as 10GiB, or a number of bytes."`
	Backlog       int64 `json:"backlog,omitempty" doc:"The most open deliveries."`
}

// Quota is off where it is 0.
type Quota struct{ EventsPerHour, BytesPerHour, Backlog int64 }

// Tenant owns sources, endpoints and routes.
type Tenant struct {
	ID    model.ID
	Name  string
	Quota Quota
	// PortalOrigins are safe to write into a Content-Security-Policy.
	PortalOrigins []string

	alerts *Source
}

func compileTenant(c checker, r *resource, spec TenantSpec, settings *Settings) *Tenant {
	t := &Tenant{ID: r.id, Name: r.name, alerts: alertSource(r.id, r.name)}
	t.overlay(c, spec.TenantSettings)
	if t.Name == model.DefaultTenant {
		t.overlay(c, settings.spec.TenantSettings)
	}
	return t
}

func alertSource(id model.ID, tenant string) *Source {
	return &Source{
		ID: id, Tenant: tenant, Name: AlertSource, Type: TypeAlerts,
		BodyLimit: payload.DefaultLimit, DuplicateWindow: defaultDuplicateWindow, KeepRefused: true,
	}
}

const maxPortalOrigins = 50

var originForm = regexp.MustCompile(`^https?://((\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*|\[[0-9a-f:]+\])(:\d{1,5})?$`)

func (t *Tenant) overlay(c checker, spec TenantSettings) {
	if q := spec.Quota; q != nil {
		t.Quota = Quota{q.EventsPerHour, c.at("quota.bytes_per_hour").size(q.BytesPerHour, 0, "0", "1000TiB"), q.Backlog}
		if q.EventsPerHour < 0 {
			c.at("quota.events_per_hour").rejectf("%d is negative", q.EventsPerHour)
		}
		if q.Backlog < 0 {
			c.at("quota.backlog").rejectf("%d is negative", q.Backlog)
		}
	}
	if spec.PortalOrigins == nil {
		return
	}
	if len(spec.PortalOrigins) > maxPortalOrigins {
		c.at("portal_origins").rejectf("has %d sites, and the most is %d", len(spec.PortalOrigins), maxPortalOrigins)
	}
	t.PortalOrigins = make([]string, len(spec.PortalOrigins))
	for i, text := range spec.PortalOrigins {
		if t.PortalOrigins[i] = strings.ToLower(strings.TrimSuffix(text, "/")); len(text) > maxText || !originForm.MatchString(t.PortalOrigins[i]) {
			c.at("portal_origins").item(i).rejectf("is not a scheme and host alone, such as https://app.example.com")
		}
	}
}
