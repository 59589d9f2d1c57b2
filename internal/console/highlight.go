package console

import (
	"bytes"
	"html/template"
	"strings"

	"github.com/hooklab/hooklab/internal/redact"
)

const (
	// maxHighlighted is as much markup as a page takes for one document.
	maxHighlighted = 512 << 10
	maxIndent      = 40
	whitespace     = " \t\r\n"
)

// highlight indents and colours valid JSON. It copies each token as it is spelled, so no number is rounded.
func highlight(text []byte) template.HTML {
	var out strings.Builder
	depth := 0
	newLine := func() { out.WriteString("\n" + strings.Repeat("  ", max(0, min(depth, maxIndent)))) }
	for text = bytes.TrimLeft(text, whitespace); len(text) > 0; {
		n := tokenLength(text)
		if room := maxHighlighted - out.Len(); n > room {
			writeToken(&out, "string", text[:max(room, 0)])
			out.WriteString("\n<span class=\"cut\">… The rest is too long to show here.</span>")
			break
		}
		token, rest := text[:n], bytes.TrimLeft(text[n:], whitespace)
		switch first := token[0]; {
		case first == '{' || first == '[':
			if out.WriteByte(first); len(rest) > 0 && (rest[0] == '}' || rest[0] == ']') {
				out.WriteByte(rest[0])
				rest = bytes.TrimLeft(rest[1:], whitespace)
			} else {
				depth++
				newLine()
			}
		case first == '}' || first == ']':
			depth--
			newLine()
			out.WriteByte(first)
		case first == ',':
			out.WriteByte(first)
			newLine()
		case first == ':':
			out.WriteString(": ")
		case first != '"':
			writeToken(&out, "literal", token)
		case len(rest) > 0 && rest[0] == ':':
			writeToken(&out, "key", token)
		case string(token) == `"`+redact.Mask+`"`:
			writeToken(&out, "masked", token)
		default:
			writeToken(&out, "string", token)
		}
		text = rest
	}
	return template.HTML(out.String())
}

func tokenLength(text []byte) int {
	if text[0] != '"' {
		if end := bytes.IndexAny(text, `{}[],:"`+whitespace); end >= 0 {
			return max(end, 1)
		}
		return len(text)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

func writeToken(out *strings.Builder, class string, token []byte) {
	out.WriteString(`<span class="` + class + `">`)
	template.HTMLEscape(out, bytes.ToValidUTF8(token, []byte("\ufffd")))
	out.WriteString(`</span>`)
}
