package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/secret"
)

// Role is what a token may do in its tenant.
type Role string

// The roles, each of which may do all that the one before may.
const (
	RoleViewer    Role = "viewer"
	RoleDeveloper Role = "developer"
	RoleOwner     Role = "owner"
)

var roles = []string{string(RoleViewer), string(RoleDeveloper), string(RoleOwner)}

// Includes says whether a role may do all that another may.
func (r Role) Includes(other Role) bool {
	needed := slices.Index(roles, string(other))
	return needed >= 0 && slices.Index(roles, string(r)) >= needed
}

// TokenSpec asks for a role token.
type TokenSpec struct {
	Role Role   `json:"role" enum:"owner,developer,viewer"`
	Name string `json:"name,omitempty" doc:"Says who or what uses it."`
}

// Token is a role token, without its value.
type Token struct {
	ID     string `json:"id" doc:"Names it in the audit log."`
	Tenant string `json:"tenant"`
	TokenSpec
	CreatedAt time.Time `json:"created_at"`
}

// IssuedToken shows a token's value, this once.
type IssuedToken struct {
	Token
	Value string `json:"token"`
}

func compileToken(r *resource, spec TokenSpec) *Token {
	return &Token{r.name, r.tenant, spec, r.id.Time().UTC()}
}

// TokenByValue gives the role token that a caller presents, or nil.
func (c *Catalog) TokenByValue(value string) *Token { return compiled[Token](c.holding(value)) }

// TokenByHash is TokenByValue for a session or link, which keeps only the hash.
func (c *Catalog) TokenByHash(hash secret.Hash) *Token { return compiled[Token](c.holdingHash(hash)) }

// IssueToken makes a role token. The body is a TokenSpec.
func (c *Catalog) IssueToken(ctx context.Context, actor, tenant string, body []byte) (IssuedToken, error) {
	check := newChecker()
	spec := decodeRequest[TokenSpec](check, body)
	if check.at("role").oneOf(string(spec.Role), roles...); spec.Role == "" {
		check.at("role").rejectf("is required: owner, developer or viewer")
	}
	check.at("name").line(spec.Name, maxConsumer)
	return writeFor(ctx, c, actor, func(ch *change) (IssuedToken, error) {
		if ch.find(RecordTenant, tenant, tenant) == nil {
			return IssuedToken{}, notFound(RecordTenant, tenant)
		}
		return ch.issueToken(tenant, spec), check.err(RecordToken)
	})
}

func (ch *change) issueToken(tenant string, spec TokenSpec) IssuedToken {
	r, value := ch.create(RecordToken, tenant, ""), secret.NewToken(roleTokenPrefix)
	r.name, r.spec, r.Tokens = r.id.Text("tok_"), encode(spec), hashed(value)
	ch.stage(r)
	ch.note(r, "create", string(spec.Role))
	return IssuedToken{*compileToken(r, spec), value}
}

// ListTokens gives a page of a tenant's role tokens, newest first.
func (c *Catalog) ListTokens(tenant string, f Filter) (Page[Token], error) {
	view := func(_ *Catalog, r *resource, spec TokenSpec) Token { return *compileToken(r, spec) }
	return viewer[TokenSpec, Token](view).page(c, RecordToken, tenant, f)
}

func (c *Catalog) tokens() Operable[TokenSpec, Token] {
	return Operable[TokenSpec, Token]{Collection[TokenSpec, Token]{catalog: c, rules: &rules[TokenSpec, Token]{kind: RecordToken}}}
}

// RevokeToken ends a role token, and any that it replaced.
func (c *Catalog) RevokeToken(ctx context.Context, actor, tenant, id string) error {
	return c.tokens().Delete(ctx, actor, tenant, id)
}

// RotateToken gives a role token a new value. The body is a Rotation, or empty.
func (c *Catalog) RotateToken(ctx context.Context, actor, tenant, id string, body []byte) (Rotated, error) {
	return c.tokens().Rotate(ctx, actor, tenant, id, body)
}
