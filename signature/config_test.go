package signature_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/signature"
)

// The options can describe the built-in providers, whose vectors show that each option works.
func TestHMACOptionsDescribeOtherSenders(t *testing.T) {
	described := map[string]signature.HMACOptions{
		"github":   {Header: "X-Hub-Signature-256", Prefix: "sha256="},
		"razorpay": {Header: "X-Razorpay-Signature"},
		"square":   {Header: "X-Square-Hmacsha256-Signature", Encoding: "base64", Signed: "{url}{body}"},
		"slack":    {Header: "X-Slack-Signature", Prefix: "v0=", TimestampHeader: "X-Slack-Request-Timestamp", Signed: "v0:{timestamp}:{body}"},
		"stripe":   {Header: "Stripe-Signature", Separator: ",", Prefix: "v1=", TimestampPrefix: "t="},
	}
	for _, v := range vectors(t) {
		if options, ok := described[v.Provider]; ok {
			t.Run(v.Provider+"/"+v.Name, func(t *testing.T) {
				c := signature.Config{Provider: "hmac", Secrets: []string{v.Secret}, HMAC: options}
				_, err := verifier(t, c).Verify(v.request(), time.Unix(v.Now, 0))
				equal(t, "valid", err == nil, v.Why == "")
			})
		}
	}
	secret := signature.NewSecret()
	for provider, options := range map[string]signature.HMACOptions{
		"hubspot": {Header: "X-HubSpot-Signature-v3", Encoding: "base64", Signed: "{method}{url}{body}{timestamp}", TimestampHeader: "X-HubSpot-Request-Timestamp", TimestampUnit: "ms"},
		"svix":    {Header: "svix-signature", Prefix: "v1,", Encoding: "base64", Signed: "{id}.{timestamp}.{body}", TimestampHeader: "svix-timestamp", IDHeader: "svix-id", SecretEncoding: "base64"},
	} {
		custom := signature.Config{Provider: "hmac", Secrets: []string{secret}, HMAC: options}
		expect(t, custom, sign(t, config(provider, secret), jsonMessage(`{}`), now), "")
		expect(t, config(provider, secret), sign(t, custom, jsonMessage(`{}`), now), "")
	}
}

func TestToken(t *testing.T) {
	for _, c := range []struct {
		options           signature.TokenOptions
		name, value, code string
	}{
		{signature.TokenOptions{}, "Authorization", "Bearer s3cret", ""},
		{signature.TokenOptions{}, "Authorization", "bearer s3cret", ""},
		{signature.TokenOptions{}, "Authorization", "Bearer s3cre", signature.CodeMismatch},
		{signature.TokenOptions{}, "Authorization", "Bearer ", signature.CodeMalformed},
		{signature.TokenOptions{}, "X-Key", "s3cret", signature.CodeMissing},
		{signature.TokenOptions{Header: "x-key"}, "X-Key", "s3cret", ""},
		{signature.TokenOptions{Username: "me"}, "Authorization", "Basic " + toBase64("me:s3cret"), ""},
		{signature.TokenOptions{Username: "me"}, "Authorization", "Basic " + toBase64("you:s3cret"), signature.CodeMismatch},
	} {
		expect(t, signature.Config{Provider: "token", Secrets: []string{"s3cret"}, Token: c.options}, signature.Request{Header: http.Header{c.name: {c.value}}}, c.code)
	}
}

func TestNamedFields(t *testing.T) {
	c := config("github", "secret")
	c.ID = []signature.Field{{Path: "a"}, {Path: "b.0"}}
	c.Type = []signature.Field{{Header: "x-github-event"}, {Path: "absent"}, {Path: "a"}}
	verify := func(text string) signature.Result { return expect(t, c, sign(t, c, jsonMessage(text), now), "") }
	equal(t, "Type", verify(`{"a":"x"}`).Type, "a.x")
	equal(t, "the id of a retry", verify(`{"b":[1], "a":"x"}`).ID, verify(`{"a":"x","b":[1],"attempt":2}`).ID)
	equal(t, "an id with a part missing", verify(`{"a":"x"}`).ID, "")
	equal(t, "an id with a null part", verify(`{"a":"x","b":[null]}`).ID, "")
	seen := map[string]bool{"": true}
	for _, text := range []string{
		`{"a":"x","b":["yz"]}`, `{"a":"xy","b":["z"]}`, `{"a":"x\",\"y","b":["z"]}`, `{"a":"x","b":["y\",\"z"]}`,
		`{"a":"x","b":[9007199254740993]}`, `{"a":"x","b":[9007199254740992]}`,
	} {
		id := verify(text).ID
		if seen[id] {
			t.Errorf("%s has no id of its own", text)
		}
		seen[id] = true
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	const secret = "!hidden!"
	type c = signature.Config
	type h = signature.HMACOptions
	for want, config := range map[string]c{
		"unknown provider":       {Provider: "gethub"},
		"secret: none":           {Provider: "github", Secrets: []string{}},
		"secret: number 2":       {Provider: "github", Secrets: []string{secret, ""}},
		"secret: it is empty":    {Provider: "svix", Secrets: []string{"whsec_"}},
		"is not whsec_":          {Provider: "standard-webhooks"},
		"is not hex":             {Provider: "discord"},
		"is not an ed25519 key":  {Provider: "discord", Secrets: []string{"abcd"}},
		"is not an ECDSA key":    {Provider: "sendgrid", Secrets: []string{"abcd"}},
		"verification_token":     {Provider: "github", VerificationToken: secret},
		"tolerance: github":      {Provider: "github", Tolerance: time.Minute},
		"tolerance: it must not": {Provider: "stripe", Tolerance: -1},
		"id: mailgun":            {Provider: "mailgun", ID: []signature.Field{{Path: "event-data.id"}}},
		"id: each field":         {Provider: "github", ID: []signature.Field{{}}},
		"id: the header":         {Provider: "gitlab", ID: []signature.Field{{Header: "x-gitlab-token"}}},
		"type: the path":         {Provider: "github", Type: []signature.Field{{Path: "a..b"}}},
		"hmac: these settings":   {Provider: "github", HMAC: h{Header: "X"}},
		"hmac.algorithm":         {Provider: "hmac", HMAC: h{Algorithm: "md5"}},
		"hmac.encoding":          {Provider: "hmac", HMAC: h{Encoding: "base32"}},
		`"{bdy}" is not`:         {Provider: "hmac", HMAC: h{Signed: "{bdy}"}},
		"without {body}":         {Provider: "hmac", HMAC: h{Signed: "{timestamp}"}},
		"without {timestamp}":    {Provider: "hmac", HMAC: h{Signed: "{body}", TimestampHeader: "X-Time"}},
		"hmac.timestamp_prefix":  {Provider: "hmac", HMAC: h{TimestampPrefix: "t="}},
		"not a header name":      {Provider: "hmac", HMAC: h{Header: "X-Sig:"}},
		"for two things":         {Provider: "hmac", HMAC: h{Header: "X-Sig", IDHeader: "x-sig"}},
		"token.username":         {Provider: "token", Token: signature.TokenOptions{Username: "me", Header: "X"}},
	} {
		if config.Secrets == nil {
			config.Secrets = []string{secret}
		}
		if _, err := signature.NewVerifier(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, provider := range []string{"discord", "sendgrid"} {
		_, public := signature.NewKeys(provider)
		if _, err := signature.NewSigner(config(provider, public)); err == nil || signature.SharesSecret(provider) {
			t.Errorf("%s signs with a public key", provider)
		}
	}
}
