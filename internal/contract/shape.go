package contract

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// References can make a shape huge or endless, and each of its levels is a pass over the body.
// What lies past these bounds, or where a schema comes back to itself, is decoded whole.
const (
	shapeWorkPerSchema = 32
	maxShapeWork       = 50_000
	maxShapeDepth      = 16
)

// shape is the part of a value that a schema looks at. Most contracts name a
// few fields of a large event, and decoding the rest would be most of the work.
type shape struct {
	whole      bool // all of it
	keys       bool // the names of members that are not in properties
	properties map[string]*shape
	items      *shape
}

type shaper struct {
	work  int                         // how many more subschemas and names it may look at
	above map[*jsonschema.Schema]bool // those that apply to the values around this one
}

// newShape gives the shape for a schema that reaches so many subschemas.
func newShape(s *jsonschema.Schema, subschemas int) *shape {
	p := shaper{work: min(shapeWorkPerSchema*subschemas, maxShapeWork), above: map[*jsonschema.Schema]bool{}}
	return p.shapeOf([]*jsonschema.Schema{s}, 0)
}

// shapeOf gives the shape for schemas that apply to one value, and nil if they accept anything.
func (p *shaper) shapeOf(schemas []*jsonschema.Schema, depth int) *shape {
	sh := &shape{properties: map[string]*shape{}}
	properties, items := map[string][]*jsonschema.Schema{}, []*jsonschema.Schema(nil)
	looked := false
	for i := 0; i < len(schemas); i++ {
		s := schemas[i]
		if s.Bool != nil && *s.Bool {
			continue
		}
		if p.work < 0 || depth > maxShapeDepth || p.above[s] || needsWhole(s) {
			return &shape{whole: true}
		}
		more := inPlace(s)
		looked, schemas = true, append(schemas, more...)
		p.work -= 1 + len(more) + len(s.Required) + len(s.Properties)
		sh.keys = sh.keys || s.AdditionalProperties != nil || s.MinProperties != nil || s.MaxProperties != nil ||
			s.DependentRequired != nil || s.DependentSchemas != nil || s.Dependencies != nil
		for _, name := range s.Required {
			sh.properties[name] = nil
		}
		for name, property := range s.Properties {
			properties[name] = append(properties[name], property)
		}
		items = appendSchemas(items, s.Items2020)
	}
	if !looked {
		return nil
	}
	for _, s := range schemas {
		p.above[s] = true
	}
	sh.items = p.shapeOf(items, depth+1)
	for _, name := range slices.Sorted(maps.Keys(properties)) { // so that every node runs out of work at the same place
		sh.properties[name] = p.shapeOf(properties[name], depth+1)
	}
	for _, s := range schemas {
		delete(p.above, s)
	}
	return sh
}

func needsWhole(s *jsonschema.Schema) bool {
	understood := len(s.Properties)
	if s.Items2020 != nil {
		understood++
	}
	return len(inside(s)) > understood || s.DynamicRef != nil || s.RecursiveRef != nil || s.Enum != nil || s.Const != nil || s.UniqueItems
}
