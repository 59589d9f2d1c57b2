package redact

import (
	"net/url"
	"regexp"
	"strings"
)

// setting is where a text stands, which decides what counts as a name and where a value ends.
type setting uint8

const (
	inURL   setting = iota // the text is one URL
	inText                 // a message or a field: "name: text" is prose
	inReply                // anything at all, perhaps the request echoed: "name: text" is a header
)

func (s setting) stops() string {
	return [...]string{inURL: "&#", inText: `&"` + space, inReply: "&\r\n"}[s]
}

// maxDepth is how many encodings inside each other are opened. What lies deeper is masked.
const maxDepth = 6

// pass is one redaction.
type pass struct {
	*Redactor
	setting setting
	depth   int
}

func (r *Redactor) pass(s setting) pass { return pass{Redactor: r, setting: s} }

var credentials = regexp.MustCompile(`\b(Bearer|Basic) [\w.~+/=-]{8,}`)

// either redacts JSON or text, whichever it is given.
func (p pass) either(text string) string {
	switch {
	case isJSON(text):
		return p.json(text)
	case p.setting == inReply:
		return credentials.ReplaceAllString(p.text(p.cutMarkup(text)), "$1 "+Mask)
	}
	return p.text(text)
}

// inside redacts what a JSON string or a query's value decodes to.
func (p pass) inside(text string) string {
	if p.depth++; p.depth > maxDepth {
		return Mask
	}
	return p.either(text)
}

// text masks URLs' users, and the value after each sensitive name.
func (p pass) text(text string) string {
	out := splicer{text: text}
	opened := 0 // values that start before this have been decoded
	for from := 0; ; {
		at := until(text, from, "=:")
		if at == len(text) {
			return out.result()
		}
		start, end, with := at+1, at+1, Mask
		switch {
		case strings.HasPrefix(text[at:], "://"):
			start = at + len("://")
			end = p.userEnd(text, start)
		case p.namesSecret(text[from:at], text[at]):
			start, end = p.secretBounds(text, at)
		case text[at] == '=' && at >= opened:
			opened = until(text, start, p.setting.stops())
			if shown, changed := p.encoded(text[start:opened]); changed {
				end, with = opened, shown
			}
		}
		if from = end; end > start {
			out.replace(start, end, with)
		}
	}
}

// encoded redacts a percent-encoded value, such as JSON or another URL.
func (p pass) encoded(value string) (shown string, changed bool) {
	if !strings.Contains(value, "%") {
		return "", false
	}
	plain := percentDecode(value)
	p.setting = max(p.setting, inText)
	if shown = p.inside(plain); shown == plain {
		return "", false
	}
	return url.QueryEscape(shown), true
}

var percentEscapes = regexp.MustCompile(`(%[[:xdigit:]]{2})+`)

// percentDecode decodes what it can, as text may be cut short or hold a bare percent sign.
func percentDecode(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	return percentEscapes.ReplaceAllStringFunc(text, func(escapes string) string {
		plain, _ := url.PathUnescape(escapes) // the pattern admits only valid ones
		return plain
	})
}

// namesSecret reports whether the text before a separator ends in a sensitive name.
func (p pass) namesSecret(before string, separator byte) bool {
	before = strings.TrimRight(before, space)
	if name := strings.TrimRight(before, `"'\`); len(name) < len(before) {
		open := strings.LastIndexAny(name, `"'`)
		lead := strings.TrimRight(name[:max(open, 0)], `\`+space)
		isKey := open >= 0 && (strings.HasSuffix(lead, "{") || strings.HasSuffix(lead, ","))
		return (isKey || p.setting == inReply) && p.Sensitive(name[open+1:])
	}
	if separator == ':' && p.setting != inReply {
		return false
	}
	bounds := "?&;#/,\"'<>(){}\r\n"
	if p.setting == inText {
		bounds += " \t"
	}
	return p.Sensitive(percentDecode(before[strings.LastIndexAny(before, bounds)+1:]))
}

// secretBounds gives the value that follows the separator at an offset.
func (p pass) secretBounds(text string, at int) (start, end int) {
	start, stops := at+1, p.setting.stops()
	switch {
	case text[at] == ':' && p.setting == inReply:
		start, stops = skip(text, start, " \t"), "\r\n"
		if start < len(text) && strings.IndexByte("\r\n|>", text[start]) >= 0 { // on the lines below, as in YAML
			return start, len(text)
		}
		return start, until(text, valueEnd(text, start, stops), stops)
	case text[at] == ':':
		start, stops = skip(text, start, space), ",}"+stops
	case p.setting == inURL:
		return start, until(text, start, stops)
	case p.setting == inReply:
		start = skip(text, start, "> \t")
	}
	return start, until(text, valueEnd(text, start, stops), stops)
}

// userEnd gives the offset of the @ that ends a URL's user and password, or start.
func (p pass) userEnd(text string, start int) int {
	limits := `"` + space
	if p.setting == inURL {
		limits = ""
	}
	end := until(text, start, "/?#"+limits)
	// What cannot be a port is a password with a slash in it, or one cut short.
	if host := text[start:end]; !strings.ContainsAny(host, "@[") {
		if _, port, _ := strings.Cut(host, ":"); port != "" && (port[0] < '0' || port[0] > '9') {
			return until(text, end, "@"+limits)
		}
	}
	return start + max(strings.LastIndexByte(text[start:end], '@'), 0)
}
