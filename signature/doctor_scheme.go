package signature

import (
	"iter"
	"slices"
	"strings"

	"github.com/hooklab/hooklab/problem"
)

func (t trial) withSchemes(f Finding, change func(*scheme)) trial {
	t.Finding, t.schemes = f, slices.Clone(t.schemes)
	for i := range t.schemes {
		change(&t.schemes[i])
	}
	return t
}

var base64OfHex = &encoding{name: "base64 of the hex digits", decode: func(dst []byte, text string) ([]byte, error) {
	digits, err := looseBase64(nil, text)
	if err != nil {
		return nil, err
	}
	return inHex.decode(dst, string(digits))
}}

var usualTemplates = []string{"{body}", "{timestamp}.{body}", "{timestamp}{body}", "{timestamp}:{body}", "v0:{timestamp}:{body}", "{body}{timestamp}"}

// schemeMistakes are those of a sender that has the right header, but fills it in another way.
func schemeMistakes(t trial) iter.Seq[trial] {
	own := t.schemes[0]
	if own.algorithm.bearer {
		return slices.Values([]trial{t.withSchemes(prefixFinding(own, ""), func(s *scheme) { s.prefix = "" })})
	}
	var guesses []trial
	for _, e := range []*encoding{inHex, inBase64, inBase64URL, {name: "base64 without padding", decode: looseBase64}, base64OfHex} {
		guesses = append(guesses, t.withSchemes(
			Finding{"signature_encoding", "the signature is right, but it is written as " + e.name + ", and this scheme takes " + own.encoding.name,
				"Have the sender write the digest's bytes as " + own.encoding.name + ". For hmac, set encoding."},
			func(s *scheme) { s.encoding = e }))
	}
	for _, prefix := range []string{"", "sha256=", "sha1=", "v0=", "v1=", "v1,"} {
		guesses = append(guesses, t.withSchemes(prefixFinding(own, prefix), func(s *scheme) { s.prefix = prefix }))
	}
	if own.algorithm.generate != nil {
		return slices.Values(guesses)
	}
	for _, a := range hmacs {
		f := Finding{"wrong_algorithm", "the sender used HMAC with " + a.name + ", and this scheme takes " + own.algorithm.name,
			"Have the sender use " + own.algorithm.name + ". For hmac, set algorithm."}
		guesses = append(guesses,
			t.withSchemes(f, func(s *scheme) { s.algorithm = a }),
			t.withSchemes(f, func(s *scheme) { s.algorithm, s.prefix = a, a.name+"=" }))
	}
	for _, source := range usualTemplates {
		guesses = append(guesses, t.withSchemes(
			Finding{"signed_bytes", "the sender signed " + source + ", as another provider's scheme does, and not what this one signs",
				"Have the sender sign what this provider's scheme does. For hmac, set signed."},
			func(s *scheme) {
				if s.signed = mustTemplate(source); !s.signed.has(slotTimestamp) {
					s.timestamp = nil
				}
			}))
	}
	return slices.Values(guesses)
}

func prefixFinding(own scheme, used string) Finding {
	describe := func(prefix string) string {
		if prefix == "" {
			return "no prefix"
		}
		return `the prefix "` + prefix + `"`
	}
	return Finding{"signature_prefix", "the signature is right, but it has " + describe(used) + ", and this scheme takes " + describe(own.prefix),
		"Have the sender write it with " + describe(own.prefix) + ". For hmac and token, set prefix."}
}

// timestampMistakes are those of a sender that signs the time in one unit and sends it in another.
func timestampMistakes(t trial) iter.Seq[trial] {
	c, err := t.schemes[0].read(t.request)
	if err != nil || len(c.timestamp) <= 3 {
		return slices.Values([]trial(nil))
	}
	signedAs := func(timestamp, detail string) trial {
		guess := t
		guess.Finding, guess.request.Header = unitFinding(detail), t.request.Header.Clone()
		for _, name := range slices.Concat(c.scheme.timestamp, c.scheme.header) {
			if values := guess.request.Header[name.canonical]; len(values) > 0 {
				values[0] = strings.Replace(values[0], c.timestamp, timestamp, 1)
			}
		}
		return guess
	}
	return slices.Values([]trial{
		signedAs(c.timestamp[:len(c.timestamp)-3], "the timestamp was sent in milliseconds but signed in seconds"),
		signedAs(c.timestamp+"000", "the timestamp was sent in seconds but signed in milliseconds"),
	})
}

// otherProvider looks for the providers whose scheme the request fits with this secret.
// If it lacks its own signature, one that merely has another's is worth naming too.
func otherProvider(c Config, r Request, unsigned bool) (Finding, bool) {
	var matching, resembling []string
	for _, name := range Providers() {
		other := Config{Provider: name}
		p := must(other.provider())
		if (trial{schemes: p.schemes, secrets: c.Secrets, request: r}).matches() {
			matching = append(matching, name)
		} else if _, err := p.schemes[0].read(r); name != c.Provider && name != "token" && err == nil || problem.Code(err) == CodeMismatch {
			resembling = append(resembling, name)
		}
	}
	switch {
	case len(matching) > 0:
		names := strings.Join(matching, " or ")
		return Finding{"wrong_provider", "the secret is right, but the request is signed in the scheme of another provider: " + names,
			"Use the provider " + names + ", with its default settings."}, true
	case len(resembling) > 0 && unsigned:
		names := strings.Join(resembling, " or ")
		return Finding{"wrong_provider", "the request has no " + c.Provider + " signature, but has that of another provider: " + names,
			"Use the provider " + names + " and its secret, or point that sender at its own URL."}, true
	}
	return Finding{}, false
}
