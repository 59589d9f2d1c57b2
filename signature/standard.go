package signature

import (
	"crypto/ed25519"
	"net/http"
	"strings"
)

// The prefixes of Standard Webhooks keys.
const (
	secretPrefix     = "whsec_"
	publicKeyPrefix  = "whpk_"
	privateKeyPrefix = "whsk_"
)

// svix is Standard Webhooks under Svix's header names.
var svix = standardWebhooks("svix", "webhook")

// standardWebhooks lets the kind of key pick the version, so that a public key never serves as an HMAC key.
func standardWebhooks(family, alternative string) *provider {
	v1a := standardScheme(family, alternative).taking(isEdwardsKey)
	v1a.prefix, v1a.foreignPrefix = v1a.foreignPrefix, v1a.prefix
	v1a.algorithm, v1a.secret = edwards, &encoding{name: "whpk_ or whsk_ followed by base64", decode: decodeEdwardsKey}
	return &provider{
		schemes:   []scheme{standardScheme(family, alternative).taking(not(isEdwardsKey)), v1a},
		eventType: field("type"),
		challenge: standardChallenge,
		open:      openStandard,
	}
}

func standardScheme(family, alternative string) scheme {
	both := func(name string) header { return named(family+name, alternative+name) }
	return scheme{
		header: both("-signature"), id: both("-id"), timestamp: both("-timestamp"),
		separator: " ", prefix: "v1,", foreignPrefix: "v1a,",
		signed: mustTemplate("{id}.{timestamp}.{body}"), algorithm: hmacSHA256, encoding: inBase64, secret: base64After(secretPrefix),
	}
}

func isEdwardsKey(secret string) bool {
	return strings.HasPrefix(secret, publicKeyPrefix) || strings.HasPrefix(secret, privateKeyPrefix)
}

func decodeEdwardsKey(_ []byte, secret string) ([]byte, error) {
	text, private := strings.CutPrefix(secret, privateKeyPrefix)
	raw, err := looseBase64(nil, strings.TrimPrefix(text, publicKeyPrefix))
	if private && len(raw) == ed25519.SeedSize {
		raw = ed25519.NewKeyFromSeed(raw)
	}
	return raw, err
}

var challengeHeader = named("webhook-challenge")

// standardChallenge answers with a key derived from the newest secret, so the answer signs no event.
func standardChallenge(v *Verifier, r Request) (*Reply, error) {
	challenge := challengeHeader.get(r.Header)
	if challenge == "" || v.schemes[0].algorithm.generate != nil {
		return nil, nil
	}
	answer := inBase64.encode([]byte("v1,"), hmacSum(hmacSum(v.schemes[0].keys[0].raw, "wev-v1"), challenge))
	return &Reply{Status: http.StatusOK, Header: http.Header{"Webhook-Challenge-Response": {string(answer)}}}, nil
}

// openStandard keeps a challenge that a public key cannot answer from becoming an event.
func openStandard(_ *Verifier, c *claim, res *Result) error {
	res.Handshake = challengeHeader.get(c.Header) != ""
	return nil
}
