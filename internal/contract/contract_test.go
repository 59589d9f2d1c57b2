package contract_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/hooklab/hooklab/internal/contract"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

func schema(text string) contract.Spec { return contract.Spec{Schema: []byte(text)} }

func compile(t testing.TB, spec contract.Spec) *contract.Contract {
	t.Helper()
	c, err := contract.Compile(spec)
	if err != nil {
		t.Fatalf("%.200s: %v", spec.Schema, err)
	}
	return c
}

func check(c *contract.Contract, body string) error {
	return c.Check(http.Header{"X-Given": {"1"}}, payload.New([]byte(body), "application/json", "", 0))
}

func listed(err error) string {
	var lines []string
	if p, ok := errors.AsType[*problem.Error](err); ok {
		for _, m := range p.Errors {
			lines = append(lines, m.Path+": "+m.Detail)
		}
	}
	return strings.Join(lines, "\n")
}

func TestCheckListsEveryProblemAndNoValue(t *testing.T) {
	c := compile(t, contract.Spec{Headers: []string{"x-given", "X-Trace"}, MaxBytes: 50, Schema: []byte(`{
		"required":["id","total"],"additionalProperties":false,"properties":{
		"id":{"maximum":7615917337495251231},"total":{"multipleOf":0.01},"state":{"enum":["paid"]},"no":false,
		"user":{"anyOf":[{"type":"null"},{"required":["name"]}]},
		"items":{"items":{"properties":{"sku":{"type":"string","pattern":"^A"}}}}}}`)})
	err := check(c, `{"id":7615917337495251232,"state":"hunter2","no":1,"user":{},"items":[{"sku":"hunter2"},{"sku":4242}],"a.\u0000":1}`)
	const want = `(body): is larger than the contract's 50 bytes
a\.�: is not allowed
header X-Trace: is required
id: must be at most 7615917337495251231
items.0.sku: must match ^A
items.1.sku: must be of type string, not number
no: is not allowed
state: must be one of ["paid"]
total: is required
user: does not satisfy anyOf
user.name: is required`
	if problem.Code(err) != "contract_violation" || listed(err) != want {
		t.Errorf("got\n%s", listed(err))
	}
}

func TestCheckIsSafeForConcurrentUse(t *testing.T) {
	c := compile(t, schema(`{"properties":{"n":{"multipleOf":0.01}}}`))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 50 {
				if check(c, `{"n":19.99,"unread":1e999999999}`) != nil || check(c, `{"n":19.999}`) == nil || check(c, `<n/>`) == nil {
					t.Error("a wrong verdict")
				}
			}
		})
	}
	wg.Wait()
}

func TestEarlierEventsDoNotChangeAVerdict(t *testing.T) {
	c := compile(t, schema(`{"$schema":"http://json-schema.org/draft-07/schema#","format":"regex"}`))
	for i := range 200 {
		if err := check(c, fmt.Sprintf(`"a{999}%d"`, i)); err != nil || check(c, `"("`) == nil {
			t.Fatalf("event %d: %v", i, err)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"$ref":"file:///no/such/file.json"}`:                  "no file or address is ever read",
		`{"$ref":"other.json"}`:                                 "refers to other.json",
		`{"$schema":"http://127.0.0.1:1/s"}`:                    "no file or address is ever read",
		`{"$ref":"#/$defs/gone"}`:                               "#/$defs/gone",
		`{"pattern":"(` + strings.Repeat("a", 999) + `){999}"}`: "schema.pattern: is too large",
		`{"$ref":"#"}`:                                          "refers to itself",
		`{"properties":{"a":{"type":"text"}}}`:                  "schema.properties.a.type",
		`{"pattern":"(?=a)"}`:                                   "schema.pattern",
		`{"maximum":1e999999999}`:                               "schema.maximum: is a number with more",
		`{"$schema":"http://json-schema.org/draft-04/schema#"}`: "draft 4",
		`{"type":`: "not JSON",
		`null`:     "must be of type",
		strings.Repeat(`{"not":`, 99) + "{}" + strings.Repeat("}", 99): "levels",
		`{"anyOf":[{}` + strings.Repeat(",{}", 5000) + `]}`:            "parts",
	} {
		if _, err := contract.Compile(schema(text)); problem.Code(err) != "invalid_contract" || !strings.Contains(listed(err), want) {
			t.Errorf("%.60s: %v", text, err)
		}
	}
	if _, err := contract.Compile(contract.Spec{Headers: []string{"a b"}, MaxBytes: -1}); strings.Count(listed(err), "\n") != 1 {
		t.Errorf("got %v", err)
	}
}

func TestWorkIsBounded(t *testing.T) {
	var doubling strings.Builder
	for i := range 15 {
		fmt.Fprintf(&doubling, `"d%d":{"allOf":[%[2]s,%[2]s,%[2]s,%[2]s]},`, i, fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1))
	}
	deep := strings.Repeat("[", 100) + strings.Repeat("]", 100)
	const twice = `"allOf":[{"items":{"$dynamicRef":"#n"}},{"items":{"$dynamicRef":"#n"}}]`
	for _, c := range [][3]string{
		{`{"$ref":"#/$defs/d0","$defs":{` + doubling.String() + `"d15":true}}`, "1", "too much work"},
		{`{"$ref":"in","$defs":{"a b":{"$dynamicAnchor":"n",` + twice + `},"in":{"$id":"in","$dynamicRef":"#n","$defs":{"n":{"$dynamicAnchor":"n"}}}}}`, deep, "too much work"},
		{`{"pattern":"(a?){900}b"}`, `"` + strings.Repeat("a", 1<<20) + `"`, "too much work"},
		{`{"items":{"type":"integer"}}`, "[1,1e999999999]", "1: is a number with more"},
		{`{"uniqueItems":true}`, "[[1" + strings.Repeat("0", 1<<20) + "],1]", "0.0: is a number with more"},
		{`{"items":false}`, "[0" + strings.Repeat(",0", 999) + "]", "100 of 1000 problems"},
		{`{"items":false}`, "[0" + strings.Repeat(",0", 250_000) + "]", "too large to say where"},
		{`{}`, "[0" + strings.Repeat(",0", 2_000_000) + "]", "too many to check"},
	} {
		if err := check(compile(t, schema(c[0])), c[1]); problem.Code(err) != "contract_violation" || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.60s: %.200v", c[0], err)
		}
	}
}

func FuzzContract(f *testing.F) {
	f.Add(`{"properties":{"a":{"items":{"minimum":1},"enum":[[1]]}},"required":["a"]}`, `{"$ref":"#/$defs/a","$defs":{"a":{"type":["object"]}}}`, `{"a":[1]}`)
	f.Fuzz(func(t *testing.T, oldText, nextText, body string) {
		old, oldErr := contract.Compile(schema(oldText))
		next, nextErr := contract.Compile(schema(nextText))
		if oldErr != nil || nextErr != nil {
			return
		}
		if breaks, err := contract.Diff(schema(oldText), schema(nextText)), check(next, body); check(old, body) == nil && breaks == nil && err != nil && !strings.Contains(err.Error(), "digits") {
			t.Errorf("called compatible, but %v", err)
		}
	})
}
