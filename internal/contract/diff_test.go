package contract_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hooklab/hooklab/internal/contract"
)

func TestDiff(t *testing.T) {
	const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#","definitions":{"a":{}}`
	for _, c := range [][3]string{
		{`{"type":"integer","title":"a"}`, `{"type":["number","null"],"title":"b","x-note":1}`, ""},
		{`{"required":["a","b"]}`, `{"required":["b"]}`, ""},
		{`{"enum":[1,"a"]}`, `{"enum":["b","a",1.0],"type":["string","integer"],"maxLength":1}`, ""},
		{`{"type":"integer","exclusiveMinimum":0}`, `{"type":"integer","minimum":1,"maxLength":1}`, ""},
		{`{"additionalProperties":false}`, `{"properties":{"a":{"pattern":"x"}},"additionalProperties":false}`, ""},
		{`{"oneOf":[{"title":"a"}]}`, `{"oneOf":[{"title":"b"}],"$schema":"https://json-schema.org/draft/2020-12/schema"}`, ""},
		{`{"$ref":"#/$defs/a","maxItems":1,"$defs":{"a":{}}}`, `{"$ref":"#/$defs/a","$defs":{"a":{"title":"a"},"b":false}}`, ""},
		{`{}`, `{"required":["a"]}`, "a: is now required"},
		{`{"items":{"type":"number"}}`, `{"items":{"type":"integer"}}`, "*: type is narrowed and no longer takes number"},
		{`{"enum":["a","b"]}`, `{"const":"a"}`, `(body): enum is narrowed and no longer takes ["b"]`},
		{`{"maximum":7615917337495251232}`, `{"maximum":7615917337495251231}`, "(body): maximum is narrowed to 7615917337495251231"},
		{`{}`, `{"additionalProperties":false}`, "(body): extra fields are no longer allowed"},
		{`{}`, `{"properties":{"a":{"type":"string"}}}`, "a: is now constrained"},
		{`{"properties":{"a":{}},"additionalProperties":false}`, `{"additionalProperties":false}`, "a: is no longer allowed"},
		{`{"properties":{"title":{"pattern":"a"}}}`, `{"properties":{"title":{"pattern":"b"}}}`, "title: undecidable: pattern changed"},
		{`{"not":{"$ref":"#/$defs/a"},"$defs":{"a":false}}`, `{"not":{"$ref":"#/$defs/a"},"$defs":{"a":true}}`, "(body): undecidable: what $ref"},
		{`{"$ref":"#a","$defs":{"a":{"$anchor":"a"}}}`, `{"$ref":"#a","$defs":{"a":{"$anchor":"a","type":"null"}}}`, "(body): undecidable: the schema changed"},
		{`{"properties":{"a":{}},"unevaluatedProperties":false}`, `{"unevaluatedProperties":false}`, "(body): undecidable: properties changed"},
		{`{` + draft7 + `,"items":[{}]}`, `{` + draft7 + `,"items":[false]}`, "(body): undecidable: items changed"},
		{``, `{}`, "(body): must now be JSON"},
		{`{"type":"null"}`, ``, ""},
	} {
		breaks := contract.Diff(schema(c[0]), schema(c[1]))
		if got := listed(contract.Refusal(breaks)); !strings.HasPrefix(got, c[2]) || len(breaks) != min(len(c[2]), 1) ||
			breaks != nil && breaks[0].Undecidable != strings.Contains(c[2], "undecidable") {
			t.Errorf("%s to %s: %q", c[0], c[1], got)
		}
	}
	loose, tight := contract.Spec{Headers: []string{"a"}, MaxBytes: 2}, contract.Spec{Headers: []string{"A", "B"}, MaxBytes: 1}
	if len(contract.Diff(loose, tight)) != 2 || contract.Diff(tight, loose) != nil {
		t.Errorf("headers and size: %v", contract.Diff(loose, tight))
	}
}

// generator makes schemas and values from a small world, so that they often meet.
type generator struct{ *rand.Rand }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) value(depth int) any {
	switch n := g.IntN(4); {
	case depth > 0 && n == 0:
		list := []any{}
		for range g.IntN(3) {
			list = append(list, g.value(depth-1))
		}
		return list
	case depth > 0 && n < 3:
		object := map[string]any{}
		for range g.IntN(3) {
			object[pick(g, "a", "b", "c")] = g.value(depth - 1)
		}
		return object
	}
	return pick[any](g, nil, true, false, -1, 0, 0.5, 1, 1.5, 2, "", "a", "ab")
}

func (g generator) schema(depth int) any {
	if depth == 0 || g.IntN(8) == 0 {
		return pick[any](g, true, false, map[string]any{"type": pick(g, "string", "integer", "number")})
	}
	s := map[string]any{}
	for range 1 + g.IntN(4) {
		g.addKeyword(s, depth)
	}
	return s
}

