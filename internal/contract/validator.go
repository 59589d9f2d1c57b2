package contract

import (
	"errors"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hooklab/hooklab/payload"
)

// The names under which the library knows a schema and its negation. Nothing is ever loaded from them.
const (
	baseURL     = "hooklab:///"
	schemaURL   = baseURL + "schema"
	negationURL = baseURL + "negation"
)

// Work is counted in steps: one subschema applied to one small value.
const (
	baseSteps    = 500_000
	stepsPerByte = 2
	maxSteps     = 20_000_000
	listingSteps = 250_000 // listing keeps an error for each failed step, so it gets fewer
)

// validator is a compiled schema that stops when it has used up its steps.
type validator struct {
	schema *jsonschema.Schema
	// negation tells quickly and in little memory whether the schema fails,
	// because under a "not" the library collects no details.
	negation *jsonschema.Schema
	shape    *shape
	steps    int64
}

// noLoader keeps $ref and $schema from every file and network.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

func newValidator(d *document, wrong *findings) *validator {
	c, v := jsonschema.NewCompiler(), &validator{}
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(noLoader{})
	c.UseRegexpEngine(patternEngine())
	err := errors.Join(c.AddResource(schemaURL, d.root), c.AddResource(negationURL, map[string]any{"not": map[string]any{"$ref": schemaURL}}))
	if err == nil {
		v.schema, err = c.Compile(schemaURL)
	}
	if err == nil {
		v.negation, err = c.Compile(negationURL)
	}
	if err != nil {
		wrong.addCompileError(err)
		return nil
	}
	roots := []*jsonschema.Schema{v.schema}
	for _, pointer := range d.anchors {
		if s, err := c.Compile(schemaURL + pointer); err == nil { // else it was data, not a schema
			roots = append(roots, s)
		}
	}
	all, fault := reach(roots)
	if fault != "" {
		wrong.add("schema", "%s", fault)
		return nil
	}
	v.shape = newShape(v.schema, len(all))
	for _, s := range all {
		v.meter(s)
	}
	return v
}

func (f *findings) addCompileError(err error) {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if causes, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			f.addViolations(causes, []string{"schema"})
			return
		}
	}
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		f.add("schema", "refers to %s, but no file or address is ever read; put what it needs under $defs", strings.TrimPrefix(load.URL, baseURL))
		return
	}
	f.add("schema", "%s", strings.ReplaceAll(err.Error(), schemaURL, ""))
}

func (v *validator) validate(root payload.Value, wrong *findings) {
	if !root.Exists() {
		wrong.add(wholeBody, "holds no JSON")
		return
	}
	value, depth, ok := decode(root, v.shape, wrong)
	if !ok {
		return
	}
	switch failure, finished := v.run(v.negation, value, min(baseSteps+stepsPerByte*int64(len(root.Raw())), maxSteps)); {
	case !finished:
		wrong.add(wholeBody, "takes too much work to check; simplify the schema or send less")
		return
	case failure != nil:
		return
	}
	// Each error holds its own copy of its path.
	if failure, _ := v.run(v.schema, value, listingSteps/int64(1+depth/16)); failure != nil {
		wrong.addViolations(failure, nil)
	} else {
		wrong.add(wholeBody, "does not match the schema, and is too large to say where; check a smaller part of it")
	}
}

// outOfSteps unwinds the library, which has no other way to be stopped.
type outOfSteps struct{}

func (v *validator) run(s *jsonschema.Schema, value any, steps int64) (failure *jsonschema.ValidationError, finished bool) {
	defer func() {
		if r := recover(); r != nil && r != (outOfSteps{}) {
			panic(r)
		}
	}()
	v.steps = steps
	failure, _ = errors.AsType[*jsonschema.ValidationError](s.Validate(value))
	return failure, true
}
