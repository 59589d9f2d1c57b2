package console

import "github.com/hooklab/hooklab/internal/catalog"

const tokenHint = "It opens the API and this console. It is shown only now."

func showTokens(r *request) error {
	tokens, err := r.service.Tokens(r.Caller, r.Tenant, r.paging())
	if err != nil {
		return err
	}
	return r.show("tokens", "Tokens", tokens)
}

func issueToken(r *request) error {
	token, err := r.service.IssueToken(r.ctx, r.Caller, r.Tenant, encode(catalog.TokenSpec{Role: catalog.Role(r.Sent("role")), Name: r.Sent("name")}))
	if err == nil {
		r.reveal(credential{Label: "New " + string(token.Role) + " token", Value: token.Value, Hint: tokenHint})
	}
	return err
}

func rotateToken(r *request) error {
	rotated, err := r.service.RotateToken(r.ctx, r.Caller, r.Tenant, r.Sent("token"), nil)
	if err == nil {
		r.reveal(credential{"Rotated token", rotated.Token, tokenHint, rotated.OldCredentialUntil})
	}
	return err
}

func revokeToken(r *request) error {
	return r.doneUnless(r.service.RevokeToken(r.ctx, r.Caller, r.Tenant, r.Sent("token")), "revoked")
}

func showAudit(r *request) error {
	entries, err := r.service.Audit(r.ctx, r.Caller, r.Tenant, r.paging())
	if err != nil {
		return err
	}
	return r.show("audit", "Audit log", entries)
}
