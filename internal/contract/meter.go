package contract

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxChain is how many subschemas in a row may apply to the same value.
const maxChain = 32

// inPlace gives the subschemas that apply to the value that s applies to.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	list := slices.Concat([]*jsonschema.Schema{s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	list = slices.AppendSeq(list, maps.Values(s.DependentSchemas))
	if s.DynamicRef != nil {
		list = append(list, s.DynamicRef.Ref)
	}
	return appendSchemas(list, slices.Collect(maps.Values(s.Dependencies))...)
}

// inside gives the subschemas that apply to the value's members.
func inside(s *jsonschema.Schema) []*jsonschema.Schema {
	list := append([]*jsonschema.Schema{s.PropertyNames, s.UnevaluatedProperties, s.Contains, s.Items2020, s.UnevaluatedItems}, s.PrefixItems...)
	list = slices.AppendSeq(slices.AppendSeq(list, maps.Values(s.Properties)), maps.Values(s.PatternProperties))
	return appendSchemas(list, s.AdditionalProperties, s.Items, s.AdditionalItems)
}

// appendSchemas appends the schemas in the library's untyped fields, and drops nils.
func appendSchemas(list []*jsonschema.Schema, fields ...any) []*jsonschema.Schema {
	for _, field := range fields {
		switch field := field.(type) {
		case *jsonschema.Schema:
			list = append(list, field)
		case []*jsonschema.Schema:
			list = append(list, field...)
		}
	}
	return slices.DeleteFunc(list, func(s *jsonschema.Schema) bool { return s == nil })
}

// reach gives every schema that validation can come to, or why it must not start.
func reach(queue []*jsonschema.Schema) (all []*jsonschema.Schema, fault string) {
	chains := map[*jsonschema.Schema]int{}
	var chain func(s *jsonschema.Schema) int
	chain = func(s *jsonschema.Schema) int {
		if chains[s] == 0 {
			chains[s] = maxChain // what a loop back to s finds
			all, queue = append(all, s), append(queue, inside(s)...)
			longest := 0
			for _, next := range inPlace(s) {
				longest = max(longest, chain(next))
			}
			chains[s] = longest + 1
		}
		return chains[s]
	}
	for i := 0; i < len(queue); i++ {
		if chain(queue[i]) > maxChain {
			return nil, fmt.Sprintf("refers to itself, or through more than %d subschemas, without going into the value", maxChain)
		}
	}
	if slices.ContainsFunc(all, func(s *jsonschema.Schema) bool { return s.DraftVersion == 4 }) {
		return nil, "is in draft 4; write it in 2020-12"
	}
	return all, ""
}

var errNever = errors.New("no value is allowed")

// meter makes s spend steps whenever it is applied. The library's only hook
// before its work on a value is the format, and what it checks even earlier is
// moved behind that.
func (v *validator) meter(s *jsonschema.Schema) {
	cost, format := costOf(s), s.Format
	never := s.Bool != nil && !*s.Bool
	if s.Types != nil || s.Const != nil || s.Enum != nil {
		s.AllOf = append(s.AllOf, &jsonschema.Schema{DraftVersion: s.DraftVersion, Types: s.Types, Const: s.Const, Enum: s.Enum})
	}
	s.Bool, s.Types, s.Const, s.Enum = nil, nil, nil, nil
	s.Format = &jsonschema.Format{Validate: func(value any) error {
		switch v.steps -= cost(value); {
		case v.steps < 0:
			panic(outOfSteps{})
		case never:
			return errNever
		case format != nil && format.Name == "regex": // an event's text must not draw on the schema's engine
			return checkPattern(value)
		case format != nil:
			return format.Validate(value)
		}
		return nil
	}}
	if format != nil {
		s.Format.Name = format.Name
	}
}

// costOf estimates the steps that s itself takes on a value, without its subschemas.
func costOf(s *jsonschema.Schema) func(value any) int64 {
	var constants, names, keyStates int64
	if s.Enum != nil {
		constants += size(s.Enum.Values)
	}
	if s.Const != nil {
		constants += size(*s.Const)
	}
	for _, list := range s.DependentRequired {
		names += int64(1 + len(list))
	}
	for _, dependency := range s.Dependencies {
		list, _ := dependency.([]string)
		names += int64(1 + len(list))
	}
	names += int64(len(s.Required) + len(s.DependentSchemas))
	for re := range s.PatternProperties {
		keyStates += statesOf(re)
	}
	textStates := statesOf(s.Pattern)
	const bytesPerStep = 256
	return func(value any) int64 {
		steps := 1 + constants
		switch value := value.(type) {
		case string:
			return 1 + constants/16 + int64(len(value))*(1+textStates)/bytesPerStep
		case map[string]any:
			steps += names/2 + int64(len(value))*int64(1+len(s.PatternProperties))/4
			if keyStates > 0 {
				for key := range value {
					steps += int64(len(key)) * keyStates / bytesPerStep
				}
			}
		case []any:
			if steps += int64(len(value)) / 4; s.UniqueItems {
				steps += 4 * size(value)
			}
		}
		return steps
	}
}

func size(value any) (n int64) {
	walk(value, nil, func(v any, _ []string) {
		text, _ := v.(string)
		n += 1 + int64(len(text))/1024
	})
	return n
}
