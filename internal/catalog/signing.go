package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/hooklab/hooklab/signature"
)

// SchemeSpec is what some signature schemes need besides a secret.
type SchemeSpec struct {
	VerificationToken string                 `json:"verification_token,omitempty" file:"secret" writeOnly:"true" doc:"Feishu's and Meta's second credential."`
	HMAC              signature.HMACOptions  `json:"hmac,omitzero" doc:"Describes the scheme hmac."`
	Auth              signature.TokenOptions `json:"auth,omitzero" doc:"Describes the scheme token."`
}

func (s SchemeSpec) config(provider string) signature.Config {
	return signature.Config{Provider: provider, VerificationToken: s.VerificationToken, HMAC: s.HMAC, Token: s.Auth}
}

func withSecrets(config signature.Config, secrets []string) signature.Config {
	config.Secrets = secrets
	return config
}

var (
	// Package signature starts an error with the setting at fault, and calls two by other names.
	settingAtFault = regexp.MustCompile(`^([a-z_]+)([a-z_.]*): (.*)$`)
	settingNames   = map[string]string{"token": "auth", "type": "event_type"}
)

func (c checker) adoptSignature(err error) {
	if err == nil {
		return
	}
	if m := settingAtFault.FindStringSubmatch(err.Error()); m != nil {
		c.at(cmp.Or(settingNames[m[1]], m[1])+m[2]).rejectf("%s", m[3])
	} else {
		c.at("secret").rejectf("%v", err)
	}
}

const standardScheme = "standard-webhooks"

var signAsSchemes = append(slices.DeleteFunc(signature.Providers(), func(p string) bool { return !signature.SharesSecret(p) }), "svix")

func canSignAs(scheme string) bool { return scheme == "" || slices.Contains(signAsSchemes, scheme) }

// The config that nearly every endpoint has, and so shares.
var standardSigning = &signature.Config{Provider: standardScheme}

func signingConfig(scheme string, spec SchemeSpec) *signature.Config {
	if scheme == "" && spec == (SchemeSpec{}) {
		return standardSigning
	}
	return new(spec.config(cmp.Or(scheme, standardScheme)))
}

// lazySigner costs an endpoint little until its first delivery.
type lazySigner struct {
	config  *signature.Config
	secrets []string
	signer  atomic.Pointer[signature.Signer]
}

func (l *lazySigner) get() *signature.Signer {
	signer := l.signer.Load()
	if signer == nil {
		signer, _ = signature.NewSigner(withSecrets(*l.config, l.secrets)) // compileSigners has shown that this works
		l.signer.Store(signer)
	}
	return signer
}

func compileSigners(c checker, config *signature.Config, secrets credentials) *timeline[*lazySigner] {
	c.at("secret").secrets(secrets)
	return newTimeline(secrets, func(secrets []string) *lazySigner {
		_, err := signature.NewSigner(withSecrets(*config, secrets))
		c.adoptSignature(err)
		return &lazySigner{config: config, secrets: secrets}
	})
}
