package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Aliases can make a small file stand for a huge or endless one.
const (
	spareValues   = 50_000
	valuesPerByte = 4
	maxBytes      = 256 << 20
	maxDepth      = 100
)

// document is a YAML file as JSON, which keeps every number's digits, and the line of each path in it.
type document struct {
	json     []byte // nil if the file is beyond reading
	lines    map[string]int
	mistakes []Mistake
	values   int // how many more it may have
	tooBig   bool
}

func (d *document) fail(line int, path, format string, args ...any) {
	d.mistakes = append(d.mistakes, Mistake{line, path, fmt.Sprintf(format, args...)})
}

func join(path, field string) string {
	if path == "" {
		return field
	}
	return path + "." + field
}

// spend counts one more value, and says whether the file is still within its limits.
func (d *document) spend(depth int) bool {
	d.values--
	d.tooBig = d.tooBig || d.values < 0 || depth > maxDepth || len(d.json) > maxBytes
	return !d.tooBig
}

func (d *document) write(n *yaml.Node, path string, depth int) {
	if !d.spend(depth) {
		return
	}
	switch n.Kind {
	case yaml.AliasNode:
		d.write(n.Alias, path, depth+1)
	case yaml.MappingNode:
		d.json = append(d.json, '{')
		for i, f := range d.fields(n, path, depth) {
			if i > 0 {
				d.json = append(d.json, ',')
			}
			d.writeText(f.key.Value)
			d.json = append(d.json, ':')
			d.lines[join(path, f.key.Value)] = f.key.Line
			d.write(f.value, join(path, f.key.Value), depth+1)
		}
		d.json = append(d.json, '}')
	case yaml.SequenceNode:
		d.json = append(d.json, '[')
		for i, item := range n.Content {
			if i > 0 {
				d.json = append(d.json, ',')
			}
			d.lines[join(path, strconv.Itoa(i))] = item.Line
			d.write(item, join(path, strconv.Itoa(i)), depth+1)
		}
		d.json = append(d.json, ']')
	default:
		d.writeScalar(n, path)
	}
}

type field struct{ key, value *yaml.Node }

// fields lists a mapping's own fields, then those that it merges in with <<.
// At the top it leaves out x-…, which are there to hold anchors.
func (d *document) fields(n *yaml.Node, path string, depth int) []field {
	var fields, merged []field
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		switch {
		case !d.spend(depth):
			return nil
		case key.Kind != yaml.ScalarNode:
			d.fail(key.Line, path, "a field's name must be plain text")
		case key.ShortTag() == "!!merge":
			merged = append(merged, d.merged(value, path, depth+1)...)
		case seen[key.Value] > 0:
			d.fail(key.Line, "", "%.40q is given twice; the first is on line %d", key.Value, seen[key.Value])
		case path != "" || !strings.HasPrefix(key.Value, "x-"):
			fields, seen[key.Value] = append(fields, field{key, value}), key.Line
		}
	}
	for _, f := range merged {
		if seen[f.key.Value] == 0 {
			fields, seen[f.key.Value] = append(fields, f), f.key.Line
		}
	}
	return fields
}

func (d *document) merged(n *yaml.Node, path string, depth int) (fields []field) {
	switch {
	case !d.spend(depth):
	case n.Kind == yaml.AliasNode:
		return d.merged(n.Alias, path, depth+1)
	case n.Kind == yaml.MappingNode:
		return d.fields(n, path, depth)
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			fields = append(fields, d.merged(item, path, depth+1)...)
		}
	default:
		d.fail(n.Line, "", "<< takes a set of fields, or an alias of one")
	}
	return fields
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func (d *document) writeScalar(n *yaml.Node, path string) {
	switch tag := n.ShortTag(); {
	case n.Style == 0 && jsonNumber.MatchString(n.Value): // whatever its size, which the parser would mind
		d.json = append(d.json, n.Value...)
	case tag == "!!null":
		d.json = append(d.json, "null"...)
	case tag == "!!bool":
		d.json = strconv.AppendBool(d.json, strings.EqualFold(n.Value, "true"))
	case tag == "!!int" || tag == "!!float":
		d.fail(n.Line, path, "can be read in more than one way: put text in quotes, or write a number in plain decimal digits with no leading zero")
		d.writeText(n.Value)
	case tag == "!!str" || tag == "!!timestamp":
		d.writeText(n.Value)
	default:
		d.fail(n.Line, path, "has a YAML tag, which is not supported: put text that starts with ! in quotes")
		d.json = append(d.json, "null"...)
	}
}

func (d *document) writeText(text string) {
	buffer := bytes.NewBuffer(d.json)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	d.json = buffer.Bytes()[:buffer.Len()-1]
}

// reported says whether the value at a path was refused as YAML already.
func (d *document) reported(path string) bool {
	return path != "" && slices.ContainsFunc(d.mistakes, func(m Mistake) bool { return m.Path == path })
}

// locate gives the line of a path, and the path as the file spells it. What the
// file leaves out has the line of what should have held it.
func (d *document) locate(path string) (line int, spelt string) {
	line = 1
	for name := range strings.SplitSeq(path, ".") {
		spelt = join(spelt, name)
		for _, suffix := range []string{"", "_env", "_file"} {
			if found, ok := d.lines[spelt+suffix]; ok {
				line, spelt = found, spelt+suffix
				break
			}
		}
	}
	return line, spelt
}
