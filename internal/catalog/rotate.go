package catalog

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/signature"
)

// Rotation asks for a new secret or token. All of it may be left out.
type Rotation struct {
	Credential string   `json:"credential,omitempty" enum:"secret,token" doc:"Which to rotate, for a pull endpoint, which has both. The default is the secret."`
	Secret     string   `json:"secret,omitempty" file:"secret" doc:"The new secret. Made if not given."`
	Token      string   `json:"token,omitempty" file:"secret" doc:"The new token. Made if not given."`
	Grace      Duration `json:"grace,omitempty" doc:"How long the old one works as well. The default is 24h, and 0 revokes it now."`
	RevokeOld  bool     `json:"revoke_old,omitempty" doc:"End the grace period of an earlier rotation now, and make nothing new."`
}

// Rotated shows a new secret or token, this once.
type Rotated struct {
	Secret             string    `json:"secret,omitempty"`
	Token              string    `json:"token,omitempty"`
	OldCredentialUntil time.Time `json:"old_credential_until,omitzero" doc:"When the old one stops working."`
}

// Rotate replaces a secret or token. The body is a Rotation, or empty.
func (k Operable[S, V]) Rotate(ctx context.Context, actor, tenant, name string, body []byte) (Rotated, error) {
	return writeFor(ctx, k.catalog, actor, func(ch *change) (Rotated, error) {
		r, err := k.reach(ch, tenant, name)
		if err != nil {
			return Rotated{}, err
		}
		return ch.rotate(r, body)
	})
}

var tokenPrefixes = map[string]string{RecordSource: applicationTokenPrefix, RecordEndpoint: pullTokenPrefix, RecordToken: roleTokenPrefix}

func (ch *change) rotate(r *resource, body []byte) (rotated Rotated, err error) {
	if r.FromFile {
		return rotated, fromFile(fmt.Sprintf("the %s %q", r.kind, r.name))
	}
	c := newChecker()
	var ask Rotation
	if len(bytes.TrimSpace(body)) > 0 {
		ask = decodeRequest[Rotation](c, body)
	}
	c.at("credential").oneOf(ask.Credential, "secret", "token")
	until := ch.now.Add(c.at("grace").duration(ask.Grace, day, "0s", "365d")).UTC().Truncate(time.Millisecond)
	ofToken := ask.Credential == "token" || ask.Token != "" || ask.Credential == "" && len(r.Secrets) == 0
	list, verb := &r.Secrets, "rotate"
	if ofToken {
		list = &r.Tokens
	}
	switch {
	case len(*list) == 0:
		c.at("credential").rejectf("this %s has no such credential to rotate; a passcode is changed like any other field", r.kind)
	case ofToken && ask.Secret != "":
		c.at("secret").rejectf("cannot be given when a token is rotated")
	case ask.RevokeOld:
		c.refuseFields(Rotation{Secret: ask.Secret, Token: ask.Token, Grace: ask.Grace}, "cannot be given with revoke_old")
		*list, verb = (*list)[:1], "revoke_old"
	case ofToken:
		if r.checkTokens(c.at("token"), ask.Token); r.kind == RecordToken && ask.Token != "" {
			c.at("token").rejectf("cannot be chosen: a role's token is always random")
		}
		rotated.Token = cmp.Or(ask.Token, secret.NewToken(tokenPrefixes[r.kind]))
		*list = list.rotated(hashed(rotated.Token)[0], ch.now, until)
	default:
		rotated.Secret, r.Generated = cmp.Or(ask.Secret, signature.NewSecret()), ask.Secret == ""
		*list = list.rotated(credential{Value: rotated.Secret}, ch.now, until)
		err = ch.checkSecrets(c, r)
	}
	rotated.OldCredentialUntil = list.graceEnd(ch.now)
	if err = cmp.Or(err, c.err("rotation")); err != nil {
		return rotated, err
	}
	return rotated, ch.save(r, verb)
}

func (ch *change) checkSecrets(c checker, r *resource) error {
	if r.kind == RecordEndpoint {
		spec, err := specOf[EndpointSpec](r)
		compileEndpoint(c, r, spec, ch.catalog.Settings())
		return err
	}
	spec, err := specOf[SourceSpec](r)
	if r.Generated && r.secretMaker(spec) == nil {
		c.at("secret").rejectf("is required: give the new one that %s shows", spec.Type)
	}
	compileSource(c, r, spec)
	return err
}

// rotated puts next first. The rest last no longer than until, and the oldest make room.
func (list credentials) rotated(next credential, now, until time.Time) credentials {
	result := credentials{next}
	for _, old := range list {
		if old.Until.IsZero() || old.Until.After(until) {
			old.Until = until
		}
		if old.Value != next.Value && old.validAt(now) && len(result) < maxCredentials {
			result = append(result, old)
		}
	}
	return result
}

// graceEnd is when the last old credential stops working, or zero if none works.
func (list credentials) graceEnd(now time.Time) time.Time {
	if len(list) > 1 && list[1].validAt(now) {
		return list[1].Until
	}
	return time.Time{}
}
