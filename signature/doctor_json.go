package signature

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/hooklab/hooklab/payload"
)

// jsonStyle is one library's way to write JSON.
type jsonStyle struct {
	comma, colon, indent string
	sorted               bool
	// escapes says which characters are escaped beyond those that must be; nil keeps strings as they are.
	escapes func(rune) bool
}

var (
	jsonLayouts = []jsonStyle{
		{comma: ",", colon: ":"},
		{comma: ",", colon: ": ", indent: "  "},
		{comma: ", ", colon: ": "},
		{comma: ",", colon: ": ", indent: "    "},
		{comma: ",", colon: ": ", indent: "\t"},
	}
	jsonEscapes = []func(rune) bool{
		nil,
		func(rune) bool { return false },      // JavaScript
		func(r rune) bool { return r > 0x7f }, // Python
		func(r rune) bool { return r > 0x7f || r == '/' },                       // PHP
		func(r rune) bool { return r == '/' },                                   // PHP with JSON_UNESCAPED_UNICODE
		func(r rune) bool { return strings.ContainsRune("<>&\u2028\u2029", r) }, // Go, Rails
	}
)

// serializations writes a document in each usual style. It gives none for one
// so deep that indenting it would take long.
func serializations(root payload.Value) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		const maxDepth = 32
		tree, ok := jsonTree(root, maxDepth)
		if !ok || !root.Exists() {
			return
		}
		var text []byte
		written := 0
		for _, sorted := range []bool{false, true} {
			for _, style := range jsonLayouts {
				for _, style.escapes = range jsonEscapes {
					style.sorted = sorted
					text = style.appendNode(text[:0], tree, 0)
					if written += len(text); written > doctorBudget/4 || !yield(text) {
						return
					}
				}
			}
		}
	}
}

// jsonNode is a value, with its members already found and also sorted by key.
type jsonNode struct {
	key, value      payload.Value
	members, sorted []*jsonNode
}

func jsonTree(v payload.Value, depthLeft int) (*jsonNode, bool) {
	n := &jsonNode{value: v}
	for m := range v.Members() {
		if depthLeft == 0 {
			return nil, false
		}
		child, ok := jsonTree(m.Value, depthLeft-1)
		if !ok {
			return nil, false
		}
		child.key, n.members = m.Key, append(n.members, child)
	}
	if n.sorted = n.members; v.Kind() == payload.Object {
		n.sorted = slices.SortedStableFunc(slices.Values(n.members), func(a, b *jsonNode) int { return bytes.Compare(a.key.Bytes(), b.key.Bytes()) })
	}
	return n, true
}

func (s jsonStyle) appendNode(dst []byte, n *jsonNode, depth int) []byte {
	raw, members := n.value.Raw(), n.members
	if kind := n.value.Kind(); kind != payload.Object && kind != payload.Array {
		return s.appendScalar(dst, n.value)
	}
	if s.sorted {
		members = n.sorted
	}
	dst = append(dst, raw[0])
	for i, m := range members {
		if i > 0 {
			dst = append(dst, s.comma...)
		}
		if dst = s.appendBreak(dst, depth+1); m.key.Exists() {
			dst = append(s.appendScalar(dst, m.key), s.colon...)
		}
		dst = s.appendNode(dst, m, depth+1)
	}
	if len(members) > 0 {
		dst = s.appendBreak(dst, depth)
	}
	return append(dst, raw[len(raw)-1])
}

func (s jsonStyle) appendBreak(dst []byte, depth int) []byte {
	if s.indent == "" {
		return dst
	}
	return append(append(dst, '\n'), strings.Repeat(s.indent, depth)...)
}

func (s jsonStyle) appendScalar(dst []byte, v payload.Value) []byte {
	if s.escapes == nil || v.Kind() != payload.String {
		return append(dst, v.Raw()...)
	}
	const short, letters = "\"\\/\b\f\n\r\t", `"\/bfnrt`
	dst = append(dst, '"')
	for _, r := range string(v.Bytes()) {
		if r >= ' ' && r != '"' && r != '\\' && !s.escapes(r) {
			dst = append(dst, string(r)...)
		} else if i := strings.IndexRune(short, r); i >= 0 {
			dst = append(dst, '\\', letters[i])
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				dst = fmt.Appendf(dst, `\u%04x`, unit)
			}
		}
	}
	return append(dst, '"')
}
