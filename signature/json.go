package signature

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hooklab/hooklab/payload"
)

// lookup reads a provider's own field from an authentic body. Checking all of
// a JSON object first would cost more than its HMAC, so this reads no more than it must.
func lookup(body *payload.Body, path string) gjson.Result {
	doc := body.Raw
	if len(doc) == 0 || doc[0] != '{' {
		doc, _ = body.JSON() // whoever stores a body reports that it is too large
		return gjson.GetBytes(doc, path)
	}
	if first, _, _ := strings.Cut(path, "."); !mentions(doc, first) {
		return gjson.Result{}
	}
	return gjson.GetBytes(doc, path)
}

// mentions is bytes.Contains for a word of common letters, on which that is slow.
// It tries eight places at once for the word's first and last letter.
func mentions(doc []byte, word string) bool {
	const ones = 0x0101010101010101
	n := len(word)
	first, last := ones*uint64(word[0]), ones*uint64(word[n-1])
	// hits has the top bit of a byte set if the word may start there.
	hits := func(starts, ends []byte) uint64 {
		differ := (binary.LittleEndian.Uint64(starts) ^ first) | (binary.LittleEndian.Uint64(ends) ^ last)
		return (differ - ones) &^ differ & (ones << 7)
	}
	for ; len(doc) >= n+31; doc = doc[32:] {
		s, e := (*[32]byte)(doc), (*[32]byte)(doc[n-1:])
		if hits(s[:], e[:])|hits(s[8:], e[8:])|hits(s[16:], e[16:])|hits(s[24:], e[24:]) != 0 && bytes.Contains(doc[:n+31], []byte(word)) {
			return true
		}
	}
	return bytes.Contains(doc, []byte(word))
}

// lateField is field for a top-level member that the provider writes after the bulk of the event.
func lateField(name string) finder {
	const reach = 1 << 10
	key, anywhere := []byte(`"`+name+`":`), field(name)
	return func(e event) string {
		doc := e.body.Raw
		tail := doc[max(len(doc)-reach, 0):]
		if i := bytes.LastIndex(tail, key); i > 0 && tail[i-1] != '\\' && doc[0] == '{' && levelsClosed(tail[i:]) == 1 {
			return scalar(gjson.ParseBytes(tail[i+len(key):]))
		}
		return anywhere(e)
	}
}

// levelsClosed is how deep in a document its remainder starts.
func levelsClosed(rest []byte) (levels int) {
	inString := false
	for i := 0; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '}' || c == ']':
			levels++
		case c == '{' || c == '[':
			levels--
		}
	}
	return levels
}

func isObject(doc []byte) bool { return payload.Parse(doc).Kind() == payload.Object }

// jsonWithout removes a member and leaves every other byte as it is. A member
// that is there twice is refused, as a receiver might read the second.
func jsonWithout(doc []byte, path string) ([]byte, error) {
	doc, err := sjson.DeleteBytes(doc, path)
	if err != nil || gjson.GetBytes(doc, path).Exists() {
		return nil, malformed("the body has " + path + " more than once")
	}
	return doc, nil
}
