package route_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline/route"
	"github.com/hooklab/hooklab/problem"
)

func compile(t *testing.T, text string) (*route.Matcher, error) {
	t.Helper()
	var spec route.Spec
	if err := json.Unmarshal([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return route.Compile(spec)
}

func mustCompile(t *testing.T, text string) *route.Matcher {
	t.Helper()
	m, err := compile(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func body(text string) *payload.Body { return payload.New([]byte(text), "application/json", "", 0) }

func TestConditions(t *testing.T) {
	b := body(`{"id":7615917337495251231,"n":1.50,"s":"refs\/heads\/m\u0061in","digit":"1","nil":null,"no":false,
		"o":{"a":1,"b":[2]},"list":["xy",2.0,{"k":null}],"twice":1,"twice":2}`)
	header := http.Header{"X-Version": {"2"}, "X-Two": {"a", "b"}, "X-Empty": {""}}
	for condition, want := range map[string]bool{
		`"path":"id","equals":7615917337495251231`:       true,
		`"path":"id","equals":7615917337495251232`:       false,
		`"path":"n","equals":15e-1`:                      true,
		`"path":"n","equals":"1.50"`:                     false,
		`"path":"digit","equals":1`:                      false,
		`"path":"s","equals":"refs/heads/main"`:          true,
		`"path":"nil","equals":null`:                     true,
		`"path":"nil","not_equals":null`:                 false,
		`"path":"nil","exists":true`:                     true,
		`"path":"nil","exists":false`:                    false,
		`"path":"no","equals":null`:                      false,
		`"path":"no","not_equals":true`:                  true,
		`"path":"o","equals":{"b":[2.0],"a":1}`:          true,
		`"path":"o","equals":{"a":1}`:                    false,
		`"path":"list","in":[["xy",2,{"k":null}],[]]`:    true,
		`"path":"list","equals":["xy",2]`:                false,
		`"path":"o.b","not_equals":[]`:                   true,
		`"path":"nil","in":["a",null]`:                   true,
		`"path":"n","in":[1,"1.5"]`:                      false,
		`"path":"s","contains":"/main"`:                  true,
		`"path":"digit","contains":1`:                    false,
		`"path":"id","contains":"761"`:                   false,
		`"path":"list","contains":2`:                     true,
		`"path":"list","contains":{"k":null}`:            true,
		`"path":"list","contains":"x"`:                   false,
		`"path":"o","contains":"a"`:                      false,
		`"path":"s","starts_with":"refs/"`:               true,
		`"path":"s","starts_with":"main"`:                false,
		`"path":"id","starts_with":"7"`:                  false,
		`"path":"s","ends_with":"main"`:                  true,
		`"path":"s","ends_with":"refs"`:                  false,
		`"path":"list.0","equals":"xy"`:                  true,
		`"path":"twice","equals":2`:                      true,
		`"path":"gone","equals":null`:                    false,
		`"path":"gone","in":[null]`:                      false,
		`"path":"gone","contains":""`:                    false,
		`"path":"gone","starts_with":""`:                 false,
		`"path":"gone","exists":true`:                    false,
		`"path":"gone","exists":false`:                   true,
		`"path":"gone","not_equals":null`:                true,
		`"header":"x-version","equals":"2"`:              true,
		`"header":"x-version","in":[1,2]`:                true,
		`"header":"x-version","not_equals":"2"`:          false,
		`"header":"X-Two","ends_with":"a, b"`:            true,
		`"header":"X-Empty","exists":true`:               true,
		`"header":"X-Gone","equals":""`:                  false,
		`"header":"X-Gone","not_equals":"anything else"`: true,
	} {
		m := mustCompile(t, `{"when":[{`+condition+`}]}`)
		if got, reasons := m.Match("t", header, b), m.Explain("t", header, b); got != want || (reasons == nil) != want {
			t.Errorf("%s: got %v, %q", condition, got, reasons)
		}
	}
}

func TestTypes(t *testing.T) {
	m := mustCompile(t, `{"types":["push","pull_request.*"]}`)
	for eventType, want := range map[string]bool{
		"push": true, "pull_request": true, "pull_request.opened": true, "pull_request.a.b": true,
		"push.x": false, "pull_request_review": false, "Push": false, "": false,
	} {
		if m.Match(eventType, nil, nil) != want || !route.MatchType("*", eventType) {
			t.Errorf("%q: want %v", eventType, want)
		}
	}
}

func TestExplainNamesPathsAndNoValues(t *testing.T) {
	m := mustCompile(t, `{"types":["a"],"when":[{"path":"x","equals":"v"},{"path":"x","equals":1},{"path":"y","exists":true},{"path":"x","exists":true}]}`)
	want := []string{
		`types: "b" is not one of a`, "when.0: x has another value",
		"when.1: x is a string, and equals is given another type", "when.2: y is absent",
	}
	if got := m.Explain("b", nil, body(`{"x":"hunter2"}`)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := m.Explain("a", nil, body(`<x/>`)); len(got) != 4 || !strings.Contains(got[0], "no JSON") {
		t.Errorf("got %q", got)
	}
}

func TestCompileListsEveryMistake(t *testing.T) {
	_, err := compile(t, `{"types":["ok","a*","",".*"],"order_by":"a.","when":[{"path":"a..b","equals":1},{"equals":1},{"path":"a"},
		{"path":"a","equals":1,"exists":true},{"path":"a","in":[]},{"path":"a","starts_with":1},{"header":"a b","equals":null}]}`)
	p, _ := errors.AsType[*problem.Error](err)
	var got []string
	for _, m := range p.Errors {
		got = append(got, m.Path)
	}
	want := "types.1 types.2 types.3 when.0.path when.1 when.2 when.3 when.4.in when.5.starts_with when.6.header when.6.equals order_by"
	if strings.Join(got, " ") != want {
		t.Errorf("got %v", err)
	}
}

func TestOrderKey(t *testing.T) {
	m := mustCompile(t, `{"order_by":"k"}`)
	key := func(value string) string { return m.OrderKey(body(`{"k":` + value + `}`)) }
	if key("1") != key("1.0") || key("1") == key(`"1"`) || key("7615917337495251231") == key("7615917337495251232") {
		t.Error("keys do not follow meaning")
	}
	if long := key(`"\u0000` + strings.Repeat("x", 999) + `"`); len(long) != 32 || key(`""`) == "" || m.OrderKey(body(`{}`)) != "" {
		t.Errorf("a long value's key is %q", long)
	}
}
