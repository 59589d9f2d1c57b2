package payload

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/http"

	"github.com/hooklab/hooklab/problem"
)

// MaxDepth is how deeply objects and arrays may nest.
const MaxDepth = 1000

// maxEntries bounds an index's memory. A document with more members outside
// arrays gets no index, and only the objects on a path are outlined.
const maxEntries = 1 << 16

// Validate gives a 422 invalid_json problem unless text is one JSON value that
// nests no deeper than MaxDepth.
func Validate(text []byte) error {
	s := scanner{text: text}
	if start, _ := s.document(); start >= 0 {
		return nil
	}
	detail, fix := fmt.Sprintf("the body is not valid JSON at byte %d", s.failedAt), "Send exactly one JSON value."
	switch {
	case s.tooDeep:
		detail, fix = fmt.Sprintf("the body nests deeper than %d levels", MaxDepth), "Send flatter JSON."
	case len(text) == 0:
		detail = "the body is empty"
	case bytes.HasPrefix(text, []byte(byteOrderMark)):
		detail, fix = "the body starts with a byte-order mark, which JSON does not allow", "Save it as UTF-8 without the mark."
	case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")):
		detail, fix = "the text is UTF-16, and JSON must be UTF-8", "Save it as UTF-8."
	case s.failedAt >= len(text):
		detail = "the body's JSON ends too soon"
	}
	return problem.New(http.StatusUnprocessableEntity, "invalid_json", detail, fix)
}

// entry locates one member of an object. The entries of the members inside it
// follow it, up to next.
type entry struct {
	key, keyEnd, start, end, next int32
	escaped                       bool // the key has a backslash
}

// scanner checks JSON and can index it in the same pass. Its methods take the
// offset where something starts and give the offset after it, or -1.
type scanner struct {
	text     []byte
	index    []entry // nil when no index is kept
	escaped  bool    // a string had a backslash
	failedAt int
	tooDeep  bool
}

func (s *scanner) fail(i int) int {
	s.failedAt = i
	return -1
}

func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

func (s *scanner) space(i int) int {
	for uint(i) < uint(len(s.text)) {
		if c := s.text[i]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			break
		}
		i++
	}
	return i
}

// document gives the bounds of the text's only value, or a negative start.
func (s *scanner) document() (start, end int) {
	start = s.space(0)
	if end = s.value(start, 0, s.index != nil); end < 0 {
		return -1, 0
	}
	if rest := s.space(end); rest < len(s.text) {
		return s.fail(rest), 0
	}
	return start, end
}

func (s *scanner) value(i, depth int, record bool) int {
	switch c := s.at(i); c {
	case '"':
		return s.string(i)
	case '{', '[':
		if depth == MaxDepth {
			s.tooDeep = true
			return s.fail(i)
		}
		if c == '{' {
			return s.object(i, depth+1, record)
		}
		return s.array(i, depth+1)
	case 't':
		return s.word(i, "true")
	case 'f':
		return s.word(i, "false")
	case 'n':
		return s.word(i, "null")
	}
	return s.number(i)
}

func (s *scanner) object(i, depth int, record bool) int {
	if i = s.space(i + 1); s.at(i) == '}' {
		return i + 1
	}
	for {
		key := i
		if s.at(key) != '"' {
			return s.fail(key)
		}
		s.escaped = false
		keyEnd := s.string(key)
		if keyEnd < 0 {
			return -1
		}
		if i = s.space(keyEnd); s.at(i) != ':' {
			return s.fail(i)
		}
		i = s.space(i + 1)
		slot := len(s.index)
		if slot == maxEntries {
			s.index = nil
		}
		if record = record && s.index != nil; record {
			s.index = append(s.index, entry{})
			e := &s.index[slot]
			e.key, e.keyEnd, e.start, e.escaped = int32(key), int32(keyEnd), int32(i), s.escaped
		}
		if i = s.value(i, depth, record); i < 0 {
			return -1
		}
		if record && s.index != nil {
			e := &s.index[slot]
			e.end, e.next = int32(i), int32(len(s.index))
		}
		switch i = s.space(i); s.at(i) {
		case ',':
			i = s.space(i + 1)
		case '}':
			return i + 1
		default:
			return s.fail(i)
		}
	}
}

// array indexes nothing: the bulk of a large document is in its arrays, and few paths go there.
func (s *scanner) array(i, depth int) int {
	if i = s.space(i + 1); s.at(i) == ']' {
		return i + 1
	}
	for {
		if i = s.value(i, depth, false); i < 0 {
			return -1
		}
		switch i = s.space(i); s.at(i) {
		case ',':
			i = s.space(i + 1)
		case ']':
			return i + 1
		default:
			return s.fail(i)
		}
	}
}

// string looks at eight bytes at a time for a quote, a backslash or a control character.
func (s *scanner) string(i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	text := s.text
	for i++; ; {
		for i+8 <= len(text) {
			w := binary.LittleEndian.Uint64(text[i : i+8])
			// Flipping bit 1 turns the quote into 0x20, next to the control characters.
			if found := (((w ^ ones*0x02) - ones*0x21) | ((w ^ ones*'\\') - ones)) &^ w & highs; found != 0 {
				i += bits.TrailingZeros64(found) / 8
				break
			}
			i += 8
		}
		switch c := s.at(i); {
		case c == '"':
			return i + 1
		case c == '\\':
			if i = s.escape(i); i < 0 {
				return -1
			}
		case c < ' ':
			return s.fail(i)
		default:
			i++
		}
	}
}

func (s *scanner) escape(i int) int {
	s.escaped = true
	switch s.at(i + 1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 2
	case 'u':
		for j := i + 2; j < i+6; j++ {
			if c := s.at(j); c-'0' > 9 && (c|0x20)-'a' > 5 {
				return s.fail(j)
			}
		}
		return i + 6
	}
	return s.fail(i + 1)
}

func (s *scanner) word(i int, word string) int {
	if end := i + len(word); end <= len(s.text) && string(s.text[i:end]) == word {
		return end
	}
	return s.fail(i)
}

func (s *scanner) number(i int) int {
	if s.at(i) == '-' {
		i++
	}
	if s.at(i) == '0' {
		i++
	} else {
		i = s.digits(i)
	}
	if s.at(i) == '.' {
		i = s.digits(i + 1)
	}
	if s.at(i)|0x20 == 'e' {
		if i++; s.at(i) == '+' || s.at(i) == '-' {
			i++
		}
		i = s.digits(i)
	}
	return i
}

func (s *scanner) digits(start int) int {
	i := start
	for s.at(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return s.fail(i)
	}
	return i
}
