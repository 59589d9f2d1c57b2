package contract

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Break is a reason why a version may refuse an event that the one before accepts.
type Break struct {
	Path   string `json:"path" doc:"The place in the event, with * for any other field or any item."`
	Detail string `json:"detail"`
	// Undecidable marks a change that the comparison does not understand, and that may be harmless.
	Undecidable bool `json:"undecidable,omitempty"`
}

// Diff gives no breaks only if next accepts every event that old does. Both are
// specs that Compile accepts.
func Diff(old, next Spec) []Break {
	var d differ
	for _, name := range next.Headers {
		if !slices.ContainsFunc(old.Headers, func(had string) bool { return strings.EqualFold(had, name) }) {
			d.add([]string{"header " + name}, "is now required")
		}
	}
	if next.MaxBytes > 0 && (old.MaxBytes == 0 || next.MaxBytes < old.MaxBytes) {
		d.add(nil, "max_bytes is narrowed to %d", next.MaxBytes)
	}
	var wrong findings
	switch a, b := readSchema(old.Schema, &wrong), readSchema(next.Schema, &wrong); {
	case len(next.Schema) == 0:
	case len(old.Schema) == 0:
		d.add(nil, "must now be JSON that fits a schema")
	case a == nil || b == nil:
		d.undecidable(nil, "a schema cannot be read")
	case a.legacy != b.legacy:
		d.undecidable(nil, "$schema changed")
	default:
		d.legacy = a.legacy
		d.references(a, b)
		d.compare(normalize(a.root), normalize(b.root), nil)
	}
	return d.breaks
}

type differ struct {
	breaks []Break
	legacy bool // before 2019-09, what stands beside a $ref is ignored
}

func (d *differ) add(at []string, format string, args ...any) {
	d.breaks = append(d.breaks, Break{Path: printable(pathOf(at)), Detail: printable(fmt.Sprintf(format, args...))})
}

func (d *differ) undecidable(at []string, what string) {
	d.add(at, "undecidable: %s", what)
	d.breaks[len(d.breaks)-1].Undecidable = true
}

// references requires that whatever a $ref leads to is unchanged: under not or
// oneOf, even a wider target refuses more.
func (d *differ) references(old, next *document) {
	if !old.rebased && !next.rebased {
		var changed []string
		resolved := true
		for _, ref := range slices.Compact(slices.Sorted(slices.Values(next.refs))) {
			before, after := old.resolve(ref), next.resolve(ref)
			if resolved = resolved && after != nil; slices.Contains(old.refs, ref) && canonical(normalize(before)) != canonical(normalize(after)) {
				changed = append(changed, ref)
			}
		}
		if resolved {
			for _, ref := range changed {
				d.undecidable(nil, "what $ref "+ref+" leads to changed")
			}
			return
		}
	}
	if canonical(old.root) != canonical(next.root) {
		d.undecidable(nil, "the schema changed, and it refers to its parts by $id or anchor")
	}
}

// compare takes normalized schemas.
func (d *differ) compare(oldSchema, nextSchema any, at []string) {
	old, next := keywordsOf(oldSchema), keywordsOf(nextSchema)
	switch {
	case oldSchema == false, nextSchema != false && len(next) == 0:
		return
	case nextSchema == false:
		d.add(at, "is no longer allowed")
		return
	}
	d.otherKeywords(old, next, at)
	had := old.admitted()
	if lost := had.types &^ next.types(); lost != 0 {
		d.add(at, "type is narrowed and no longer takes %s", lost)
	}
	had.types &= next.types()
	d.enum(had, next, at)
	d.bounds(had, old, next, at)
	if had.types&objects != 0 {
		d.fields(old, next, at)
	}
	if _, isTuple := next["items"].([]any); had.types&arrays != 0 && !isTuple {
		d.compare(old["items"], next["items"], append(at, "*"))
	}
}

// otherKeywords reports changes to keywords that are not understood, and to
// those on which an unchanged one depends.
func (d *differ) otherKeywords(old, next keywords, at []string) {
	has := func(keyword string) bool { return old[keyword] != nil || next[keyword] != nil }
	for _, keyword := range union(old, next) {
		_, wasTuple := old[keyword].([]any)
		_, isTuple := next[keyword].([]any)
		var opaque bool
		switch {
		case keyword == "items" && (wasTuple || isTuple), !understood[keyword], d.legacy && has("$ref"):
			opaque = true
		case keyword == "items":
			opaque = has("unevaluatedItems")
		case keyword == "properties", keyword == "additionalProperties":
			opaque = has("unevaluatedProperties") || keyword == "properties" && has("patternProperties") &&
				!slices.Equal(union(keywordsOf(old[keyword]), nil), union(keywordsOf(next[keyword]), nil))
		}
		if opaque && canonical(old[keyword]) != canonical(next[keyword]) {
			d.undecidable(at, keyword+" changed")
		}
	}
}

func (d *differ) enum(had admitted, next keywords, at []string) {
	for _, allowed := range next.enums() {
		if !had.listed {
			d.add(at, "is now limited to %s", marshal(allowed))
			continue
		}
		kept := setOf(allowed)
		lost := slices.DeleteFunc(slices.Clone(had.values), func(v any) bool { return kept[canonical(v)] || typeOf(v)&had.types == 0 })
		if len(lost) > 0 {
			d.add(at, "enum is narrowed and no longer takes %s", marshal(lost))
		}
	}
}

func (d *differ) fields(old, next keywords, at []string) {
	wasRequired := setOf(old.list("required"))
	for _, name := range next.list("required") {
		if !wasRequired[canonical(name)] {
			d.add(append(at, fmt.Sprint(name)), "is now required")
		}
	}
	before, after := keywordsOf(old["properties"]), keywordsOf(next["properties"])
	oldExtra, nextExtra := old["additionalProperties"], next["additionalProperties"]
	for _, name := range union(before, after) {
		a, b, found := before[name], after[name], len(d.breaks)
		if a == nil {
			a = oldExtra
		}
		if b == nil {
			b = nextExtra
		}
		d.compare(a, b, append(at, name))
		if a == nil && b != false && len(d.breaks) > found {
			d.breaks = d.breaks[:found]
			d.add(append(at, name), "is now constrained; the last version took any value here, as its additionalProperties was not false")
		}
	}
	if nextExtra == false && oldExtra != false {
		d.add(at, "extra fields are no longer allowed, as additionalProperties is now false")
	} else {
		d.compare(oldExtra, nextExtra, append(at, "*"))
	}
}

func union(a, b keywords) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

func setOf(values []any) map[string]bool {
	set := map[string]bool{}
	for _, v := range values {
		set[canonical(v)] = true
	}
	return set
}
