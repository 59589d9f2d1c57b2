// Package contract holds events to a JSON Schema, required headers and a size
// limit, and tells whether one version of a contract breaks another.
package contract

import (
	"encoding/json"
	"fmt"
	"net/http"
	"runtime"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

// Spec is one version of a contract. Each of its parts may be left out.
type Spec struct {
	Schema   json.RawMessage `json:"schema,omitempty" doc:"A JSON Schema (2020-12) for the body."`
	Headers  []string        `json:"headers,omitempty" doc:"Headers that must be present."`
	MaxBytes int64           `json:"max_bytes,omitempty" doc:"The largest body, after decompression."`
}

// Contract is a compiled Spec, safe for concurrent use.
type Contract struct {
	headers  []string
	maxBytes int64
	schema   *document
	idle     chan *validator // a validator counts its work, so each serves one check at a time
}

// Compile checks a Spec. Its error is a 422 *problem.Error that lists the mistakes.
func Compile(spec Spec) (*Contract, error) {
	c := &Contract{headers: slices.Clone(spec.Headers), maxBytes: spec.MaxBytes}
	var wrong findings
	for i, name := range spec.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			wrong.add(fmt.Sprintf("headers.%d", i), "%q is not a header's name", name)
		}
	}
	if spec.MaxBytes < 0 {
		wrong.add("max_bytes", "%d is negative", spec.MaxBytes)
	}
	if len(spec.Schema) > 0 {
		if c.schema = readSchema(spec.Schema, &wrong); c.schema != nil {
			c.idle = make(chan *validator, runtime.GOMAXPROCS(0))
			c.idle <- newValidator(c.schema, &wrong)
		}
	}
	if err := wrong.refusal("invalid_contract", "the contract has mistakes", "Correct each one that is listed."); err != nil {
		return nil, err
	}
	return c, nil
}

// Check gives a 422 contract_violation problem that lists all that is wrong with
// an event, by path and without its values, or the body's own 413.
func (c *Contract) Check(header http.Header, body *payload.Body) error {
	plain, err := body.Decoded()
	if err != nil {
		return err
	}
	var wrong findings
	for _, name := range c.headers {
		if header.Get(name) == "" {
			wrong.add("header "+name, "is required")
		}
	}
	if c.maxBytes > 0 && int64(max(len(plain), len(body.Raw))) > c.maxBytes {
		wrong.add(wholeBody, "is larger than the contract's %d bytes", c.maxBytes)
	}
	if c.schema != nil {
		c.validate(body.Root(), &wrong)
	}
	return wrong.refusal("contract_violation", "the event breaks its contract",
		"Correct each field that is listed, or register a version of the contract that allows it.")
}

func (c *Contract) validate(root payload.Value, wrong *findings) {
	var v *validator
	select {
	case v = <-c.idle:
	default:
		v = newValidator(c.schema, wrong) // Compile has shown that this works
	}
	v.validate(root, wrong)
	select {
	case c.idle <- v:
	default:
	}
}

// Refusal gives the 409 problem for a version that has breaks, or nil if it has none.
func Refusal(breaks []Break) error {
	if len(breaks) == 0 {
		return nil
	}
	err := problem.New(http.StatusConflict, "contract_incompatible", "this version may refuse events that the last one accepts",
		"Keep accepting them, use a new event type, or force the version once no sender needs the old one.")
	for _, b := range breaks[:min(len(breaks), maxListed)] {
		err.Errors = append(err.Errors, problem.Mistake{Path: b.Path, Detail: b.Detail})
	}
	return err
}
