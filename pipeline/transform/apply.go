package transform

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

const raiseBudget = "Send a smaller body, or raise the route's budget."

func failed(fix, format string, args ...any) error {
	return problem.New(http.StatusUnprocessableEntity, "transform_failed", fmt.Sprintf(format, args...), fix)
}

// Apply runs the operations in order and gives uncompressed JSON. Its error is
// a 422 transform_failed problem, or the body's own 413.
func (t *Transform) Apply(body *payload.Body) ([]byte, error) {
	input, err := body.JSON()
	if err != nil {
		return nil, err
	}
	maxInput, maxOutput := cmp.Or(t.budget.InputBytes, body.Limit()), cmp.Or(t.budget.OutputBytes, body.Limit())
	switch {
	case input == nil:
		return nil, failed("Send JSON or a form, or take the transform off the route.", "the body holds no JSON to transform")
	case int64(len(input)) > maxInput:
		return nil, failed(raiseBudget, "the JSON is larger than the input budget of %d bytes", maxInput)
	}

	r := run{root: node{source: body.Root()}, size: int64(len(input)), copyRoom: max(maxInput, maxOutput)}
	for i := range t.steps {
		if err := r.do(i, &t.steps[i]); err != nil {
			return nil, err
		}
	}

	lead := len(input) - len(bytes.TrimLeft(input, " \t\r\n"))
	w := writer{out: make([]byte, 0, min(r.size, maxOutput)), limit: maxOutput}
	w.write(input[:lead])
	w.node(&r.root)
	w.write(input[lead+len(body.Root().Raw()):])
	if w.full {
		return nil, failed(raiseBudget, "the result is larger than the output budget of %d bytes", maxOutput)
	}
	return w.out, nil
}

// run is one application. Operations only note edits; the JSON is written once, at the end.
type run struct {
	root     node
	size     int64 // about the most that the result can take
	copyRoom int64 // what copies of edited values may still write out
}

func (r *run) do(i int, s *step) (err error) {
	value := s.value
	if s.from != nil {
		if value, err = r.read(i, *s.from); err != nil {
			return err
		}
	}
	steps := s.path.Steps()
	if !value.Exists() {
		r.root.remove(steps)
		return nil
	}
	r.size += int64(len(value.Raw()) + len(s.path.String()) + len(steps)*len(`,"":{}`))
	if obstacle := r.root.set(steps, value); obstacle != "" {
		return failed("Change the path, or add a condition that keeps such events off the route.",
			"transform.%d cannot set %s: %s", i, s.path, obstacle)
	}
	return nil
}

// read gives the value at a path as the operations so far have left it.
func (r *run) read(i int, from payload.Path) (payload.Value, error) {
	n := r.root.find(from.Steps())
	if !n.source.Exists() {
		return n.source, failed(fmt.Sprintf("Add the condition {path: %s, exists: true} to the route, or send that field.", from),
			"transform.%d cannot copy %s: it is absent", i, from)
	}
	if len(n.edits) == 0 {
		return n.source, nil
	}
	w := writer{limit: r.copyRoom}
	if w.node(&n); !w.full {
		r.copyRoom -= int64(len(w.out))
		if value := payload.Parse(w.out); value.Exists() {
			return value, nil
		}
	}
	return payload.Value{}, failed(raiseBudget, "transform.%d cannot copy %s: the copies are too large or too deep for the budget", i, from)
}
