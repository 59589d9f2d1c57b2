// Package transform sets, removes and copies parts of a JSON body, and leaves
// every other byte as it was.
package transform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

// How many operations a transform may have by default, and with the largest Budget.
const (
	DefaultOperations = 100
	MaxOperations     = 1000
)

// Op is one operation. Exactly one of its fields is given.
type Op struct {
	Set    *Set   `json:"set,omitempty"`
	Remove string `json:"remove,omitempty" doc:"A path to remove, if it is there."`
	Copy   *Copy  `json:"copy,omitempty"`
}

// Set puts a value at a path, and creates missing parents as objects.
type Set struct {
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

// Copy sets To to the value at From, which must be there.
type Copy struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Budget bounds a transform's work. A zero field has its default.
type Budget struct {
	InputBytes  int64 `json:"input_bytes,omitempty" doc:"The largest JSON read. The default is the body limit."`
	OutputBytes int64 `json:"output_bytes,omitempty" doc:"The largest JSON written. The default is the body limit."`
	Operations  int   `json:"operations,omitempty" doc:"The most operations. The default is 100."`
}

// Transform is a compiled list of operations, safe for concurrent use.
type Transform struct {
	steps  []step
	budget Budget
	id     string
}

// step is a compiled Op: a set if it has a value, a copy if it has from, else a remove.
type step struct {
	path  payload.Path
	value payload.Value
	from  *payload.Path
}

// compiler collects mistakes.
type compiler struct{ wrong []problem.Mistake }

func (c *compiler) mistake(path, format string, args ...any) {
	c.wrong = append(c.wrong, problem.Mistake{Path: path, Detail: fmt.Sprintf(format, args...)})
}

// Compile checks operations against a budget. With no operations it gives nil,
// for no transform. Its error is a *problem.Error that lists every mistake.
func Compile(ops []Op, budget Budget) (*Transform, error) {
	var c compiler
	if budget.InputBytes < 0 {
		c.mistake("budget.input_bytes", "%d is negative", budget.InputBytes)
	}
	if budget.OutputBytes < 0 {
		c.mistake("budget.output_bytes", "%d is negative", budget.OutputBytes)
	}
	if allowed := cmp.Or(budget.Operations, DefaultOperations); allowed < 0 || allowed > MaxOperations {
		c.mistake("budget.operations", "%d is not between 1 and %d", allowed, MaxOperations)
	} else if len(ops) > allowed {
		c.mistake("transform", "%d operations are more than the budget of %d", len(ops), allowed)
	}
	t := &Transform{budget: budget}
	for i, op := range ops {
		t.steps = append(t.steps, c.step(op, fmt.Sprintf("transform.%d", i)))
	}
	if c.wrong != nil {
		err := problem.New(http.StatusUnprocessableEntity, "invalid_transform", "the transform has mistakes", "Correct each one that is listed.")
		err.Errors = c.wrong
		return nil, err
	}
	if len(ops) == 0 {
		return nil, nil
	}
	id := fmt.Append(nil, budget)
	for _, s := range t.steps {
		id = fmt.Appendf(id, "%q%q%q", s.path, s.value.Raw(), cmp.Or(s.from, &payload.Path{}))
	}
	t.id = string(id)
	return t, nil
}

// ID is the same for transforms compiled from the same operations and budget,
// so that one result can serve them all.
func (t *Transform) ID() string { return t.id }

func (c *compiler) step(op Op, at string) (s step) {
	given := 0
	if op.Set != nil {
		given++
		s.path = c.path(op.Set.Path, at+".set.path")
		var compact bytes.Buffer
		if json.Compact(&compact, op.Set.Value) == nil {
			s.value = payload.Parse(compact.Bytes())
		}
		if !s.value.Exists() {
			c.mistake(at+".set", "give a value: any JSON, null too")
		}
	}
	if op.Remove != "" {
		given++
		s.path = c.path(op.Remove, at+".remove")
	}
	if op.Copy != nil {
		given++
		s.from, s.path = new(c.path(op.Copy.From, at+".copy.from")), c.path(op.Copy.To, at+".copy.to")
	}
	if given != 1 {
		c.mistake(at, "give exactly one of set, remove and copy")
	}
	return s
}

func (c *compiler) path(text, at string) payload.Path {
	path, err := payload.ParsePath(text)
	if err != nil {
		c.mistake(at, "%v", err)
	}
	return path
}
