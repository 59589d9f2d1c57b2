package route

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/hooklab/hooklab/payload"
)

// condition is a compiled Condition.
type condition struct {
	path   payload.Path
	header string
	op     operator
	values map[string]bool // the operands: canonical for a path, as text for a header
	likeness
	text []byte // the operand of an operator on text
}

// likeness is what some operands have in common with every value that equals one of them.
// It spares making the canonical form of a large value.
type likeness struct {
	kinds   [payload.Object + 1]bool // which types they have
	longest int                      // the most elements that an array among them has
}

func (l *likeness) add(other likeness) {
	for kind, has := range other.kinds {
		l.kinds[kind] = l.kinds[kind] || has
	}
	l.longest = max(l.longest, other.longest)
}

func (l *likeness) admits(v payload.Value) bool {
	kind := v.Kind()
	return l.kinds[kind] && (kind != payload.Array || !v.Child(payload.Step{Index: l.longest}).Exists())
}

func (c *condition) holds(header http.Header, body *payload.Body) bool {
	if c.header != "" {
		lines := header[c.header]
		if len(lines) == 0 {
			return c.holdsWhenAbsent()
		}
		return c.holdsForHeader(headerText(lines))
	}
	v := body.Get(c.path)
	switch kind := v.Kind(); {
	case kind == payload.Absent:
		return c.holdsWhenAbsent()
	case c.op == exists, c.op == missing:
		return c.op == exists
	case c.op == equals, c.op == in, c.op == notEquals:
		return c.isOperand(v) == (c.op != notEquals)
	case c.op == contains && kind == payload.Array:
		return c.hasOperand(v)
	default:
		return kind == payload.String && c.kinds[payload.String] && c.holdsForText(v.Bytes())
	}
}

func (c *condition) holdsWhenAbsent() bool { return c.op == notEquals || c.op == missing }

func (c *condition) holdsForHeader(text string) bool {
	switch c.op {
	case exists, missing:
		return c.op == exists
	case equals, in, notEquals:
		return c.values[text] == (c.op != notEquals)
	}
	return c.holdsForText([]byte(text))
}

func (c *condition) holdsForText(text []byte) bool {
	switch c.op {
	case startsWith:
		return bytes.HasPrefix(text, c.text)
	case endsWith:
		return bytes.HasSuffix(text, c.text)
	}
	return bytes.Contains(text, c.text)
}

func (c *condition) isOperand(v payload.Value) bool {
	var room [96]byte
	return c.admits(v) && c.values[string(v.AppendCanonical(room[:0]))]
}

func (c *condition) hasOperand(array payload.Value) bool {
	for element := range array.Members() {
		if c.isOperand(element.Value) {
			return true
		}
	}
	return false
}

// explain says why a condition that does not hold fails.
func (c *condition) explain(header http.Header, body *payload.Body) string {
	subject, kind := c.path.String(), payload.String
	switch {
	case c.header == "":
		kind = body.Get(c.path).Kind()
	case len(header[c.header]) > 0:
		subject = "header " + c.header
	default:
		return "header " + c.header + " is absent"
	}
	switch {
	case kind == payload.Absent && !body.Root().Exists():
		return subject + " is absent, as the body holds no JSON"
	case kind == payload.Absent && strings.ContainsAny(subject, "$[*"):
		return subject + " is absent; a path is only keys and positions joined by dots, like items.0.sku"
	case kind == payload.Absent:
		return subject + " is absent"
	case c.op == missing:
		return subject + " exists"
	case c.header == "" && !c.kinds[kind] && (c.op != contains || kind != payload.Array):
		return fmt.Sprintf("%s is %s, and %s is given another type", subject, kind, c.op)
	}
	return subject + [...]string{
		equals: " has another value", notEquals: " has the excluded value", in: " has none of the listed values",
		contains: " does not contain the value", startsWith: " starts with other text", endsWith: " ends with other text",
	}[c.op]
}
