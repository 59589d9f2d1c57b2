package catalog

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/hooklab/hooklab/internal/redact"
)

func splitIndirect(key string) (name, suffix string) {
	for _, suffix := range []string{"_env", "_file"} {
		if name, ok := strings.CutSuffix(key, suffix); ok {
			return name, suffix
		}
	}
	return key, ""
}

// decodeIndirect fills a field from NAME_env or NAME_file. A field with a `rest` tag takes
// a list, whose later values go to the field that the tag names. A `mark` tag names a flag to set.
func (d decoder) decodeIndirect(c checker, from gjson.Result, parent reflect.Value, f field, suffix string) {
	if mark := f.Tag.Get("mark"); mark != "" {
		parent.FieldByName(mark).SetBool(true)
	}
	switch into := parent.FieldByIndex(f.Index).Addr().Interface().(type) {
	case *map[string]string:
		d.decodeHeaders(c, from, into, suffix)
	case *json.RawMessage:
		*into = json.RawMessage(d.fetch(c, from, suffix))
	case *string:
		list := from.Array()
		if !from.IsArray() || len(list) == 0 || f.Tag.Get("rest") == "" {
			*into = d.fetch(c, from, suffix)
			return
		}
		var values []string
		for i, reference := range list {
			values = append(values, d.fetch(c.item(i), reference, suffix))
		}
		*into = values[0]
		parent.FieldByName(f.Tag.Get("rest")).Set(reflect.ValueOf(values[1:]))
	}
}

func (d decoder) fetch(c checker, reference gjson.Result, suffix string) string {
	read, thing := d.outside.Env, "variable"
	if suffix == "_file" {
		read, thing = d.outside.File, "file"
	}
	if reference.Str == "" {
		c.failf("must be the name of a %s", thing)
		return ""
	}
	value, err := read(reference.Str)
	if err != nil {
		c.failf("%v", err)
	}
	return value
}

func (d decoder) decodeHeaders(c checker, from gjson.Result, into *map[string]string, suffix string) {
	if !from.IsObject() {
		c.failf("must map each header's name to a variable or a file")
		return
	}
	if *into == nil {
		*into = map[string]string{}
	}
	for key, value := range from.ForEach {
		name, at := strings.Clone(key.Str), c.at(key.Str)
		_, repeated := (*into)[name]
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			c.failf("has a key that is not a header's name; write each as `Name: value`")
		case value.Type == gjson.Null:
			c.failf("has a header without a value; write each as `Name: value`")
		case repeated:
			at.failf("is given twice")
		case suffix != "":
			(*into)[name] = d.fetch(at, value, suffix)
		case d.outside != nil && redact.IsCredential(name):
			at.failf("a secret is never written in the file: put this header under headers_env or headers_file")
		default:
			var text string
			d.decode(at, value, reflect.ValueOf(&text).Elem())
			(*into)[name] = text
		}
	}
}
