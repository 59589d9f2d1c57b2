package transform

import "github.com/hooklab/hooklab/payload"

// writer writes edited JSON and stops at a limit.
type writer struct {
	out   []byte
	limit int64
	full  bool
}

func (w *writer) write(b []byte) {
	if w.full = w.full || int64(len(w.out))+int64(len(b)) > w.limit; !w.full {
		w.out = append(w.out, b...)
	}
}

// node copies the source in runs, and breaks a run only at an edited member.
func (w *writer) node(n *node) {
	raw := n.source.Raw()
	if len(n.edits) == 0 || w.full {
		w.write(raw)
		return
	}
	copied, end := 0, 1 // how far raw is dealt with; where the last member ends
	position, empty := 0, true
	inArray, bySlot := n.source.Kind() == payload.Array, map[payload.Step]*edit{}
	for _, e := range n.edits {
		bySlot[slotOf(inArray, e.slot.Key, e.slot.Index)] = e
	}
	for m := range n.source.Members() {
		e := bySlot[slotOf(inArray, string(m.Key.Bytes()), position)]
		// An edit under a repeated key drops the copies that the last one hides,
		// or a receiver that reads the first would see what was removed.
		dropped := e != nil && (!e.source.Exists() || m.Value != e.original)
		switch {
		case position == 0:
			w.write(raw[:m.Start])
			copied = m.Start
		case empty: // all before were dropped, so the comma goes too
			copied = m.Start
		case dropped:
			w.write(raw[copied:end])
		}
		if dropped {
			copied = m.End
		} else if empty = false; e != nil {
			w.write(raw[copied : m.End-len(m.Value.Raw())])
			w.node(&e.node)
			copied = m.End
		}
		if position, end = position+1, m.End; inArray && !empty && position > n.edits[len(n.edits)-1].slot.Index {
			break // the rest stays as it is
		}
	}
	w.write(raw[copied:end])
	w.added(n, empty)
	w.write(raw[end:])
}

func (w *writer) added(n *node, empty bool) {
	for _, e := range n.edits {
		if e.original.Exists() || !e.source.Exists() {
			continue
		}
		if !empty {
			w.write([]byte(","))
		}
		if empty = false; n.source.Kind() == payload.Object {
			w.write(payload.AppendString(nil, e.slot.Key))
			w.write([]byte(":"))
		}
		w.node(&e.node)
	}
}

// slotOf keeps what tells members apart: the position in an array, the key in an object.
func slotOf(inArray bool, key string, position int) payload.Step {
	if inArray {
		return payload.Step{Index: position}
	}
	return payload.Step{Key: key}
}