func (g generator) addKeyword(s map[string]any, depth int) {
	switch g.IntN(12) {
	case 0, 1:
		s["type"] = pick[any](g, "object", "array", "integer", "number", "boolean", []any{"string", "null"}, []any{"object", "integer"})
	case 2:
		s[pick(g, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")] = pick(g, -1, 0, 0.5, 1, 2)
	case 3:
		s[pick(g, "min", "max")+pick(g, "Length", "Items", "Properties")] = g.IntN(3)
	case 4:
		s["required"] = []any{pick(g, "a", "b")}
	case 5, 6:
		s["properties"] = map[string]any{"a": g.schema(depth - 1), pick(g, "a", "b", "c"): g.schema(depth - 1)}
	case 7, 8:
		s[pick(g, "items", "additionalProperties")] = g.schema(depth - 1)
	case 9:
		if s["enum"] = []any{g.value(0), g.value(0), g.value(1)}; g.IntN(4) == 0 {
			s["const"] = g.value(0)
		}
	case 10:
		s[pick(g, "not", "contains", "unevaluatedProperties", "unevaluatedItems")] = g.schema(depth - 1)
	default:
		maps.Copy(s, pick(g,
			map[string]any{"patternProperties": map[string]any{"[ab]": g.schema(0)}},
			map[string]any{pick(g, "prefixItems", "oneOf", "anyOf", "allOf"): []any{g.schema(depth - 1), g.schema(0)}},
			map[string]any{"contains": map[string]any{"$ref": "#"}},
			map[string]any{"uniqueItems": true, "dependentRequired": map[string]any{"a": []any{"b"}}},
		))
	}
}

// change gives a copy with a keyword added, replaced or dropped somewhere.
func (g generator) change(schema any) any {
	s, _ := schema.(map[string]any)
	if len(s) == 0 {
		return g.schema(1)
	}
	s = maps.Clone(s)
	switch keyword := pick(g, slices.Sorted(maps.Keys(s))...); {
	case g.IntN(3) == 0:
		g.addKeyword(s, 2)
	case keyword == "properties" && g.IntN(4) > 0:
		properties := maps.Clone(s[keyword].(map[string]any))
		name := pick(g, "a", "a", "b")
		properties[name], s[keyword] = g.change(properties[name]), properties
	case (keyword == "items" || keyword == "additionalProperties" || keyword == "not") && g.IntN(4) > 0:
		s[keyword] = g.change(s[keyword])
	default:
		delete(s, keyword)
	}
	return s
}

func text(v any) string {
	encoded, _ := json.Marshal(v)
	return string(encoded)
}

func (g generator) values() (values []string) {
	for range 150 {
		values = append(values, text(g.value(g.IntN(3))))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func TestACompatibleVersionAcceptsWhatTheLastDid(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(5, 5))}
	compatible, accepted, values := 0, 0, g.values()
	hundreds := 15
	if testing.Short() {
		hundreds = 3
	}
	for range 100 * hundreds {
		s := g.schema(3)
		old, next := schema(text(s)), schema(text(g.change(s)))
		if string(old.Schema) == string(next.Schema) || contract.Diff(old, next) != nil {
			continue
		}
		compatible++
		before, after := compile(t, old), compile(t, next)
		for _, value := range values {
			if check(before, value) != nil {
				continue
			}
			accepted++
			if err := check(after, value); err != nil {
				t.Fatalf("%s to %s is called compatible, but %s: %v", old.Schema, next.Schema, value, err)
			}
		}
	}
	if compatible < 400*hundreds/15 || accepted < 10000*hundreds/15 {
		t.Errorf("only %d compatible pairs and %d accepted values", compatible, accepted)
	}
}

// Counting steps and decoding only a part must not change a verdict.
func TestCheckAgreesWithThePlainLibrary(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(6, 6))}
	values := g.values()
	decode := func(text string) any {
		v, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
		return v
	}
	// Several subschemas on one value each need their own parts of it.
	combined := []string{
		`{"$ref":"#/$defs/a","$defs":{"a":%s},"properties":{"b":%s,"c":{"$ref":"#"}},"items":%s}`,
		`{"if":%s,"then":%s,"else":%s}`, `{"oneOf":[%s,%s],"dependentSchemas":{"c":%s}}`, `{"anyOf":[%s,%s],"not":%s}`,
	}
	for i := range 500 {
		s, compiler, name := text(g.schema(3)), jsonschema.NewCompiler(), fmt.Sprint("test:///", i)
		if i >= 300 {
			s = fmt.Sprintf(pick(g, combined...), text(g.schema(2)), text(g.schema(2)), text(g.schema(1)))
		}
		if err := compiler.AddResource(name, decode(s)); err != nil {
			t.Fatal(err)
		}
		plain, c := compiler.MustCompile(name), compile(t, schema(s))
		for _, value := range values {
			if want, got := plain.Validate(decode(value)), check(c, value); (want == nil) != (got == nil) {
				t.Fatalf("%s on %s: got %v, want %v", s, value, got, want)
			}
		}
	}
}
