package contract

import (
	"bytes"
	"encoding/json"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hooklab/hooklab/payload"
)

// maxValues bounds the memory of a decoded body.
const maxValues = 2_000_000

// decode gives as much of a body as its shape needs, and how deep that is.
func decode(root payload.Value, sh *shape, wrong *findings) (value any, depth int, ok bool) {
	if raw := root.Raw(); len(raw) > 2*maxValues && countValues(raw) > maxValues {
		wrong.add(wholeBody, "has more than %d values, too many to check", maxValues)
		return nil, 0, false
	}
	value = sh.decode(root)
	huge := 0
	walk(value, make([]string, 0, 8), func(v any, keys []string) {
		depth = max(depth, len(keys))
		if n, isNumber := v.(json.Number); isNumber && !inRange(n) {
			if huge++; huge <= maxListed {
				wrong.add(pathOf(keys), "%s", outOfRange)
			}
		}
	})
	return value, depth, huge == 0
}

func (sh *shape) decode(v payload.Value) any {
	switch kind := v.Kind(); {
	case sh == nil, kind == payload.Null:
		return nil
	case kind == payload.String:
		return v.Text()
	case kind == payload.Number:
		return json.Number(v.Raw())
	case kind == payload.Bool:
		return v.Raw()[0] == 't'
	case sh.whole:
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(v.Raw())) // it is valid
		return value
	case kind == payload.Array:
		array := []any{}
		for m := range v.Members() {
			array = append(array, sh.items.decode(m.Value))
		}
		return array
	}
	object := map[string]any{}
	for m := range v.Members() {
		if property, named := sh.properties[string(m.Key.Bytes())]; named || sh.keys {
			object[m.Key.Text()] = property.decode(m.Value)
		}
	}
	return object
}

// countValues counts the commas and opening brackets outside the strings of valid JSON.
func countValues(raw []byte) (n int) {
	quoted := false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '[' || c == '{'):
			n++
		}
	}
	return n
}
