package signature

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

const quotes = "\"'`“”‘’"

func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func whitespaceFinding(whose string) Finding {
	return Finding{"secret_whitespace", whose + " has whitespace or a line break around it",
		"Remove the whitespace from the secret. echo adds a line break; printf %s does not."}
}

func quotesFinding(whose string) Finding {
	return Finding{"secret_quotes", whose + " has quotes around it",
		"Remove the quotes from the secret. Some env files, such as Docker's, keep them as part of the value."}
}

func (t trial) withSecrets(f Finding, change func(string) string) trial {
	t.Finding, t.secrets = f, slices.Clone(t.secrets)
	for i, secret := range t.secrets {
		t.secrets[i] = change(secret)
	}
	return t
}

// withCleanSecrets trims what a careless copy leaves around a secret, if there is any.
func (t trial) withCleanSecrets() (trial, bool) {
	trimmed := t.withSecrets(whitespaceFinding("the secret"), func(s string) string { return strings.TrimFunc(s, isPadding) })
	unquoted := trimmed.withSecrets(quotesFinding("the secret"), func(s string) string {
		return strings.TrimFunc(strings.Trim(s, quotes), isPadding)
	})
	if !slices.Equal(unquoted.secrets, trimmed.secrets) {
		return unquoted, true
	}
	return trimmed, !slices.Equal(trimmed.secrets, t.secrets)
}

func secretMistakes(t trial) iter.Seq[trial] {
	var guesses []trial
	around := func(f Finding, before, after string) {
		guesses = append(guesses, t.withSecrets(f, func(s string) string { return before + s + after }))
	}
	for _, space := range []string{"\n", "\r\n", "\r", " "} {
		around(whitespaceFinding("the sender's copy of the secret"), "", space)
	}
	around(whitespaceFinding("the sender's copy of the secret"), " ", "")
	for _, quote := range []string{`"`, `'`} {
		around(quotesFinding("the sender's copy of the secret"), quote, quote)
	}
	for _, form := range keyForms {
		guesses = append(guesses, t.withSchemes(
			Finding{"secret_encoding", "the sender's key is " + form.name + ", which is not how this scheme makes a key of the secret",
				"Give both sides the secret exactly as the provider shows it, and decode it only if the scheme does. For hmac, set secret_encoding."},
			func(s *scheme) { s.secret = form }))
	}
	return slices.Values(guesses)
}

// keyForms are the ways in which people turn a secret into a key.
var keyForms = []*encoding{
	{name: "the secret's text, not decoded", decode: asText.decode},
	{name: "the secret's text without its prefix, not decoded", decode: afterPrefix(asText.decode)},
	{name: "the secret's text with " + secretPrefix + " before it", decode: func(dst []byte, s string) ([]byte, error) { return append(dst, secretPrefix+s...), nil }},
	{name: "the secret decoded from base64", decode: afterPrefix(looseBase64)},
	{name: "the secret decoded from base64url", decode: unpadded(looseBase64URL)},
	{name: "the secret decoded from hex", decode: afterPrefix(inHex.decode)},
	{name: "the secret encoded as base64", decode: func(dst []byte, s string) ([]byte, error) { return inBase64.encode(dst, []byte(s)), nil }},
	{name: "the secret encoded as hex", decode: func(dst []byte, s string) ([]byte, error) { return inHex.encode(dst, []byte(s)), nil }},
}

// afterPrefix decodes what follows a prefix such as whsec_ or pdl_ntfset_.
func afterPrefix(decode func([]byte, string) ([]byte, error)) func([]byte, string) ([]byte, error) {
	return func(dst []byte, secret string) ([]byte, error) {
		return decode(dst, secret[strings.LastIndexByte(secret, '_')+1:])
	}
}
