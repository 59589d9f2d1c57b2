package manage

import (
	"crypto/subtle"
	"fmt"
	"net/http"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/problem"
)

// Caller is whoever asks. The zero Caller may do nothing.
type Caller struct {
	Actor    string       `json:"actor" doc:"How the audit log names the caller."`
	Admin    bool         `json:"admin" doc:"Whether it is the operator, who may do everything in every tenant."`
	Tenant   string       `json:"tenant,omitempty" doc:"The only tenant that it sees, unless it is the operator."`
	Role     catalog.Role `json:"role,omitempty" enum:"owner,developer,viewer"`
	Consumer string       `json:"consumer,omitempty" doc:"Set for one of the tenant's customers, who sees only its own endpoints and their deliveries."`
	// Pulls is the endpoint that a pull token opens.
	Pulls model.ID `json:"-"`
	// NoSecrets marks a consumer whose link came from a token that may not read secrets.
	NoSecrets bool `json:"-"`

	// token is what a session or link made for the caller lasts no longer than.
	token secret.Hash
}

// AdminCaller is the operator.
func AdminCaller() Caller { return Caller{Actor: "admin", Admin: true} }

// RoleCaller is the holder of a role token.
func RoleCaller(t *catalog.Token) Caller { return Caller{Actor: t.ID, Tenant: t.Tenant, Role: t.Role} }

// ConsumerCaller is one of a tenant's customers.
func ConsumerCaller(tenant, consumer string) Caller {
	return Caller{Actor: "consumer " + consumer, Tenant: tenant, Consumer: consumer}
}

// Access says who may do something. The operator always may.
type Access struct {
	// Role is the least role that may, or "" for none.
	Role catalog.Role
	// Consumers and Pullers admit those callers as well. The work must then keep to what is theirs.
	Consumers, Pullers bool
}

// The usual kinds of access.
var (
	Viewer    = Access{Role: catalog.RoleViewer}
	Developer = Access{Role: catalog.RoleDeveloper}
	Owner     = Access{Role: catalog.RoleOwner}
	Operator  = Access{}
)

// OrConsumer admits a tenant's customers as well.
func (a Access) OrConsumer() Access {
	a.Consumers = true
	return a
}

// OrPuller admits the tokens of pull endpoints as well.
func (a Access) OrPuller() Access {
	a.Pullers = true
	return a
}

// Authenticate finds the caller that a bearer token stands for.
func (s *Service) Authenticate(token string) (Caller, error) {
	detail := "the request has no bearer token"
	if token != "" {
		if c, ok := s.holder(secret.HashToken(token)); ok {
			return c, nil
		}
		if e := s.o.Catalog.EndpointByToken(token); e != nil {
			return Caller{Actor: "endpoint " + e.Name, Tenant: e.Tenant, Pulls: e.ID}, nil
		}
		if detail = "the token is unknown, or was revoked"; s.o.Catalog.SourceByToken(token) != nil {
			detail = "an application's token only publishes"
		}
	}
	return Caller{}, problem.New(http.StatusUnauthorized, "unauthorized", detail,
		"Send Authorization: Bearer and the admin token, or an owner's, developer's or viewer's.")
}

// holder finds the operator, or the holder of a role token that still works.
func (s *Service) holder(token secret.Hash) (c Caller, ok bool) {
	if subtle.ConstantTimeCompare(token[:], s.o.AdminToken[:]) == 1 {
		c = AdminCaller()
	} else if t := s.o.Catalog.TokenByHash(token); t != nil {
		c = RoleCaller(t)
	} else {
		return c, false
	}
	c.token = token
	return c, true
}

// Authorize refuses a caller who lacks some access to a tenant, which is "" for what only the
// operator does to the installation. Another tenant looks like one that does not exist.
func (s *Service) Authorize(c Caller, tenant string, needs Access) error {
	switch {
	case (tenant != "" || needs != Operator) && (!c.Admin && c.Tenant != tenant || s.o.Catalog.Tenant(tenant) == nil):
		return problem.New(http.StatusNotFound, catalog.CodeNotFound, "there is no such tenant",
			"Check the tenant's name. GET /api/v1/me says which one a token belongs to.")
	case c.Admin, c.Role.Includes(needs.Role), needs.Consumers && c.Consumer != "", needs.Pullers && c.Pulls != 0:
		return nil
	case c.Pulls != 0:
		return problem.New(http.StatusForbidden, "forbidden", "a pull endpoint's token only pulls and settles",
			"Use the admin token, or an owner's, developer's or viewer's.")
	case needs.Role == "":
		return problem.New(http.StatusForbidden, "forbidden", "only the operator may do this", "Use the admin token.")
	}
	return problem.New(http.StatusForbidden, "forbidden", fmt.Sprintf("this needs the role %s", needs.Role),
		"Ask an owner of the tenant for a token with that role.")
}
