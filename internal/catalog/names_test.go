package catalog

import (
	"math/rand/v2"
	"testing"
)

func editDistance(a, b string) int {
	if a == "" || b == "" {
		return len(a) + len(b)
	}
	if a[0] == b[0] {
		return editDistance(a[1:], b[1:])
	}
	return 1 + min(editDistance(a[1:], b[1:]), editDistance(a[1:], b), editDistance(a, b[1:]))
}

func TestSuggestNamesTheFirstOfTheNearest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() (w string) {
		for range 1 + random.IntN(6) {
			w += string("abc"[random.IntN(3)])
		}
		return w
	}
	for range 1000 {
		typed, known := word(), []string{word(), word(), word()}
		want, nearest := "", min(2, len(typed)/2)+1
		for _, name := range known {
			if d := editDistance(typed, name); d < nearest {
				want, nearest = "; did you mean "+name+"?", d
			}
		}
		if got := suggest(typed, known); got != want {
			t.Fatalf("%s among %v: got %q, want %q", typed, known, got, want)
		}
	}
}
