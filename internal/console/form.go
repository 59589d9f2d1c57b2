package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

// fieldKind says how a field is typed in, and what JSON it becomes.
type fieldKind string

const (
	textField   fieldKind = ""
	secretField fieldKind = "secret" // never written back into a page
	numberField fieldKind = "number"
	listField   fieldKind = "list"  // separated by commas or spaces
	typesField  fieldKind = "types" // separated by commas, since an event type may have spaces
	flagField   fieldKind = "flag"
	jsonField   fieldKind = "json"
	restField   fieldKind = "rest" // a JSON object with all that has no field of its own
)

// field is one input, named as in the API's JSON. The service validates it.
type field struct {
	Name, Label, Help, Example string
	Kind                       fieldKind
	// Choices make it a menu, and Suggestions only help.
	Choices, Suggestions []string
	Required             bool
	// Fixed cannot be changed once the resource exists.
	Fixed bool
	// Linked may be filled in by the link to a blank form.
	Linked bool

	Value, Mistake string
	ReadOnly       bool
}

// fieldGroup is folded away while it is empty, unless it has no title.
type fieldGroup struct {
	Title  string
	Fields []field
}

// Open says whether there is anything in the group to see.
func (g fieldGroup) Open() bool {
	return slices.ContainsFunc(g.Fields, func(f field) bool { return f.Value != "" || f.Mistake != "" })
}

type form []fieldGroup

func (f form) fields() (all []*field) {
	for _, group := range f {
		for i := range group.Fields {
			all = append(all, &group.Fields[i])
		}
	}
	return all
}

type object = map[string]json.RawMessage

// fill gives the fields the values of a spec, or what was sent if that was refused.
func (f form) fill(r *request, spec []byte) form {
	rest := object{}
	_ = json.Unmarshal(spec, &rest) // a new resource has none
	for _, field := range f.fields() {
		field.Value, field.ReadOnly = field.text(rest), field.Fixed && spec != nil
		delete(rest, field.Name)
		if spec == nil && field.Linked {
			field.Value = r.Param(field.Name)
		}
		if r.Problem != nil && (r.PostForm.Has(field.Name) || field.Kind == flagField) {
			field.Value = r.Sent(field.Name)
		}
		if field.Kind == secretField {
			field.Value = ""
		}
		field.Mistake = r.MistakeIn(field.Name)
	}
	return f
}

func (f *field) text(spec object) string {
	raw := spec[f.Name]
	if f.Kind == restField && len(spec) > 0 {
		raw = encode(spec)
	}
	switch f.Kind {
	case jsonField, restField:
		var indented bytes.Buffer
		_ = json.Indent(&indented, raw, "", "  ") // nothing stays nothing
		return indented.String()
	case listField:
		if string(raw) == "[]" {
			return emptyList
		}
		var items []string
		_ = json.Unmarshal(raw, &items)
		return strings.Join(items, ", ")
	case typesField:
		var types []string
		_ = json.Unmarshal(raw, &types)
		return joinTypes(types)
	}
	return gjson.ParseBytes(raw).String()
}

// emptyList is typed for a list with nothing in it, since a blank field means the default.
const emptyList = "[]"

// MistakeIn gives what was wrong with a field of the form that was sent.
func (r *request) MistakeIn(name string) string {
	var found []string
	if r.Problem != nil {
		for _, m := range r.Problem.Errors {
			if rest, ok := strings.CutPrefix(m.Path, name); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				found = append(found, sentence(m.Detail)+".")
			}
		}
	}
	return strings.Join(found, " ")
}

// read turns what was sent into the API's JSON. Blank fields are left out.
func (f form) read(r *request) (object, error) {
	spec := object{}
	var mistakes []problem.Mistake
	for _, field := range f.fields() {
		text := r.Sent(field.Name)
		if text == "" {
			continue
		}
		value, mistake := field.parse(text)
		rest := object{}
		switch {
		case mistake != "":
		case field.Kind != restField:
			spec[field.Name] = value
		case json.Unmarshal(value, &rest) != nil || rest == nil:
			mistake = "must be a JSON object"
		default:
			maps.Copy(rest, spec)
			spec = rest
		}
		if mistake != "" {
			mistakes = append(mistakes, problem.Mistake{Path: field.Name, Detail: mistake})
		}
	}
	if mistakes != nil {
		return nil, manage.InvalidParameters(mistakes...)
	}
	return spec, nil
}

func (f *field) parse(text string) (value json.RawMessage, mistake string) {
	switch f.Kind {
	case numberField:
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, "must be a whole number"
		}
		return encode(n), ""
	case listField:
		return encode(splitList(strings.TrimPrefix(text, emptyList))), ""
	case typesField:
		return encode(splitTypes(text)), ""
	case flagField:
		return encode(true), ""
	case jsonField, restField:
		if p, wrong := payload.Validate([]byte(text)).(*problem.Error); wrong { //nolint:errorlint // it is never wrapped
			return nil, p.Detail
		}
		return []byte(text), ""
	}
	return encode(text), ""
}

func splitList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

// joinTypes falls back on JSON for types that would not be read back as they are.
func joinTypes(types []string) string {
	if text := strings.Join(types, ", "); slices.Equal(splitTypes(text), types) {
		return text
	}
	return string(encode(types))
}

func splitTypes(text string) (types []string) {
	if json.Unmarshal([]byte(text), &types) == nil && types != nil {
		return types
	}
	types = []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			types = append(types, item)
		}
	}
	return types
}

// encode leaves <, > and & as they are, since a transform's values reach receivers byte for byte.
func encode[T any](value T) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only specs and validated JSON come here
	return bytes.TrimSpace(b.Bytes())
}

// setting is one line of a resource's configuration.
type setting struct{ Name, Value string }

// settings lists all that a spec sets, but for what its page shows elsewhere.
func settings(spec any, except ...string) (lines []setting) {
	for name, value := range gjson.ParseBytes(encode(spec)).ForEach {
		if !slices.Contains(except, name.Str) {
			lines = append(lines, setting{name.Str, plainly(value)})
		}
	}
	return lines
}

// plainly writes a list or an object without the quotes and outer brackets of JSON.
func plainly(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.String()
	}
	var parts []string
	for key, item := range value.ForEach {
		if value.IsObject() {
			parts = append(parts, key.Str+": "+item.String())
		} else {
			parts = append(parts, item.String())
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
