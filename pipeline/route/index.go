package route

import (
	"net/http"
	"slices"
	"strings"

	"github.com/hooklab/hooklab/payload"
)

// Index finds the few of many Matchers that may take an event. It is safe for concurrent use.
type Index struct {
	always []int // those that ask for no particular value
	byFact map[fact][]int
	// probes has a condition for each header and path in byFact, with the likeness of all its operands.
	probes map[subject]*condition
}

// subject is a header, a path or, if it is zero, the event's type.
type subject struct{ header, path string }

// fact is a subject's value, in the form of a condition's operands, or a pattern that the type fits.
type fact struct {
	subject
	value string
}

// need is something that a Matcher asks of every event: one of these facts.
type need struct {
	facts     []fact
	condition *condition // nil for the types
}

func (m *Matcher) needs() (needs []need) {
	if m == nil {
		return nil
	}
	if len(m.types) > 0 && !slices.Contains(m.types, "*") {
		var n need
		for _, pattern := range m.types {
			n.facts = append(n.facts, fact{value: pattern})
		}
		needs = append(needs, n)
	}
	for i := range m.conditions {
		if c := &m.conditions[i]; c.op == equals || c.op == in {
			n := need{condition: c}
			for value := range c.values {
				n.facts = append(n.facts, fact{subject{c.header, c.path.String()}, value})
			}
			needs = append(needs, n)
		}
	}
	return needs
}

// NewIndex files each Matcher under its types or one of its equals and in conditions: whichever the fewest others share.
func NewIndex(matchers []*Matcher) *Index {
	needs, askers := make([][]need, len(matchers)), map[fact]int{}
	for i, m := range matchers {
		needs[i] = m.needs()
		for _, n := range needs[i] {
			for _, f := range n.facts {
				askers[f]++
			}
		}
	}
	crowd := func(n need) (most int) {
		for _, f := range n.facts {
			most = max(most, askers[f])
		}
		return most
	}
	x := &Index{byFact: map[fact][]int{}, probes: map[subject]*condition{}}
	for i := range matchers {
		if len(needs[i]) == 0 {
			x.always = append(x.always, i)
		} else {
			x.file(i, slices.MinFunc(needs[i], func(a, b need) int { return crowd(a) - crowd(b) }))
		}
	}
	return x
}

func (x *Index) file(position int, n need) {
	for _, f := range n.facts {
		x.byFact[f] = append(x.byFact[f], position)
	}
	if n.condition == nil {
		return
	}
	s := n.facts[0].subject
	if x.probes[s] == nil {
		x.probes[s] = &condition{path: n.condition.path}
	}
	x.probes[s].add(n.condition.likeness)
}

// Candidates gives, in order, the positions of all the Matchers that take the event, and of some that do not.
func (x *Index) Candidates(eventType string, header http.Header, body *payload.Body) []int {
	found := slices.Concat(x.always, x.byFact[fact{value: eventType}])
	for end := range len(eventType) + 1 {
		if end == len(eventType) || eventType[end] == '.' {
			found = append(found, x.byFact[fact{value: eventType[:end] + ".*"}]...)
		}
	}
	for s, probe := range x.probes {
		if s.header != "" {
			found = append(found, x.byFact[fact{s, headerText(header[s.header])}]...)
		} else if v := body.Get(probe.path); probe.admits(v) {
			found = append(found, x.byFact[fact{s, string(v.AppendCanonical(nil))}]...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func headerText(lines []string) string { return strings.Join(lines, ", ") }
