package contract

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"
)

// types is a set of JSON types, with numbers split in two.
type types uint8

const (
	nulls types = 1 << iota
	booleans
	integers
	fractions
	texts
	arrays
	objects
	numbers = integers | fractions
)

var typeNames = [...]string{"null", "boolean", "integer", "number", "string", "array", "object"}

func (t types) String() string {
	var names []string
	for i, name := range typeNames {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func (k keywords) types() (t types) {
	for i, name := range typeNames {
		if k["type"] == nil || k["type"] == name || slices.Contains(k.list("type"), any(name)) {
			t |= 1 << i
		}
	}
	if t&fractions != 0 {
		t |= integers
	}
	return t
}

func typeOf(v any) types {
	switch v.(type) {
	case nil:
		return nulls
	case bool:
		return booleans
	case string:
		return texts
	case []any:
		return arrays
	case json.Number:
		if measure(v).IsInt() {
			return integers
		}
		return fractions
	}
	return objects
}

// measure gives what a bound limits: a number itself, or a length.
func measure(v any) *big.Rat {
	n := new(big.Rat)
	switch v := v.(type) {
	case json.Number:
		n.SetString(string(v))
	case string:
		n.SetInt64(int64(utf8.RuneCountInString(v)))
	case []any:
		n.SetInt64(int64(len(v)))
	case map[string]any:
		n.SetInt64(int64(len(v)))
	}
	return n
}

// bound is a keyword that limits a measure from one side.
type bound struct {
	keyword   string
	of        types
	sign      int64 // -1 turns an upper bound into a lower one
	exclusive bool
}

var allBounds = []bound{
	{"minimum", numbers, 1, false}, {"exclusiveMinimum", numbers, 1, true},
	{"maximum", numbers, -1, false}, {"exclusiveMaximum", numbers, -1, true},
	{"minLength", texts, 1, false}, {"maxLength", texts, -1, false},
	{"minItems", arrays, 1, false}, {"maxItems", arrays, -1, false},
	{"minProperties", objects, 1, false}, {"maxProperties", objects, -1, false},
}

// floor is a lower limit.
type floor struct {
	at        *big.Rat
	exclusive bool
}

func (b bound) floor(v any, exclusive bool) floor {
	at := measure(v)
	return floor{at.Mul(at, big.NewRat(b.sign, 1)), exclusive}
}

// whole gives the least integer above the floor.
func (f floor) whole() floor {
	n := new(big.Int).Div(f.at.Num(), f.at.Denom())
	if f.exclusive || !f.at.IsInt() {
		n.Add(n, big.NewInt(1))
	}
	return floor{at: new(big.Rat).SetInt(n)}
}

func (f floor) implies(g floor) bool {
	c := f.at.Cmp(g.at)
	return c > 0 || c == 0 && (f.exclusive || !g.exclusive)
}

func (d *differ) bounds(had admitted, old, next keywords, at []string) {
	for _, b := range allBounds {
		if limit := next[b.keyword]; limit != nil && had.types&b.of != 0 && !b.implied(b.floor(limit, b.exclusive), had, old) {
			d.add(at, "%s is narrowed to %v", b.keyword, limit)
		}
	}
}

// implied reports whether all that the old schema accepts is above a floor.
func (b bound) implied(want floor, had admitted, old keywords) bool {
	if b.of != numbers && b.sign > 0 && want.at.Sign() <= 0 {
		return true
	}
	for _, earlier := range allBounds {
		if limit := old[earlier.keyword]; limit != nil && earlier.of == b.of && earlier.sign == b.sign {
			f := b.floor(limit, earlier.exclusive)
			if had.types&fractions == 0 {
				f = f.whole()
			}
			if f.implies(want) {
				return true
			}
		}
	}
	return had.listed && !slices.ContainsFunc(had.values, func(v any) bool {
		return typeOf(v)&b.of != 0 && !b.floor(v, false).implies(want)
	})
}
