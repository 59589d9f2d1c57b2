package route_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/pipeline/route"
)

func TestIndexLosesNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	some := func(one func() string) (list []string) {
		for range random.IntN(3) {
			list = append(list, one())
		}
		return list
	}
	value := func() string {
		return pick(`1`, `1.0`, `"1"`, `"a"`, `"\u0061"`, `null`, `true`, `[]`, `[1]`, `[1,2]`, `{"k":1}`, `{"k":1e0}`)
	}
	text := func() string { return pick("1", "a", "", "a, 1") }
	pattern := func() string { return pick(`"a"`, `"a.b"`, `"a.*"`, `"a.b.*"`, `"ab"`, `"a..*"`, `"*"`) }
	condition := func() string {
		return pick(
			fmt.Sprintf(`{"path":%q,%q:%s}`, pick("x", "y.0"), pick("equals", "equals", "not_equals", "contains"), value()),
			fmt.Sprintf(`{"path":%q,"in":[%s,%s]}`, pick("x", "y.0"), value(), value()),
			fmt.Sprintf(`{"header":"x",%q:%q}`, pick("equals", "not_equals", "starts_with"), text()))
	}
	matchers := []*route.Matcher{nil}
	for range 300 {
		matchers = append(matchers, mustCompile(t,
			fmt.Sprintf(`{"types":[%s],"when":[%s]}`, strings.Join(some(pattern), ","), strings.Join(some(condition), ","))))
	}
	index := route.NewIndex(matchers)
	for range 300 {
		eventType, header := pick("", "a", "a.", "a.*", "a.b", "a.b.c", "ab", "b"), http.Header{"X": some(text)}
		b := body(pick(fmt.Sprintf(`{"x":%s,"y":[%s]}`, value(), value()), fmt.Sprintf(`{"x":%s}`, value()), "not JSON"))
		fails := func(i int) bool { return !matchers[i].Match(eventType, header, b) }
		var want []int
		for i := range matchers {
			if !fails(i) {
				want = append(want, i)
			}
		}
		if got := slices.DeleteFunc(index.Candidates(eventType, header, b), fails); !slices.Equal(got, want) {
			t.Fatalf("%q %v %s: got %v, want %v", eventType, header, b.Raw, got, want)
		}
	}
}

func TestIndexGoesByWhatSetsARouteApart(t *testing.T) {
	var matchers []*route.Matcher
	for i := range 50 {
		matchers = append(matchers,
			mustCompile(t, fmt.Sprintf(`{"types":["paid"],"when":[{"path":"live","equals":true},{"path":"account","equals":%d}]}`, i)),
			mustCompile(t, fmt.Sprintf(`{"types":["t%d.*"],"when":[{"path":"live","equals":true}]}`, i)))
	}
	if got := route.NewIndex(matchers).Candidates("t3.x", nil, body(`{"live":true,"account":20}`)); !slices.Equal(got, []int{7, 40}) {
		t.Errorf("got %v", got)
	}
}
