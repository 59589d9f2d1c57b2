// Package route decides whether an event belongs on a route, from its type, its
// headers and its body.
package route

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

// Spec says which events a route takes.
type Spec struct {
	Types   []string    `json:"types,omitempty" doc:"Event types: exact, * or a.*. None means all."`
	When    []Condition `json:"when,omitempty" doc:"Conditions, all of which must hold."`
	OrderBy string      `json:"order_by,omitempty" doc:"A path. Events with the same value there are delivered one at a time, in order."`
}

// Matcher is a compiled Spec, safe for concurrent use. A nil Matcher takes every event.
type Matcher struct {
	types      []string
	conditions []condition
	orderBy    *payload.Path
}

// mistakes collects what is wrong with a Spec.
type mistakes []problem.Mistake

func (m *mistakes) add(path, format string, args ...any) {
	*m = append(*m, problem.Mistake{Path: path, Detail: fmt.Sprintf(format, args...)})
}

// Compile checks a Spec. Its error is a *problem.Error that lists every mistake.
func Compile(spec Spec) (*Matcher, error) {
	m := &Matcher{}
	var wrong mistakes
	for i, pattern := range spec.Types {
		if stem := strings.TrimSuffix(pattern, ".*"); pattern != "*" && (stem == "" || strings.Contains(stem, "*")) {
			wrong.add(fmt.Sprintf("types.%d", i), "%q is not a type; write an exact one, * or a prefix like order.*", pattern)
		}
		m.types = append(m.types, pattern)
	}
	for i, c := range spec.When {
		m.conditions = append(m.conditions, compileCondition(c, fmt.Sprintf("when.%d", i), &wrong))
	}
	if spec.OrderBy != "" {
		path, err := payload.ParsePath(spec.OrderBy)
		if err != nil {
			wrong.add("order_by", "%v", err)
		}
		m.orderBy = &path
	}
	if wrong != nil {
		err := problem.New(http.StatusUnprocessableEntity, "invalid_route", "the route has mistakes", "Correct each one that is listed.")
		err.Errors = wrong
		return nil, err
	}
	return m, nil
}

// MatchType reports whether a type fits a pattern: exact, * or a.*, which takes a and all below it.
func MatchType(pattern, eventType string) bool {
	if stem, ok := strings.CutSuffix(pattern, ".*"); ok {
		rest, ok := strings.CutPrefix(eventType, stem)
		return ok && (rest == "" || rest[0] == '.')
	}
	return pattern == "*" || pattern == eventType
}

func (m *Matcher) takesType(eventType string) bool {
	for _, pattern := range m.types {
		if MatchType(pattern, eventType) {
			return true
		}
	}
	return len(m.types) == 0
}

// Match reports whether the event belongs on the route. It reads the body only
// if a condition on it is reached.
func (m *Matcher) Match(eventType string, header http.Header, body *payload.Body) bool {
	if m == nil {
		return true
	}
	if !m.takesType(eventType) {
		return false
	}
	for i := range m.conditions {
		if !m.conditions[i].holds(header, body) {
			return false
		}
	}
	return true
}

// Explain gives every reason why Match is false, and none if it is true. The
// reasons name paths and JSON types, never values.
func (m *Matcher) Explain(eventType string, header http.Header, body *payload.Body) []string {
	if m == nil {
		return nil
	}
	var reasons []string
	if !m.takesType(eventType) {
		reasons = append(reasons, fmt.Sprintf("types: %q is not one of %s", eventType, strings.Join(m.types, ", ")))
	}
	for i := range m.conditions {
		if c := &m.conditions[i]; !c.holds(header, body) {
			reasons = append(reasons, fmt.Sprintf("when.%d: %s", i, c.explain(header, body)))
		}
	}
	return reasons
}

// OrderKey gives a key that is the same for values at order_by that mean the
// same, or "" if the route has no order_by or the body nothing there. It is a
// 32-character digest, so it fits any column and shows nothing of the payload.
func (m *Matcher) OrderKey(body *payload.Body) string {
	if m == nil || m.orderBy == nil {
		return ""
	}
	v := body.Get(*m.orderBy)
	if !v.Exists() {
		return ""
	}
	var room [64]byte
	sum := sha256.Sum256(v.AppendCanonical(room[:0]))
	return hex.EncodeToString(sum[:16])
}
