package payload_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hooklab/hooklab/payload"
)

// lookUp follows a path through decoded JSON.
func lookUp(v any, path payload.Path) (_ any, ok bool) {
	for _, step := range path.Steps() {
		object, _ := v.(map[string]any)
		if array, _ := v.([]any); step.Index >= 0 && step.Index < len(array) {
			v = array[step.Index]
		} else if v, ok = object[step.Key]; !ok {
			return nil, false
		}
	}
	return v, true
}

// Paths come in any order and from several goroutines, so an array's outline is extended while it is read.
func TestPathsInLargeValuesAgreeWithDecodedJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	space := func() string { return pick("", "", " ", "\r\n\t") }
	var value func(depth int) string
	value = func(depth int) string {
		if depth == 0 || random.IntN(6) == 0 {
			return pick("null", strconv.Itoa(random.IntN(999)), `"a"`, `"], "`, `"\\"`)
		}
		ends, parts := pick("{}", "[]"), make([]string, random.IntN(6))
		for i := range parts {
			if parts[i] = space() + value(depth-1) + space(); ends == "{}" {
				parts[i] = space() + pick(`"a"`, `"\u0061"`, `"ab"`, `"0"`, `"\u0031"`, `""`, `"a\""`, `"\\u0061"`) + space() + ":" + parts[i]
			}
		}
		return ends[:1] + strings.Join(parts, ",") + pick("", strings.Repeat(" ", 2<<10)) + ends[1:]
	}
	step := func() string { return pick("a", "a", "ab", `a"`, `a":`, `\\u0061`, "0", "1", "2", "4", "01") }
	for range 200 {
		text := []byte("[" + value(3) + "]") // the array keeps it out of the index
		root, decoded := payload.Parse(text), decode(text)
		var reading sync.WaitGroup
		for range 2 {
			paths := make([]payload.Path, 30)
			for i := range paths {
				paths[i] = payload.MustPath("0." + step() + pick("", "."+step(), "."+step()+"."+step()))
			}
			reading.Go(func() {
				for _, path := range paths {
					got := root.Get(path).Raw()
					want, ok := lookUp(decoded, path)
					if (got != nil) != ok || ok && (payload.Validate(got) != nil || !reflect.DeepEqual(decode(got), want)) {
						t.Errorf("%s in %s: got %s, want %v", path, strings.Join(strings.Fields(string(text)), " "), got, want)
					}
				}
			})
		}
		if reading.Wait(); t.Failed() {
			return
		}
	}
}

func TestPathsInADocumentTooWideForTheIndex(t *testing.T) {
	text := []byte(`{"twice":1,"in":{"a":[2]},`)
	for i := range 1 << 16 {
		text = fmt.Appendf(text, `"k%d":%[1]d,`, i)
	}
	root := payload.Parse(append(text, `"tw\u0069ce" : 3 }`...))
	for path, want := range map[string]string{"twice": "3", "in.a.0": "2", "k0": "0", "k65535": "65535", "k": "", "k65536": ""} {
		if got := root.Get(payload.MustPath(path)).Raw(); string(got) != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
