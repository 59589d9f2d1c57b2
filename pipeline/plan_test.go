package pipeline_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/pipeline/route"
	"github.com/hooklab/hooklab/pipeline/transform"
	"github.com/hooklab/hooklab/problem"
)

// routes compiles routes from their JSON, and names them by position.
func routes(t testing.TB, texts ...string) (compiled []*pipeline.Route) {
	t.Helper()
	for i, text := range texts {
		var spec struct {
			route.Spec
			To        string
			Transform []transform.Op
		}
		r := &pipeline.Route{Name: fmt.Sprint("r", i)}
		err := json.Unmarshal([]byte(text), &spec)
		if err == nil {
			r.Match, err = route.Compile(spec.Spec)
		}
		if err == nil {
			r.Transform, err = transform.Compile(spec.Transform, transform.Budget{})
		}
		if err != nil {
			t.Fatal(err)
		}
		r.To, compiled = spec.To, append(compiled, r)
	}
	return compiled
}

func event(raw []byte, contentType, encoding string) *pipeline.Event {
	return &pipeline.Event{Type: "pull_request.opened", Body: payload.New(raw, contentType, encoding, 1<<20)}
}

func gzipped(text string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.Bytes()
}

func TestAnEndpointGetsEachBodyOnce(t *testing.T) {
	deliveries, err := pipeline.Plan(event([]byte(`{"a":1,"b":2}`), "application/json", ""), routes(t,
		`{"to":"x"}`,
		`{"to":"x","order_by":"a"}`,
		`{"to":"x","transform":[{"remove":"absent"}]}`,
		`{"to":"x","transform":[{"remove":"a"}]}`,
		`{"to":"x","transform":[{"remove":"a"},{"remove":"absent"}]}`,
		`{"to":"y","transform":[{"remove":"absent"},{"remove":"a"}]}`,
		`{"to":"y","transform":[{"copy":{"from":"a","to":"c"}}]}`,
		`{"to":"y","transform":[{"copy":{"from":"b","to":"c"}}]}`,
		`{"to":"z","types":["push"],"transform":[{"copy":{"from":"absent","to":"c"}}]}`,
	))
	var got []string
	for _, d := range deliveries {
		got = append(got, fmt.Sprintf("%s %s %v", d.Route.Name, d.Body, d.OrderKey != ""))
	}
	want := []string{`r0  true`, `r3 {"b":2} false`, `r5 {"b":2} false`, `r6 {"a":1,"b":2,"c":1} false`, `r7 {"a":1,"b":2,"c":2} false`}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v", got, err)
	}
	if &deliveries[1].Body[0] != &deliveries[2].Body[0] {
		t.Error("equal bodies are two slices")
	}
}

func TestRoutesSeeInsideGzipAndForms(t *testing.T) {
	const text = `{"id":7615917337495251231}`
	rs := routes(t,
		`{"to":"x","when":[{"path":"id","equals":7615917337495251231}]}`,
		`{"to":"y","when":[{"path":"id","equals":7615917337495251232}]}`,
		`{"to":"z","transform":[{"set":{"path":"v","value":null}}]}`)
	for _, e := range []*pipeline.Event{
		event(gzipped(text), "application/json", "gzip"),
		event([]byte("payload="+url.QueryEscape(text)), "application/x-www-form-urlencoded", ""),
	} {
		got, err := pipeline.Plan(e, rs)
		if err != nil || len(got) != 2 || got[0].Body != nil || string(got[1].Body) != `{"id":7615917337495251231,"v":null}` {
			t.Errorf("%s: got %v, %v", e.Body.ContentType, got, err)
		}
	}
	if _, err := pipeline.Plan(event(gzipped(strings.Repeat(" ", 2<<20)), "", "gzip"), nil); problem.Code(err) != "body_too_large" {
		t.Errorf("past the limit: %v", err)
	}
}

func TestOneFailedTransformRefusesTheEvent(t *testing.T) {
	e := event([]byte("<xml/>"), "text/xml", "")
	rs := routes(t, `{"to":"x"}`, `{"to":"y","transform":[{"remove":"a"}]}`, `{"to":"z","when":[{"path":"a","exists":true}]}`)
	if got, err := pipeline.Plan(e, rs); got != nil || problem.Code(err) != "transform_failed" || !strings.Contains(err.Error(), "route r1") {
		t.Errorf("got %v, %v", got, err)
	}
	v := pipeline.Explain(e, rs)
	if !v[0].Matched || v[0].Err != nil || !v[1].Matched || v[1].Err == nil || v[2].Matched || len(v[2].Reasons) != 1 {
		t.Errorf("got %+v", v)
	}
}

func TestCheckType(t *testing.T) {
	for eventType, ok := range map[string]bool{
		"order.created": true, "Push Hook": true, "注文": true, "": true, strings.Repeat("a", 255): true,
		"a\x00": false, "a\r\nb": false, "\x7f": false, "\u0085": false, "\xff": false, strings.Repeat("a", 256): false,
	} {
		if err := pipeline.CheckType(eventType); (err == nil) != ok {
			t.Errorf("%q: %v", eventType, err)
		}
	}
}
