package transform

import (
	"fmt"
	"slices"

	"github.com/hooklab/hooklab/payload"
)

var emptyObject = payload.Parse([]byte("{}"))

// node is a value and the edits to its members.
type node struct {
	source payload.Value
	edits  []*edit // an array's are in order of position
}

// edit stands in for one member. If the node's source is absent, the member is removed.
type edit struct {
	slot     payload.Step  // in an array, the position before any removal
	original payload.Value // absent if the member is added
	node
}

// locate gives the edit for a step, or nil and the slot that it would have.
func (n *node) locate(step payload.Step) (*edit, payload.Step) {
	isArray := n.source.Kind() == payload.Array
	for _, e := range n.edits {
		switch {
		case isArray && !e.source.Exists():
			if e.slot.Index <= step.Index {
				step.Index++
			}
		case isArray && e.slot.Index == step.Index, !isArray && e.slot.Key == step.Key:
			return e, step
		}
	}
	return nil, step
}

func (n *node) add(slot payload.Step, original payload.Value) *edit {
	e := &edit{slot: slot, original: original, node: node{source: original}}
	n.edits = append(n.edits, e)
	if n.source.Kind() == payload.Array {
		slices.SortFunc(n.edits, func(a, b *edit) int { return a.slot.Index - b.slot.Index })
	}
	return e
}

func (n node) find(steps []payload.Step) node {
	for _, step := range steps {
		if e, slot := n.locate(step); e != nil {
			n = e.node
		} else {
			n = node{source: n.source.Child(slot)}
		}
	}
	return n
}

func (n *node) remove(steps []payload.Step) {
	for _, step := range steps {
		e, slot := n.locate(step)
		if e == nil {
			original := n.source.Child(slot)
			if !original.Exists() {
				return
			}
			e = n.add(slot, original)
		}
		n = &e.node
	}
	*n = node{}
}

// set says what stood in its way, if anything did.
func (n *node) set(steps []payload.Step, value payload.Value) (obstacle string) {
	for _, step := range steps {
		switch kind := n.source.Kind(); {
		case kind == payload.Absent, kind == payload.Null:
			n.source = emptyObject
		case kind != payload.Object && (kind != payload.Array || step.Index < 0):
			return fmt.Sprintf("the parent of %s is %s", step.Key, kind)
		}
		e, slot := n.locate(step)
		if e == nil {
			original := n.source.Child(slot)
			if n.source.Kind() == payload.Array && !original.Exists() && step.Index > 0 &&
				!n.find([]payload.Step{{Index: step.Index - 1}}).source.Exists() {
				return fmt.Sprintf("position %d would leave a gap in the array", step.Index)
			}
			e = n.add(slot, original)
		}
		n = &e.node
	}
	*n = node{source: value}
	return ""
}
