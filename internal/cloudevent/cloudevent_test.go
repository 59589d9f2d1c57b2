package cloudevent_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/cloudevent"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

const (
	structured = "Application/CloudEvents+JSON; charset=utf-8"
	required   = `"specversion":"1.0","id":"€1","source":"/s","type":"a.b"`
)

func parse(contentType, body string, headers ...string) (*cloudevent.Event, error) {
	header := http.Header{}
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		header.Set(name, value)
	}
	return cloudevent.Parse(header, payload.New([]byte(body), contentType, "", 0))
}

func TestBothModesGiveOneKey(t *testing.T) {
	binary, err := parse("application/json", `{"n":1}`, "ce-specversion: 1.0", "ce-id: %E2%82%AC1", "ce-source: /s", "ce-type: a.b", "ce-x: 5%", "Cookie: c")
	if err != nil || binary.Type != "a.b" || len(binary.Header) != 5 || string(binary.Data.Raw) != `{"n":1}` {
		t.Fatalf("got %+v, %v", binary, err)
	}
	for members, want := range map[string]string{
		`,"data":{"n": 1.0}`: `{"n": 1.0}`, `,"data":"x"`: `"x"`, `,"data":"<x/>","datacontenttype":"text/xml"`: "<x/>", `,"data_base64":"e30="`: "{}", `,"time":null`: "",
	} {
		if e, err := parse(structured, "{"+required+members+"}"); err != nil || e.Key != binary.Key || e.Header != nil || string(e.Data.Raw) != want {
			t.Errorf("%s: got %+v, %v", members, e, err)
		}
	}
	if other, _ := parse(structured, "{"+required+`,"source":"/s€","id":"1"}`); other.Key == binary.Key {
		t.Error("another source and id have the same key")
	}
}

func TestOtherRequestsAreLeftAlone(t *testing.T) {
	if e, err := parse("application/json", "{"+required+"}"); e != nil || err != nil {
		t.Errorf("got %v, %v", e, err)
	}
}

func TestRefusals(t *testing.T) {
	check := func(want, contentType, body string, headers ...string) {
		t.Helper()
		if _, err := parse(contentType, body, headers...); problem.Code(err) == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check("ce-specversion: is required; ce-type: is required", "", "", "ce-id: 1", "ce-source: s")
	check("id: must be a string, not a number; source: is required; type: is required; specversion: must be 1.0", structured, `{"specversion":"0.3","id":1}`)
	check("must be a JSON object", structured, "[]")
	check("time: must be", structured, "{"+required+`,"time":"today"}`)
	check("data_base64", structured, "{"+required+`,"data_base64":"e30=","data":1}`)
	check("invalid_event_type", structured, "{"+required+`,"type":"a\u0000"}`)
	check("cloudevent_unsupported", "application/cloudevents-batch+json", "[]")
}

func FuzzParse(f *testing.F) {
	f.Add("{" + required + `,"data_base64":"e30="}`)
	f.Fuzz(func(t *testing.T, body string) {
		if e, err := parse(structured, body); err == nil && (e.Type == "" || e.Key == "" || e.Data == nil) || err != nil && problem.Code(err) == "" {
			t.Errorf("got %+v, %v", e, err)
		}
	})
}
