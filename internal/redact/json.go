package redact

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/hooklab/hooklab/payload"
)

const space = " \t\r\n"

// isJSON reports whether text is an object or an array, whole or cut short.
func isJSON(text string) bool {
	if text = strings.Trim(text, space); text == "" || text[0] != '{' && text[0] != '[' {
		return false
	}
	if !strings.Contains(text, `"`) { // it has no names, so there is nothing to decide
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF) || err == nil && decoder.InputOffset() == int64(len(text))
}

// json redacts valid JSON, or the start of it, and keeps every other byte.
func (p pass) json(text string) string {
	out := splicer{text: text}
	for i := 0; ; {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return out.result()
		}
		start := i + n
		i = quoteEnd(text, start)
		content := unquote(text[start:i])
		if shown := p.inside(content); shown != content {
			out.replace(start, i, string(payload.AppendString(nil, shown)))
		}
		if colon := skip(text, i, space); colon < len(text) && text[colon] == ':' && p.Sensitive(content) {
			start = skip(text, colon+1, space)
			i = valueEnd(text, start, ",}]"+space)
			out.replace(start, i, `"`+Mask+`"`)
		}
	}
}

// unquote reads a JSON string that may be cut short, even inside an escape.
func unquote(quoted string) (content string) {
	if !strings.Contains(quoted, `\`) {
		return strings.TrimSuffix(quoted[1:], `"`)
	}
	if json.Unmarshal([]byte(quoted), &content) == nil {
		return content
	}
	if json.Unmarshal([]byte(quoted+`"`), &content) != nil {
		_ = json.Unmarshal([]byte(quoted[:strings.LastIndexByte(quoted, '\\')]+`"`), &content) // valid up to there
	}
	return content
}

// valueEnd gives the end of a quoted or bracketed value, else the first of the stops.
func valueEnd(text string, start int, stops string) int {
	if first := skip(text, start, `\`); first < len(text) {
		switch text[first] {
		case '"', '\'':
			return quoteEnd(text, start)
		case '{', '[':
			return bracketEnd(text, first)
		}
	}
	return until(text, start, stops)
}

// quoteEnd gives the end of a quoted string. Backslashes before its opening
// quote mean that it is quoted inside another, and so is its closing quote.
func quoteEnd(text string, start int) int {
	open := skip(text, start, `\`)
	level, backslashes := open-start, 0
	for i := open + 1; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			backslashes++
		case text[i] == text[open] && backslashes%(2*level+2) == level:
			return i + 1
		default:
			backslashes = 0
		}
	}
	return len(text)
}

func bracketEnd(text string, i int) int {
	for depth := 0; i < len(text); {
		next := skip(text, i, `\`)
		if next == len(text) {
			break
		}
		switch text[next] {
		case '"', '\'':
			i = quoteEnd(text, i)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return next + 1
			}
		}
		i = next + 1
	}
	return len(text)
}

// skip gives the first offset from i whose byte is not in set.
func skip(text string, i int, set string) int {
	for i < len(text) && strings.IndexByte(set, text[i]) >= 0 {
		i++
	}
	return i
}

// until gives the first offset from i whose byte is in set, or the end.
func until(text string, i int, set string) int {
	if n := strings.IndexAny(text[i:], set); n >= 0 {
		return i + n
	}
	return len(text)
}

// splicer replaces parts of a text from left to right, and copies nothing if there are none.
type splicer struct {
	text string
	out  strings.Builder
	done int
}

func (s *splicer) replace(start, end int, with string) {
	s.out.WriteString(s.text[s.done:start])
	s.out.WriteString(with)
	s.done = end
}

func (s *splicer) result() string {
	if s.out.Len() == 0 {
		return s.text
	}
	s.out.WriteString(s.text[s.done:])
	return s.out.String()
}
