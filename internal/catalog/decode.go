package catalog

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Outside reads what the config file's `…_env` and `…_file` fields refer to.
// Its errors are shown to the user.
type Outside struct {
	Env, File func(reference string) (string, error)
}

// decoder fills a spec from JSON. Unlike encoding/json it reports every mistake,
// and never shows a value that may be a secret.
//
// A field's `file` tag says how the config file gives it: "secret" only as
// NAME_env or NAME_file, "either" also as it is. The API takes neither suffix.
type decoder struct {
	outside  *Outside // nil for the API
	readOnly []string // top-level fields to skip, so that what was read can be written back
}

const notAnObject = "must be one JSON object, in UTF-8"

// parseObject is the check that comes before decoding.
func parseObject(c checker, document []byte) gjson.Result {
	text := strings.TrimPrefix(string(document), "\ufeff")
	if !utf8.ValidString(text) || !json.Valid([]byte(text)) || !gjson.Parse(text).IsObject() {
		c.failf(notAnObject)
		return gjson.Result{}
	}
	return gjson.Parse(text)
}

// decodeRequest fills a spec from the body of a request to the API.
func decodeRequest[S any](c checker, body []byte, readOnly ...string) (spec S) {
	decoder{readOnly: readOnly}.decode(c, parseObject(c, body), reflect.ValueOf(&spec).Elem())
	return spec
}

func (d decoder) decode(c checker, from gjson.Result, into reflect.Value) {
	if raw, ok := into.Addr().Interface().(*json.RawMessage); ok {
		*raw = json.RawMessage(from.Raw) // in which null is a value
		return
	}
	if from.Type == gjson.Null {
		return
	}
	if custom, ok := into.Addr().Interface().(json.Unmarshaler); ok {
		c.adopt(custom.UnmarshalJSON([]byte(from.Raw)))
		return
	}
	switch kind := into.Kind(); {
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(c, from, into.Elem())
	case kind == reflect.Struct && from.IsObject():
		d.decodeStruct(c, from, into)
	case kind == reflect.Map && from.IsObject():
		d.decodeHeaders(c, from, into.Addr().Interface().(*map[string]string), "")
	case kind == reflect.Slice && from.IsArray():
		items := from.Array()
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(c.item(i), item, into.Index(i))
		}
	case into.Type() == reflect.TypeFor[[]Status]() && from.Type != gjson.JSON:
		d.decode(c, gjson.Parse("["+from.Raw+"]"), into) // retry_on: 4xx
	case kind == reflect.String && from.Type == gjson.String:
		into.SetString(strings.Clone(from.Str))
	case kind == reflect.String && from.Type == gjson.Number && d.outside != nil:
		into.SetString(from.Raw) // YAML leaves the quotes off an id such as 42
	case kind == reflect.Bool && from.IsBool():
		into.SetBool(from.Bool())
	case into.CanInt():
		n, err := strconv.ParseInt(from.Raw, 10, into.Type().Bits())
		if err != nil {
			c.failf("must be a whole number, not %s", describe(from))
		}
		into.SetInt(n)
	case kind == reflect.Bool:
		c.failf("must be true or false, not %s", describe(from))
	case kind == reflect.Slice:
		c.failf("must be a list, such as [a, b]")
	case kind == reflect.String:
		c.failf("must be text")
	default:
		c.failf("must be a set of named fields, such as {a: 1}")
	}
}

func describe(value gjson.Result) string {
	if value.Type == gjson.JSON {
		return "a list or a set of fields"
	}
	return quote(value.String())
}

// A key is shown only if it reads as a word: a stray secret also ends up as one.
var wordLike = regexp.MustCompile(`^[A-Za-z][a-z]{0,15}([A-Z][a-z]{2,15}|[_-][A-Za-z][a-z]{0,15}){0,4}\d{0,2}$`)

func (d decoder) decodeStruct(c checker, from gjson.Result, into reflect.Value) {
	fields := fieldsOf(into.Type())
	given := map[string]string{}
	for key, value := range from.ForEach {
		name, suffix := splitIndirect(key.Str)
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name && (suffix == "" || f.file != "") })
		at := c.at(key.Str)
		switch {
		case i < 0 && c.path == "" && slices.Contains(d.readOnly, key.Str):
		case i < 0 && wordLike.MatchString(key.Str):
			at.failf("is not a known field%s", suggest(key.Str, d.keys(fields)))
		case i < 0:
			c.failf("has an unknown field, not shown in case it is a secret; the fields are %s", strings.Join(d.keys(fields), ", "))
		case given[name] == key.Str || given[name] != "" && fields[i].Type.Kind() != reflect.Map:
			at.failf("is given already, as %s", given[name])
		case suffix != "" && d.outside == nil:
			at.failf("is only for the config file: give the value itself as %s", name)
		case suffix != "":
			given[name] = key.Str
			d.decodeIndirect(at, value, into, fields[i], suffix)
		case fields[i].file == "secret" && d.outside != nil:
			at.failf("a secret is never written in the file: name a variable with %s_env, or a file with %[1]s_file", name)
		default:
			given[name] = key.Str
			d.decode(at, value, into.FieldByIndex(fields[i].Index))
		}
	}
}

type field struct {
	reflect.StructField
	name, file string
}

// knownFields has the []field of each reflect.Type, as finding them costs more than decoding.
var knownFields sync.Map

func fieldsOf(t reflect.Type) []field {
	if fields, ok := knownFields.Load(t); ok {
		return fields.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, field{f, name, f.Tag.Get("file")})
		}
	}
	knownFields.Store(t, fields)
	return fields
}

// keys lists what may be written.
func (d decoder) keys(fields []field) []string {
	var keys []string
	for _, f := range fields {
		if d.outside == nil || f.file != "secret" {
			keys = append(keys, f.name)
		}
		if d.outside != nil && f.file != "" {
			keys = append(keys, f.name+"_env", f.name+"_file")
		}
	}
	return keys
}

// refuseFields rejects every field that is set in a part of a spec which does not apply.
func (c checker) refuseFields(part any, why string) {
	value := reflect.ValueOf(part)
	if value.IsZero() {
		return
	}
	for _, f := range fieldsOf(value.Type()) {
		if !value.FieldByIndex(f.Index).IsZero() {
			c.at(f.name).rejectf("%s", why)
		}
	}
}
