package transform_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline/transform"
	"github.com/hooklab/hooklab/problem"
)

func set(path, value string) transform.Op {
	return transform.Op{Set: &transform.Set{Path: path, Value: json.RawMessage(value)}}
}
func remove(path string) transform.Op { return transform.Op{Remove: path} }
func cp(from, to string) transform.Op {
	return transform.Op{Copy: &transform.Copy{From: from, To: to}}
}

func apply(t *testing.T, input string, budget transform.Budget, ops ...transform.Op) (string, error) {
	t.Helper()
	compiled, err := transform.Compile(ops, budget)
	if err != nil {
		t.Fatal(err)
	}
	out, err := compiled.Apply(payload.New([]byte(input), "", "", 1<<16))
	return string(out), err
}

func TestApplyKeepsUntouchedBytes(t *testing.T) {
	check := func(input, want string, ops ...transform.Op) {
		t.Helper()
		if got, err := apply(t, input, transform.Budget{}, ops...); got != want || err != nil {
			t.Errorf("%s gave %s, %v; want %s", input, got, err, want)
		}
	}
	check(` {"id":7615917337495251231, "a":1.10,"h":"\u003c&>"}`+"\n", ` {"id":7615917337495251231, "a":1.10,"h":"\u003c&>","m":{"<":[1,"&"]}}`+"\n", set("m.<", `[1, "&"]`))
	check(`{ "a" : 1 , "b" : 2 , "c" : 3 }`, `{ "b" : 2 , "c" : 3 }`, remove("a"))
	check(`{ "a" : 1 , "b" : 2 , "c" : 3 }`, `{ "a" : 1 , "c" : null }`, remove("b"), set("c", "null"))
	check(`{ "a" : 1 , "b" : 2 }`, `{ "c":1 }`, cp("a", "c"), remove("b"), remove("a"))
	check(`{"a":{ },"s":"x"}`, `{"a":{ },"s":"x"}`, remove("a.b.c"), remove("s.t"), remove("z"))
	check(`{"\u0061":1}`, `{"\u0061":2}`, set("a", "2"))
	check(`{"a":null}`, `{"a":{"0":1},"b.c":2}`, set("a.0", "1"), set(`b\.c`, "2"))
	check(`[0, 1, 2]`, `[2,3]`, remove("0"), remove("0"), set("1", "3"))
	check(`{"a":{"n":1.0}}`, `{"a":{"n":1.0,"x":1,"y":2},"b":{"n":1.0,"x":1}}`, set("a.x", "1"), cp("a", "b"), set("a.y", "2"))
	// Repeated keys: no hidden copy outlives an edit.
	check(`{"e":1,"k":0,"e":2}`, `{"k":0}`, remove("e"))
	check(`{"u":{"e":1},"u":{"n":2}}`, `{"u":{"n":2}}`, remove("u.e"))
	check(`{"e":1,"e":2}`, `{"e":1,"e":2,"c":2}`, cp("e", "c"))
}

func TestApplyFails(t *testing.T) {
	check := func(input, want string, budget transform.Budget, ops ...transform.Op) {
		t.Helper()
		if _, err := apply(t, input, budget, ops...); problem.Code(err) != "transform_failed" || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", input, err, want)
		}
	}
	var none transform.Budget
	check(`<a/>`, "no JSON", none, remove("a"))
	check(`{"a":1}`, "transform.1 cannot copy a", none, remove("a"), cp("a", "b"))
	check(`{"a":"x"}`, "the parent of b is a string", none, set("a.b", "1"))
	check(`{"a":[]}`, "the parent of b is an array", none, set("a.b", "1"))
	check(`{"a":[]}`, "gap", none, set("a.999999999999", "1"))
	check(`{"a":1}`, "input budget", transform.Budget{InputBytes: 6}, remove("a"))
	check(`{"a":1}`, "output budget", transform.Budget{OutputBytes: 7}, set("a", "10"))
	var doubling []transform.Op
	for i := range 100 {
		doubling = append(doubling, cp("a", fmt.Sprint("a.k", i)))
	}
	check(`{"a":{}}`, "too large", none, doubling...)
	if got, err := apply(t, `{"a":1,"b":2}`, transform.Budget{InputBytes: 13, OutputBytes: 7}, remove("b")); got != `{"a":1}` {
		t.Errorf("exactly at the budget: %v", err)
	}
}

func TestCompileListsEveryMistake(t *testing.T) {
	_, err := transform.Compile([]transform.Op{{}, set("a", ""), set("", "1"), remove("a."), cp("", "")}, transform.Budget{InputBytes: -1, Operations: 4})
	p, _ := errors.AsType[*problem.Error](err)
	var got []string
	for _, m := range p.Errors {
		got = append(got, m.Path)
	}
	want := "budget.input_bytes transform transform.0 transform.1.set transform.2.set.path transform.3.remove transform.4.copy.from transform.4.copy.to"
	if strings.Join(got, " ") != want {
		t.Errorf("got %v", err)
	}
}

