package payload

import (
	"bytes"
	"math"
)

// minOutlined is the size from which an object or array outside the index is
// walked once, rather than for each path that goes through it.
const minOutlined = 2 << 10

// outline has where the members of one object or array start. That of an array
// goes only as far as a path has asked.
type outline struct {
	starts []int32 // negated for a key with a backslash
	next   int     // where the first member that it lacks starts, or the closing bracket
}

func (v Value) outlined() bool { return v.end-v.start >= minOutlined && v.end <= math.MaxInt32 }

// outline gives v's outline, with more than n members if v has them.
func (v Value) outline(n int) outline {
	d, s := v.doc, scanner{text: v.doc.text}
	d.mu.Lock()
	defer d.mu.Unlock()
	o, ok := d.outlines[v.start]
	if !ok {
		o.next = s.space(v.start + 1)
	}
	for len(o.starts) <= n && o.next < v.end-1 {
		start := o.next
		key, i := v.keyAt(&s, start)
		if bytes.IndexByte(key.Raw(), '\\') >= 0 {
			start = -start
		}
		o.starts, o.next = append(o.starts, int32(start)), s.nextMember(s.value(i, 0, false))
	}
	if d.outlines == nil {
		d.outlines = map[int]outline{}
	}
	d.outlines[v.start] = o
	return o
}

func (o outline) start(i int) int {
	if i == len(o.starts) {
		return o.next
	}
	return int(max(o.starts[i], -o.starts[i]))
}

// member gives the key and value at a position. The value ends where the next member starts, less what separates them.
func (o outline) member(parent Value, position int) (key, value Value) {
	s := scanner{text: parent.doc.text}
	key, start := parent.keyAt(&s, o.start(position))
	raw := bytes.TrimRight(s.text[start:o.start(position+1)], ", \t\r\n")
	return key, Value{doc: parent.doc, start: start, end: start + len(raw)}
}

func (v Value) outlinedElement(position int) (element Value) {
	if o := v.outline(position); position < len(o.starts) {
		_, element = o.member(v, position)
	}
	return element
}

func (v Value) outlinedField(name string) Value {
	o, text := v.outline(math.MaxInt), v.doc.text
	for i := len(o.starts) - 1; i >= 0; i-- {
		// Most keys can be told from the name without finding their end.
		if start, end := int(o.starts[i])+1, int(o.starts[i])+1+len(name); start > 0 && (end >= v.end || text[end] != '"' || string(text[start:end]) != name) {
			continue
		}
		if key, value := o.member(v, i); string(key.Bytes()) == name {
			return value
		}
	}
	return Value{}
}
