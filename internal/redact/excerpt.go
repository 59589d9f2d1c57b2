package redact

import (
	"fmt"
	"html"
	"strings"
	"unicode"
)

// MaxExcerpt is the length in bytes of the longest excerpt.
const MaxExcerpt = 1024

// Excerpt gives the start of a receiver's reply, which may be cut short
// anywhere, as valid UTF-8 with no control characters but line breaks and tabs.
// Of a binary reply it gives the size and the first four bytes, which tell its format.
func (r *Redactor) Excerpt(contentType string, reply []byte) string {
	text := strings.TrimPrefix(validUTF8(string(reply[:min(len(reply), 8*MaxExcerpt)])), "\uFEFF")
	if strings.ContainsFunc(text, isBinary) {
		return fmt.Sprintf("[binary: %d bytes, starting % x]", len(reply), reply[:min(len(reply), 4)])
	}
	if text = strings.TrimSpace(text); strings.Contains(contentType, "html") && !isJSON(text) {
		text = html.UnescapeString(text)
	}
	text = strings.Map(func(c rune) rune { // decoding may have made some
		if isBinary(c) {
			return unicode.ReplacementChar
		}
		return c
	}, r.pass(inReply).either(text))
	if len(text) > MaxExcerpt {
		return strings.ToValidUTF8(text[:MaxExcerpt-len("…")], "") + "…"
	}
	return text
}

func isBinary(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\r' && c != '\t' }

// cutMarkup drops what follows the first sensitive word in HTML or XML, where a
// value may stand anywhere after its name: in an attribute, a child or the next cell.
func (r *Redactor) cutMarkup(text string) string {
	tag := strings.IndexByte(text, '<')
	if tag < 0 || !strings.Contains(text[tag:], ">") {
		return text
	}
	for start := tag; start < len(text); {
		n := strings.IndexAny(text[start:], `<>"'=:`)
		if n < 0 {
			break
		}
		if r.Sensitive(text[start : start+n]) {
			return text[:start+n+1] + Mask
		}
		start += n + 1
	}
	return text
}
