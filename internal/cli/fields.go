package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/payload"
)

const fieldsHelp = `Each field is FIELD=VALUE, named as in the config file: timeout=5s, types=a,b.*, circuit.failures=3,
headers.X-Team=payments, when='[{"path":"ref","equals":"main"}]'. FIELD= removes one.
A secret is read here, from a variable or a file: secret_env=NAME, client_key_file=key.pem,
headers_env.Authorization=NAME.`

// fieldsOf gives a struct's fields by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = f
		}
	}
	return fields
}

// withFields makes cmd a remote command that takes some arguments and then the fields of an S, which become a request's body.
func withFields[S any](cmd *cobra.Command, arguments int, run func(g *gateway, args []string, body []byte) error) *cobra.Command {
	cmd.Use, cmd.Long, cmd.Args = cmd.Use+" [FIELD=VALUE]...", cmd.Short+".\n\n"+fieldsHelp, cobra.MinimumNArgs(arguments)
	file := cmd.Flags().StringP("file", "f", "", "a JSON `file` with the fields, or - for standard input")
	completeFirst := cmd.ValidArgsFunction
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) < arguments && completeFirst != nil {
			return completeFirst(cmd, args, typed)
		}
		for name, f := range fieldsOf(reflect.TypeFor[S]()) {
			if f.Tag.Get("file") == "secret" {
				name += "_env"
			}
			if len(args) >= arguments && strings.HasPrefix(name, typed) {
				names = append(names, cobra.CompletionWithDesc(name+"=", f.Tag.Get("doc")))
			}
		}
		slices.Sort(names)
		return names, cobra.ShellCompDirectiveNoSpace | cobra.ShellCompDirectiveNoFileComp
	}
	return remote(cmd, func(g *gateway, args []string) (err error) {
		body := []byte("{}")
		if *file != "" {
			if body, err = readObject(cmd, *file); err != nil {
				return err
			}
		}
		for _, assignment := range args[arguments:] {
			if body, err = assign(body, reflect.TypeFor[S](), assignment); err != nil {
				return err
			}
		}
		return run(g, args[:arguments], body)
	})
}

func readObject(cmd *cobra.Command, path string) ([]byte, error) {
	text, err := readExactly(cmd, path)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if err := payload.Validate(text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if !gjson.ParseBytes(text).IsObject() {
		return nil, fmt.Errorf("%s must hold a JSON object", path)
	}
	return text, nil
}

// assign sets a FIELD=VALUE in the JSON of a spec. No error repeats the value, which may be a secret.
func assign(body []byte, spec reflect.Type, assignment string) ([]byte, error) {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok {
		return nil, usagef("write each field as FIELD=VALUE")
	}
	f, err := findField(spec, name)
	if err == nil && value != "" {
		value, err = f.read(value)
	} else if err == nil && f.from != "" {
		err = usagef("%s is empty", name)
	}
	if err != nil {
		return nil, err
	}
	raw, err := f.encode(value)
	if err != nil {
		return nil, err
	}
	return sjson.SetRawBytes(body, strings.Join(f.path, "."), raw)
}

// field is a place in a spec.
type field struct {
	name   string // as it was written
	path   []string
	holds  reflect.Type
	from   string // "_env", "_file", or "" for a value that is written out
	secret bool
}

func findField(spec reflect.Type, name string) (field, error) {
	f := field{name: name, holds: spec}
	for rest, more := name, true; more; {
		var step string
		switch f.holds.Kind() {
		case reflect.Map:
			step, more, f.holds = rest, false, f.holds.Elem()
			f.secret = redact.IsCredential(step)
		case reflect.Struct:
			step, rest, more = strings.Cut(rest, ".")
			fields := fieldsOf(f.holds)
			for _, from := range []string{"_env", "_file"} {
				if base, ok := strings.CutSuffix(step, from); ok && fields[base].Tag.Get("file") != "" {
					step, f.from = base, from
				}
			}
			found, ok := fields[step]
			if !ok {
				return f, usagef("an argument names no field; there are %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
			}
			if f.holds, f.secret = found.Type, found.Tag.Get("file") == "secret"; f.holds.Kind() == reflect.Pointer {
				f.holds = f.holds.Elem()
			}
		default:
			return f, usagef("%s has no parts: give it whole", strings.Join(f.path, "."))
		}
		f.path = append(f.path, gjson.Escape(step))
	}
	return f, nil
}

func (f field) read(value string) (text string, err error) {
	switch f.from {
	case "_env":
		text = secret.Trim(os.Getenv(value))
	case "_file":
		text, _ = secret.ReadFile(value) // its error would repeat the name, which may be the secret itself
	default:
		if f.secret {
			first, rest, nested := strings.Cut(f.name, ".")
			if nested {
				rest = "." + rest
			}
			return "", usagef("%s is a secret, which other users could see on a command line: write %[2]s_env%[3]s=VARIABLE or %[2]s_file%[3]s=FILE", f.name, first, rest)
		}
		return value, nil
	}
	if text == "" {
		return "", usagef("what %s names is missing, unreadable or empty", f.name)
	} else if !secret.IsText(text) {
		return "", usagef("what %s names does not hold UTF-8 text", f.name)
	}
	return text, nil
}

// encode gives the JSON for a value, by what its field holds.
func (f field) encode(value string) ([]byte, error) {
	switch kind := f.holds.Kind(); {
	case value == "":
		return []byte("null"), nil
	case kind == reflect.String:
		return encodeJSON(value), nil
	case kind == reflect.Slice && f.holds.Elem().Kind() == reflect.String && !strings.HasPrefix(value, "["):
		return encodeJSON(strings.Split(strings.ReplaceAll(value, ", ", ","), ",")), nil
	case kind == reflect.Map && f.from == "":
		return nil, usagef("write %s.NAME=VALUE for each", f.name)
	case !json.Valid([]byte(value)):
		return nil, usagef("%s takes a number, true or false, or other JSON", f.name)
	}
	return []byte(value), nil
}
