package payload

import (
	"iter"
	"math"
	"sync"
)

// Kind is a JSON type.
type Kind uint8

// The kinds. Absent is that of a Value that does not exist.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"absent", "null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// document is valid JSON and, perhaps, an index of its objects' members.
type document struct {
	text  []byte
	index []entry

	mu       sync.Mutex
	outlines map[int]outline // by where the object or array starts
}

// Value is a part of a JSON document, still in its original bytes. The zero
// Value is absent. Values never change, so goroutines may share them.
type Value struct {
	doc         *document
	start, end  int
	first, last int32 // the entries inside it; none if it is not indexed
}

// Member is an object's member or an array's element.
type Member struct {
	// Start and End are offsets in the parent's Raw. Start is at the key, if there is one.
	Start, End int
	Key        Value // absent in an array
	Value      Value
}

// Parse checks and indexes text. The Value is absent if Validate would refuse it.
func Parse(text []byte) Value {
	s := scanner{text: text}
	if s.at(s.space(0)) == '{' && len(text) <= math.MaxInt32 {
		const usualMemberSize = 40
		s.index = make([]entry, 0, min(len(text)/usualMemberSize+4, 1024))
	}
	start, end := s.document()
	if start < 0 {
		return Value{}
	}
	return Value{doc: &document{text: text, index: s.index}, start: start, end: end, last: int32(len(s.index))}
}

// Exists reports whether there is a value. A null exists.
func (v Value) Exists() bool { return v.doc != nil }

// Raw gives the value's JSON as it was written. The caller must not change it.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	return v.doc.text[v.start:v.end:v.end]
}

// Kind gives the value's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	switch v.doc.text[v.start] {
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// Text gives a string's contents, "" for null or absent, and any other value as
// it was written, so a number keeps its digits.
func (v Value) Text() string { return string(v.Bytes()) }

// Bytes is Text without the copy. The caller must not change the result.
func (v Value) Bytes() []byte {
	switch v.Kind() {
	case Absent, Null:
		return nil
	case String:
		return unquote(v.Raw())
	}
	return v.Raw()
}

// Get gives the value at a path below v.
func (v Value) Get(p Path) Value {
	for _, step := range p.steps {
		v = v.Child(step)
	}
	return v
}

// Child takes one step down. Of an object's repeated keys the last one counts,
// as it does for JavaScript, Python and Go, and so for most receivers.
func (v Value) Child(step Step) (child Value) {
	switch kind := v.Kind(); {
	case v.first < v.last:
		text, index := v.doc.text, v.doc.index
		for i := v.first; i < v.last; i = index[i].next {
			e := &index[i]
			if e.escaped && string(unquote(text[e.key:e.keyEnd])) == step.Key ||
				!e.escaped && string(text[e.key+1:e.keyEnd-1]) == step.Key {
				child = v.doc.value(i)
			}
		}
	case kind == Object && v.outlined():
		return v.outlinedField(step.Key)
	case kind == Array && step.Index >= 0 && v.outlined():
		return v.outlinedElement(step.Index)
	case kind == Object:
		for m := range v.Members() {
			if string(m.Key.Bytes()) == step.Key {
				child = m.Value
			}
		}
	case kind == Array && step.Index >= 0:
		for m := range v.Members() {
			if step.Index--; step.Index < 0 {
				return m.Value
			}
		}
	}
	return child
}

func (d *document) value(i int32) Value {
	e := &d.index[i]
	return Value{doc: d, start: int(e.start), end: int(e.end), first: i + 1, last: e.next}
}

// Members gives an object's members, repeated keys too, or an array's elements, in order.
func (v Value) Members() iter.Seq[Member] {
	return func(yield func(Member) bool) { v.members(yield) }
}

func (v Value) members(yield func(Member) bool) {
	kind := v.Kind()
	if kind != Object && kind != Array {
		return
	}
	if v.first < v.last {
		for i := v.first; i < v.last; i = v.doc.index[i].next {
			e := &v.doc.index[i]
			key := Value{doc: v.doc, start: int(e.key), end: int(e.keyEnd)}
			if !yield(Member{key.start - v.start, int(e.end) - v.start, key, v.doc.value(i)}) {
				return
			}
		}
		return
	}
	s := scanner{text: v.doc.text}
	for i := s.space(v.start + 1); i < v.end-1; {
		m := Member{Start: i - v.start}
		m.Key, i = v.keyAt(&s, i)
		m.Value = Value{doc: v.doc, start: i, end: s.value(i, 0, false)}
		if m.End = m.Value.end - v.start; !yield(m) {
			return
		}
		i = s.nextMember(m.Value.end)
	}
}

// keyAt gives the key of v's member at an offset, absent in an array, and where its value starts.
func (v Value) keyAt(s *scanner, i int) (key Value, valueStart int) {
	if s.text[v.start] == '[' {
		return Value{}, i
	}
	key = Value{doc: v.doc, start: i, end: s.string(i)}
	return key, s.space(s.space(key.end) + 1)
}

// nextMember goes from the end of a valid member to the start of the next, or to the closing bracket.
func (s *scanner) nextMember(end int) int {
	i := s.space(end)
	if s.text[i] == ',' {
		return s.space(i + 1)
	}
	return i
}
