package catalog

import "github.com/hooklab/hooklab/internal/secret"

// keyring holds a resource's credentials, which are kept apart from its spec because they rotate.
type keyring struct {
	Secrets credentials `json:"secrets,omitempty"`
	// Generated says that the gateway made the secret, and so must keep it.
	Generated bool        `json:"generated,omitempty"`
	Tokens    credentials `json:"tokens,omitempty"`
}

// The shortest token that the API takes. The file's are the operator's own affair.
const minGivenToken = 8

// setSecrets takes the secrets that a spec gives. Without any it keeps those it
// has, or else makes one if it can, and gives that.
func (r *resource) setSecrets(given credentials, generate func() string) (made string) {
	switch {
	case len(given) > 0 && r.keeps(r.Secrets, given):
	case len(given) > 0:
		r.Secrets, r.Generated = given, false
	case len(r.Secrets) > 0 && (r.Generated || !r.FromFile):
	case generate == nil:
		r.Secrets, r.Generated = nil, false
	default:
		made = generate()
		r.Secrets, r.Generated = lasting(made), true
	}
	return made
}

// setTokens is setSecrets for tokens. None is made for the file, which could not show it.
func (r *resource) setTokens(c checker, prefix string, tokens ...string) (made string) {
	r.checkTokens(c, tokens...)
	switch given := hashed(tokens...); {
	case r.keeps(r.Tokens, given):
	case len(given) > 0 || r.FromFile:
		r.Tokens = given
	default:
		made = secret.NewToken(prefix)
		r.Tokens = hashed(made)
	}
	return made
}

func (r *resource) checkTokens(c checker, tokens ...string) {
	c.tokens(tokens...)
	if !r.FromFile && tokens[0] != "" && len(tokens[0]) < minGivenToken {
		c.rejectf("is shorter than %d characters; leave it out to have one made", minGivenToken)
	}
}

// keeps says whether a write through the API leaves credentials as they are, with any grace period.
func (r *resource) keeps(have, given credentials) bool {
	return !r.FromFile && len(have) > 0 && (len(given) == 0 || given[0].Value == have[0].Value)
}

// issued holds the credentials that a write made, which are shown this once.
type issued struct{ secret, token string }
