package manage

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/problem"
)

const (
	portalPurpose = "portal link"
	maxPortalLife = 24 * time.Hour
)

// PortalRequest asks for a link to the portal. All of it may be left out.
type PortalRequest struct {
	ExpiresIn catalog.Duration `json:"expires_in,omitempty" doc:"How long the link works: from 1s to 24h. The default is 1h."`
	Theme     string           `json:"theme,omitempty" enum:"light,dark" doc:"To match the page that frames it. The default follows the customer's system."`
}

// PortalLink opens the portal for one consumer.
type PortalLink struct {
	URL       string    `json:"url" doc:"Give it to that customer only: it needs no other credential."`
	ExpiresAt time.Time `json:"expires_at"`
}

// portalLink is sealed in the link itself, since a frame on another site gets no cookies.
type portalLink struct {
	Tenant   string `json:"t"`
	Consumer string `json:"c"`
	Theme    string `json:"s,omitempty"`
	Issuer   []byte `json:"i"` // the hash of the token that asked for it
}

// PortalLink makes a link for one consumer. It may do no more than the caller, and ends when the caller's token does.
func (s *Service) PortalLink(ctx context.Context, c Caller, tenant, consumer string, site Site, ask PortalRequest) (PortalLink, error) {
	return run(s, c, tenant, Developer, func() (PortalLink, error) {
		life, err := cmp.Or(ask.ExpiresIn, "1h").Parse()
		if err != nil || life < time.Second || life > maxPortalLife {
			return PortalLink{}, invalidParameter("expires_in", "is not a duration from 1s to 24h, such as 15m")
		}
		if err := cmp.Or(catalog.CheckConsumer(consumer), oneOf("theme", ask.Theme, "light", "dark")); err != nil {
			return PortalLink{}, err
		}
		expires := time.Now().Add(life).UTC().Truncate(time.Millisecond)
		s.audit(ctx, c, tenant, "portal.link", consumer, "for "+life.String())
		return PortalLink{site.URL + "/portal/" + seal(s, portalPurpose, portalLink{tenant, consumer, ask.Theme, c.token[:]}, expires), expires}, nil
	})
}

// Portal is what a link opens.
type Portal struct {
	Caller Caller
	Theme  string
	// Origins are the sites that may frame it.
	Origins []string
}

// OpenPortal finds the consumer that a link is for. Beside an error it still gives the origins
// of a link that was once good, so that the frame can say what happened.
func (s *Service) OpenPortal(ticket string) (p Portal, err error) {
	link, _ := unseal[portalLink](s, portalPurpose, ticket, time.Time{})
	if tenant := s.o.Catalog.Tenant(link.Tenant); tenant != nil {
		p.Theme, p.Origins = link.Theme, tenant.PortalOrigins
		issuer, valid := s.holder(secret.Hash(link.Issuer))
		if _, fresh := unseal[portalLink](s, portalPurpose, ticket, time.Now()); fresh && valid {
			p.Caller = ConsumerCaller(link.Tenant, link.Consumer)
			p.Caller.NoSecrets = s.Authorize(issuer, link.Tenant, Owner) != nil
			return p, nil
		}
	}
	return p, problem.New(http.StatusUnauthorized, "link_expired", "this link has expired",
		"Go back to the page that sent you here, or reload it, to get a new one.")
}
