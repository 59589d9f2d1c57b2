package route

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/hooklab/hooklab/payload"
)

// Condition tests one path or one header with one operator.
type Condition struct {
	Path   string `json:"path,omitempty" doc:"A place in the body, such as items.0.sku."`
	Header string `json:"header,omitempty" doc:"A header's name, in place of path."`

	Equals     json.RawMessage   `json:"equals,omitempty"`
	NotEquals  json.RawMessage   `json:"not_equals,omitempty"`
	In         []json.RawMessage `json:"in,omitempty"`
	Exists     *bool             `json:"exists,omitempty"`
	Contains   json.RawMessage   `json:"contains,omitempty" doc:"Part of a string, or an element of an array."`
	StartsWith json.RawMessage   `json:"starts_with,omitempty"`
	EndsWith   json.RawMessage   `json:"ends_with,omitempty"`
}

type operator uint8

const (
	equals operator = iota
	notEquals
	in
	contains
	startsWith
	endsWith
	exists
	missing
)

func (o operator) String() string {
	return [...]string{"equals", "not_equals", "in", "contains", "starts_with", "ends_with", "exists", "exists"}[o]
}

func compileCondition(spec Condition, at string, wrong *mistakes) condition {
	c := condition{header: http.CanonicalHeaderKey(spec.Header), values: map[string]bool{}}
	var err error
	switch {
	case (spec.Path == "") == (spec.Header == ""):
		wrong.add(at, "give either path or header")
	case spec.Header != "":
		if !httpguts.ValidHeaderFieldName(spec.Header) {
			wrong.add(at+".header", "%q is not a header's name", spec.Header)
		}
	default:
		if c.path, err = payload.ParsePath(spec.Path); err != nil {
			wrong.add(at+".path", "%v", err)
		}
	}

	var given []string
	use := func(op operator) { c.op, given = op, append(given, op.String()) }
	for op, raw := range [...]json.RawMessage{
		equals: spec.Equals, notEquals: spec.NotEquals, contains: spec.Contains, startsWith: spec.StartsWith, endsWith: spec.EndsWith,
	} {
		if raw != nil {
			use(operator(op))
			c.addValue(raw, at+"."+c.op.String(), wrong)
		}
	}
	if spec.In != nil {
		use(in)
		if len(spec.In) == 0 {
			wrong.add(at+".in", "the list is empty, so nothing could match")
		}
		for i, raw := range spec.In {
			c.addValue(raw, fmt.Sprintf("%s.in.%d", at, i), wrong)
		}
	}
	if spec.Exists != nil {
		if use(exists); !*spec.Exists {
			c.op = missing
		}
	}
	switch {
	case len(given) == 0:
		wrong.add(at, "give one of equals, not_equals, in, exists, contains, starts_with and ends_with")
	case len(given) > 1:
		wrong.add(at, "a condition has one operator, not %s; write a condition for each", strings.Join(given, " and "))
	}
	return c
}

func (c *condition) addValue(raw json.RawMessage, at string, wrong *mistakes) {
	v := payload.Parse(raw)
	kind := v.Kind()
	switch {
	case kind == payload.Absent:
		wrong.add(at, "the value is not JSON")
	case c.header != "":
		if kind == payload.Null || kind == payload.Array || kind == payload.Object {
			wrong.add(at, "a header is text and cannot be %s", kind)
		}
		c.values[v.Text()] = true
	case (c.op == startsWith || c.op == endsWith) && kind != payload.String:
		wrong.add(at, "%s is %s; write a string, in quotes", raw, kind)
	default:
		c.values[string(v.AppendCanonical(nil))] = true
	}
	c.kinds[kind], c.text = true, []byte(v.Text())
	if kind == payload.Array {
		length := 0
		for range v.Members() {
			length++
		}
		c.longest = max(c.longest, length)
	}
}
