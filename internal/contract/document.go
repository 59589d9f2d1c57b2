package contract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hooklab/hooklab/payload"
)

// The library's time grows faster than the size of schemas and numbers, so both are bounded.
const (
	maxSchemaBytes = 512 << 10
	maxSchemaParts = 5000 // objects and booleans: whatever could be a subschema
	maxSchemaDepth = 64
	maxDigits      = 400 // of a number and of its exponent's value; any float64 fits
)

var outOfRange = fmt.Sprintf("is a number with more than %d digits, or an exponent past that", maxDigits)

// document is a decoded schema that is within the limits.
type document struct {
	root    any
	parts   int
	depth   int
	anchors []string // pointers to what has a $dynamicAnchor
	refs    []string
	legacy  bool // a part names a draft before 2020-12
	rebased bool // a part has its own $id, or is found at run time
}

func readSchema(text []byte, wrong *findings) *document {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if len(text) > maxSchemaBytes {
		wrong.add("schema", "is larger than %d bytes", maxSchemaBytes)
		return nil
	}
	root, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		wrong.add("schema", "is not JSON: %v", err)
		return nil
	}
	d, before := &document{root: root}, len(*wrong)
	walk(root, []string{"schema"}, func(v any, keys []string) { d.note(v, keys, wrong) })
	if d.parts > maxSchemaParts || d.depth > maxSchemaDepth {
		wrong.add("schema", "has more than %d parts or %d levels", maxSchemaParts, maxSchemaDepth)
	}
	if len(*wrong) > before {
		return nil
	}
	return d
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func (d *document) note(v any, keys []string, wrong *findings) {
	if d.depth = max(d.depth, len(keys)-1); d.depth > maxSchemaDepth {
		return
	}
	switch v := v.(type) {
	case map[string]any, bool:
		d.parts++
	case json.Number:
		if !inRange(v) {
			wrong.add(pathOf(keys), "%s", outOfRange)
		}
	case string:
		switch keys[len(keys)-1] {
		case "$ref":
			d.refs = append(d.refs, v)
		case "$schema":
			d.legacy = d.legacy || !strings.Contains(v, "/2020-12/schema")
		case "$id":
			d.rebased = d.rebased || len(keys) > 2
		case "$dynamicRef", "$recursiveRef":
			d.rebased = true
		case "$dynamicAnchor":
			pointer := "#"
			for _, key := range keys[1 : len(keys)-1] {
				pointer += "/" + url.PathEscape(pointerEscaper.Replace(key))
			}
			d.anchors = append(d.anchors, pointer)
		}
	}
}

// walk visits a decoded value and all inside it. The keys are good only during a visit.
func walk(v any, keys []string, visit func(v any, keys []string)) {
	visit(v, keys)
	switch v := v.(type) {
	case map[string]any:
		keys = append(keys, "")
		for key, member := range v {
			keys[len(keys)-1] = key
			walk(member, keys, visit)
		}
	case []any:
		keys = append(keys, "")
		for i, element := range v {
			keys[len(keys)-1] = strconv.Itoa(i)
			walk(element, keys, visit)
		}
	}
}

func inRange(n json.Number) bool {
	digits, exponent, found := strings.Cut(strings.ToLower(string(n)), "e")
	if !found {
		return len(digits) <= maxDigits
	}
	power, err := strconv.Atoi(exponent)
	return len(digits) <= maxDigits && len(exponent) <= maxDigits && err == nil && -maxDigits <= power && power <= maxDigits
}

func marshal(decoded any) string {
	text, _ := json.Marshal(decoded) // it came from JSON
	return string(text)
}

// canonical is the same for decoded values that mean the same.
func canonical(decoded any) string {
	return string(payload.Parse([]byte(marshal(decoded))).AppendCanonical(nil))
}