// TestApplyAgreesWithEditingDecodedJSON runs random operations on random
// documents, with repeated keys and spaces, beside the obvious implementation.
// Some are run again with enough spaces for payload to outline their objects and arrays.
func TestApplyAgreesWithEditingDecodedJSON(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	var value func(depth int) string
	value = func(depth int) string {
		if depth == 0 || rng.IntN(6) == 0 {
			return pick("null", strconv.Itoa(rng.IntN(99)))
		}
		ends, parts := pick("{}", "{}", "[]"), make([]string, rng.IntN(5))
		for i := range parts {
			if parts[i] = pick("", " ") + value(depth-1) + pick("", "\n"); ends == "{}" {
				parts[i] = pick(`"a":`, ` "\u0061" :`, `"0":`, `"1":`) + parts[i]
			}
		}
		return ends[:1] + strings.Join(parts, ",") + ends[1:]
	}
	path := func() string { return pick("", "", "a.", "0.", "1.", "0.0.") + pick("a", "0", "0", "1", "2") }
	decode := func(text string) (v any) {
		if err := json.Unmarshal([]byte(text), &v); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return v
	}
	succeeded, gap := 0, strings.Repeat("\t", 2<<10)
	widen := strings.NewReplacer("[", "["+gap, "}", gap+"}")
	for round := range 10000 {
		input := value(3)
		want, ok := decode(input), true
		var ops []transform.Op
		for n := 1 + rng.IntN(6); n > 0 && ok; n-- {
			to := path()
			keys := strings.Split(to, ".")
			switch from, text := path(), value(1); rng.IntN(5) {
			case 0:
				ops = append(ops, cp(from, to))
				var copied any
				if copied, ok = modelGet(want, strings.Split(from, ".")); ok {
					encoded, _ := json.Marshal(copied)
					want, ok = modelSet(want, keys, decode(string(encoded)))
				}
			case 1, 2:
				ops = append(ops, set(to, text))
				want, ok = modelSet(want, keys, decode(text))
			default:
				ops, want = append(ops, remove(to)), modelRemove(want, keys)
			}
		}
		got, err := apply(t, input, transform.Budget{}, ops...)
		if (err == nil) != ok || ok && !reflect.DeepEqual(decode(got), want) {
			text, _ := json.Marshal(ops)
			t.Fatalf("%s on %s gave %s, %v; want %v", text, input, got, err, want)
		}
		if ok {
			succeeded++
		}
		if round%10 == 0 {
			wide, err := apply(t, widen.Replace(input), transform.Budget{InputBytes: 1 << 24, OutputBytes: 1 << 24}, ops...)
			if wide = strings.ReplaceAll(wide, gap, ""); wide != got {
				text, _ := json.Marshal(ops)
				t.Fatalf("%s on %s, widened, gave %s, %v; want %s", text, input, wide, err, got)
			}
		}
	}
	if succeeded < 2000 {
		t.Errorf("only %d transforms succeeded", succeeded)
	}
}

func modelGet(v any, keys []string) (_ any, ok bool) {
	for _, key := range keys {
		object, _ := v.(map[string]any)
		array, _ := v.([]any)
		if i, err := strconv.Atoi(key); err == nil && i < len(array) {
			v = array[i]
		} else if v, ok = object[key]; !ok {
			return nil, false
		}
	}
	return v, true
}

func modelSet(v any, keys []string, value any) (_ any, ok bool) {
	if len(keys) == 0 {
		return value, true
	}
	switch v := v.(type) {
	case nil:
		return modelSet(map[string]any{}, keys, value)
	case map[string]any:
		v[keys[0]], ok = modelSet(v[keys[0]], keys[1:], value)
		return v, ok
	case []any:
		if i, err := strconv.Atoi(keys[0]); err == nil && i <= len(v) {
			if i == len(v) {
				v = append(v, nil)
			}
			v[i], ok = modelSet(v[i], keys[1:], value)
		}
		return v, ok
	}
	return nil, false
}

func modelRemove(v any, keys []string) any {
	if _, ok := modelGet(v, keys); !ok {
		return v
	}
	parentKeys, last := keys[:len(keys)-1], keys[len(keys)-1]
	parent, _ := modelGet(v, parentKeys)
	if array, ok := parent.([]any); ok {
		i, _ := strconv.Atoi(last)
		v, _ = modelSet(v, parentKeys, slices.Delete(array, i, i+1))
	} else {
		delete(parent.(map[string]any), last)
	}
	return v
}
