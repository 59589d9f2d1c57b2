// Package redact hides sensitive values in what people are shown: views of
// events, receivers' replies and logs. A value is sensitive when its name is.
package redact

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hooklab/hooklab/payload"
)

// Mask stands in for a sensitive value.
const Mask = "[redacted]"

// Redactor is safe for concurrent use.
type Redactor struct{ words []string }

// New makes a Redactor for the built-in words and any more.
func New(extraWords []string) *Redactor {
	r := &Redactor{words: []string{"authorization", "cookie", "token", "secret", "password", "signature", "apikey", "email", "phone", "card"}}
	for _, word := range extraWords {
		if word = normalize(word); word != "" {
			r.words = append(r.words, word)
		}
	}
	return r
}

func normalize(name string) string {
	return strings.Map(func(c rune) rune {
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, name)
}

// Sensitive reports whether a name, lower-cased and without separators, contains a listed word.
func (r *Redactor) Sensitive(name string) bool {
	name = normalize(name)
	return slices.ContainsFunc(r.words, func(word string) bool { return strings.Contains(name, word) })
}

var credentialHeader = regexp.MustCompile(`(?i)authorization|cookie|token|secret|password|api.?key`)

// IsCredential reports whether a header's name says that its value is a secret.
func IsCredential(header string) bool { return credentialHeader.MatchString(header) }

var withheldWords = []string{"auth", "cookie", "token", "secret", "password", "signature", "hmac", "apikey", "api-key", "api_key", "jwt"}

// Withheld reports whether an incoming header may prove who sent it, so that its value is neither stored nor routed on.
func Withheld(header string) bool {
	if header = strings.ToLower(header); !strings.Contains(header, "authori") {
		header = strings.ReplaceAll(header, "author", " ")
	}
	return slices.ContainsFunc(withheldWords, func(word string) bool { return strings.Contains(header, word) })
}

// View is what may be shown of a body.
type View struct {
	Size int `json:"size" doc:"The body's size in bytes, as it came."`
	// Beside the JSON, a digest would let a short hidden value be guessed.
	SHA256 string          `json:"sha256,omitempty" doc:"The digest of a body that cannot be parsed."`
	JSON   json.RawMessage `json:"json,omitempty" doc:"The body with sensitive values hidden. A form is shown as an object."`
}

// Body gives a body's JSON with its numbers and order unchanged, or only its
// size and digest if it holds none.
func (r *Redactor) Body(b *payload.Body) View {
	if root := b.Root(); root.Exists() {
		return View{Size: len(b.Raw), JSON: json.RawMessage(r.pass(inText).json(validUTF8(string(root.Raw()))))}
	}
	sum := sha256.Sum256(b.Raw)
	return View{Size: len(b.Raw), SHA256: hex.EncodeToString(sum[:])}
}

// Headers gives a copy with sensitive headers masked, and URLs and JSON in the others redacted.
func (r *Redactor) Headers(header http.Header) http.Header {
	shown := header.Clone()
	for name, values := range shown {
		for i, value := range values {
			if values[i] = Mask; !r.Sensitive(name) {
				values[i] = r.Text(validUTF8(value))
			}
		}
	}
	return shown
}

// URL hides a URL's user and password, and the sensitive values of its query and
// fragment. The URL need not be valid.
func (r *Redactor) URL(url string) string { return r.pass(inURL).text(url) }

// Text redacts the URLs, name=value pairs and JSON in a message, such as an error's.
func (r *Redactor) Text(text string) string { return r.pass(inText).either(text) }

// ReplaceAttr redacts a log record's attribute. It is for slog.HandlerOptions.
func (r *Redactor) ReplaceAttr(groups []string, a slog.Attr) slog.Attr {
	if r.Sensitive(a.Key) || slices.ContainsFunc(groups, r.Sensitive) {
		return slog.String(a.Key, Mask)
	}
	switch a.Value.Kind() {
	case slog.KindString:
		return slog.String(a.Key, r.Text(a.Value.String()))
	case slog.KindAny:
		switch v := a.Value.Any().(type) {
		case slog.Level, *slog.Source:
		case error, fmt.Stringer:
			return slog.String(a.Key, r.Text(fmt.Sprint(v)))
		case []byte:
			return slog.String(a.Key, r.Excerpt("", v))
		default:
			text, err := json.Marshal(v)
			if err != nil {
				return slog.String(a.Key, Mask)
			}
			return slog.Any(a.Key, json.RawMessage(r.pass(inText).json(string(text))))
		}
	}
	return a
}

func validUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
