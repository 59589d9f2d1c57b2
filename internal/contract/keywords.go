package contract

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// keywords is a schema object. That of true, or of no schema, is empty.
type keywords map[string]any

func keywordsOf(schema any) keywords {
	object, _ := schema.(map[string]any)
	return object
}

func words(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// The keywords that take part in validation. Any other is an annotation.
var (
	understood = words(`type required properties items enum const additionalProperties minimum maximum
		exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minProperties maxProperties`)
	holdsSchemas = words(`items additionalProperties not if then else allOf anyOf oneOf prefixItems additionalItems
		contains propertyNames unevaluatedItems unevaluatedProperties`)
	namesSchemas = words(`properties patternProperties dependentSchemas dependencies`)
	holdsData    = words(`$ref $dynamicRef $recursiveRef $schema pattern format multipleOf uniqueItems
		minContains maxContains dependentRequired`)
)

// normalize gives a schema, or a list of them, without what takes no part in validation.
func normalize(schema any) any {
	switch schema := schema.(type) {
	case []any:
		list := make([]any, len(schema))
		for i, s := range schema {
			list[i] = normalize(s)
		}
		return list
	case map[string]any:
		kept := map[string]any{}
		for keyword, value := range schema {
			switch {
			case keyword == "$schema" && strings.Contains(marshal(value), "/2020-12/schema"):
			case holdsSchemas[keyword]:
				kept[keyword] = normalize(value)
			case namesSchemas[keyword]:
				named := map[string]any{}
				for name, s := range keywordsOf(value) {
					named[name] = normalize(s)
				}
				kept[keyword] = named
			case understood[keyword], holdsData[keyword]:
				kept[keyword] = value
			}
		}
		return kept
	}
	return schema
}

func (k keywords) list(keyword string) []any {
	list, _ := k[keyword].([]any)
	return list
}

// enums gives each list that a value must be in.
func (k keywords) enums() (lists [][]any) {
	if value, ok := k["const"]; ok {
		lists = append(lists, []any{value})
	}
	if k["enum"] != nil {
		lists = append(lists, k.list("enum"))
	}
	return lists
}

// admitted is at least all the values that a schema accepts.
type admitted struct {
	types  types
	listed bool // no value but these
	values []any
}

func (k keywords) admitted() admitted {
	a, lists := admitted{types: k.types()}, k.enums()
	if a.types&^(nulls|booleans) == 0 {
		lists = append(lists, []any{nil, false, true})
	}
	if a.listed = len(lists) > 0; a.listed {
		a.values = slices.DeleteFunc(slices.Clone(lists[0]), func(v any) bool { return typeOf(v)&a.types == 0 })
		a.types = 0
		for _, v := range a.values {
			a.types |= typeOf(v)
		}
	}
	return a
}

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// resolve gives the target of a $ref that is a JSON pointer, else nil.
func (d *document) resolve(ref string) any {
	ref, err := url.PathUnescape(ref)
	keys := strings.Split(ref, "/")
	if err != nil || keys[0] != "#" {
		return nil
	}
	target := d.root
	for _, key := range keys[1:] {
		list, _ := target.([]any)
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(list) {
			target = list[i]
		} else {
			target = keywordsOf(target)[pointerUnescaper.Replace(key)]
		}
	}
	return target
}
