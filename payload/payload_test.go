package payload_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

const formType = "application/x-www-form-urlencoded"

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestJSON(t *testing.T) {
	long := `"` + strings.Repeat("a", 1<<16) + `"`
	multipart := "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"x\"\r\n\r\nfile\r\n--b--\r\n"
	for name, c := range map[string]struct{ raw, contentType, encoding, want string }{
		"JSON as it came":    {" {\"a\": 1.10}\r\n", "", "", " {\"a\": 1.10}\r\n"},
		"byte-order mark":    {"\ufeff{}", "application/json", "", "{}"},
		"JSON called a form": {`{"a":"b=c"}`, formType, "", `{"a":"b=c"}`},
		"gzip":               {gzipped(`{"a":1}`), "", "GZIP", `{"a":1}`},
		"dense gzip":         {gzipped(long), "", "gzip", long},
		"corrupt gzip":       {gzipped(`{"a":1}`)[:20], "", "gzip", ""},
		"form":               {"z=1&a=%3C+%22&z=2&e\n", formType + "; charset=utf-8", "", `{"z":["1","2"],"a":"< \"","e":""}`},
		"gzipped form":       {gzipped("a=1"), formType, "gzip", `{"a":"1"}`},
		"payload form":       {"payload=" + url.QueryEscape(`{"a": 1}`), formType, "", `{"a": 1}`},
		"payload of text":    {"payload=7", formType, "", `{"payload":"7"}`},
		"multipart":          {multipart, "multipart/form-data; boundary=b", "", `{"a":"1"}`},
		"XML called a form":  {`<a b="c"/>`, formType, "", ""},
		"text":               {"a=1", "text/plain", "", ""},
		"cut short":          {`{"a":1`, "application/json", "", ""},
		"empty":              {"", formType, "", ""},
	} {
		got, err := payload.New([]byte(c.raw), c.contentType, c.encoding, 0).JSON()
		if string(got) != c.want || err != nil || c.want == "" && got != nil {
			t.Errorf("%s: got %.80q, %v", name, got, err)
		}
	}
}

func TestGzipPastTheLimitIsRefusedInBoundedMemory(t *testing.T) {
	const limit = 4 << 20
	if plain, err := payload.New([]byte(gzipped(strings.Repeat("1", limit))), "", "gzip", limit).JSON(); err != nil || len(plain) != limit {
		t.Fatalf("at the limit: %d bytes, %v", len(plain), err)
	}
	body := payload.New([]byte(gzipped(strings.Repeat("1", limit+1))), "", "gzip", limit)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := body.JSON()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; problem.Code(err) != "body_too_large" || used > limit/4 {
		t.Fatalf("past the limit: %v, using %d bytes", err, used)
	}
}

func TestGet(t *testing.T) {
	const members = `"id":7615917337495251231,"a.b":{"*":"x\ny"},"\u006b":1,"d":{"x":1},"d":{"y":2},"l":[ {"s":"a","s":"b"} , null ],"0":true`
	var wide strings.Builder // too many members to index
	for i := range 70000 {
		fmt.Fprintf(&wide, `"k%d":0,`, i)
	}
	for _, text := range []string{"{" + members + "}", "{" + wide.String() + members + "}"} {
		body := payload.New([]byte(text), "", "", 0)
		for path, want := range map[string]string{
			"id": "7615917337495251231", `a\.b.*`: "x\ny", "k": "1", "d.y": "2", "l.0.s": "b", "l.1": "", "0": "true",
			"d.x": "absent", "l.2": "absent", "l.00": "absent", "l.#": "absent", "i*": "absent", "id.x": "absent",
		} {
			v := body.Get(payload.MustPath(path))
			if v.Exists() != (want != "absent") || v.Exists() && v.Text() != want {
				t.Errorf("%s is %s %q, want %q", path, v.Kind(), v.Text(), want)
			}
		}
	}
}

func TestValidateNamesTheCause(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	if err := payload.Validate([]byte(nested(payload.MaxDepth))); err != nil {
		t.Error(err)
	}
	for text, want := range map[string]string{
		nested(payload.MaxDepth + 1): "nests deeper", "": "empty", "\ufeff{}": "byte-order mark", `{"a":`: "ends too soon", `{} x`: "byte 3",
		"\xff\xfe{\x00}\x00": "UTF-16",
	} {
		if err := payload.Validate([]byte(text)); problem.Code(err) != "invalid_json" || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func TestCanonicalFollowsMeaning(t *testing.T) {
	groups := [][]string{
		{"1", "1.0", "10e-1", "0.1E+1"}, {"0", "-0", "0.0e5"}, {"-1"}, {"100", "1e2"}, {`"1"`}, {"true"}, {`"true"`}, {"null"},
		{"7615917337495251231"}, {"7615917337495251232"}, {"1e999999999", "10e999999998"}, {"1e99999999999999999999"}, {"1e99999999999999999998"},
		{`"é/😀"`, `"\u00e9\/\ud83d\ude00"`}, {"[]", "[ ]"}, {"{}"}, {"[1,2]", "[1.0, 2]"}, {"[2,1]"}, {"[[1],2]"},
		{`{"a":1,"b":[{}]}`, `{ "b":[{ }], "\u0061":1e0 }`, `{"a":2,"b":[{}],"a":1}`},
	}
	seen := map[string]int{}
	for g, group := range groups {
		for i, text := range group {
			key := string(payload.Parse([]byte(text)).AppendCanonical(nil))
			if other, ok := seen[key]; ok != (i > 0) || ok && other != g {
				t.Errorf("%s has the form %q", text, key)
			}
			seen[key] = g
		}
	}
}

// FuzzParse holds the scanner, the index, the outlines and the walk to encoding/json.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a":{"b":[1,{"c":-0.5e+3}],"b":"long enough \"\u00e9\\ é ! #"}}`, `[tru]`, `01`, `1.`, `-`, `1e`, `{"a":1,}`, `[1,]`,
		"\"a tab\tin a long string\"", `"\u12g4"`, ` [ ] `, `{"":{}}`, `{"a" 1}`,
		`["\"\\\/\b\f\n\r\t\u0000","\uD83D\ude00","\ud83d","\ud83d\u0041","\ude00\ud83d\ud83d\ude00x","\ud83d\\ude00"]`,
		`{"a\":1,\"b":0,"a":1,"b":", ","\u0061":[[],",",{}],"ab":null,"":2}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if len(text) > payload.MaxDepth {
			return
		}
		v := payload.Parse(text)
		if want := json.Valid(text); v.Exists() != want || (payload.Validate(text) == nil) != want {
			t.Fatalf("encoding/json says valid is %v", want)
		}
		if !v.Exists() || !bytes.Equal(text, bytes.ToValidUTF8(text, nil)) {
			return
		}
		if got, want := rebuild(v), decode(text); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		// Spaces make each object and array large enough to be outlined, and the array around it keeps it out of the index.
		var spaced bytes.Buffer
		if len(text) < 200 && json.Indent(&spaced, text, strings.Repeat(" ", 2<<10), "") == nil {
			if got, want := rebuild(payload.Parse(fmt.Appendf(nil, "[%s]", &spaced))), []any{decode(text)}; !reflect.DeepEqual(got, want) {
				t.Fatalf("spaced out, got %v, want %v", got, want)
			}
		}
		respelled, _ := json.Marshal(decode(text))
		if !bytes.Equal(v.AppendCanonical(nil), payload.Parse(respelled).AppendCanonical(nil)) {
			t.Fatalf("the canonical form differs from that of %s", respelled)
		}
	})
}

func decode(text []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	_ = d.Decode(&v)
	return v
}

func rebuild(v payload.Value) any {
	switch v.Kind() {
	case payload.Object:
		object := map[string]any{}
		for m := range v.Members() {
			object[m.Key.Text()] = rebuild(v.Child(payload.Step{Key: m.Key.Text()}))
		}
		return object
	case payload.Array:
		array := []any{}
		for range v.Members() {
			array = append(array, rebuild(v.Child(payload.Step{Index: len(array)})))
		}
		return array
	case payload.String:
		return v.Text()
	}
	return decode(v.Raw())
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"items.0.sku", `a\.b\\.c`, "", "a..b", `a\`, `a\b`, "a."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := payload.ParsePath(text)
		if err != nil {
			return
		}
		var keys []string
		for _, step := range p.Steps() {
			if step.Key == "" {
				t.Fatal("an empty key was accepted")
			}
			keys = append(keys, payload.EscapeKey(step.Key))
		}
		if got := strings.Join(keys, "."); got != text {
			t.Fatalf("written back as %q", got)
		}
	})
}

func FuzzForm(f *testing.F) {
	f.Add("a=1&a=%ff&payload=%7B%7D")
	f.Fuzz(func(t *testing.T, raw string) {
		for _, contentType := range []string{formType, "multipart/form-data; boundary=b"} {
			if got, err := payload.New([]byte(raw), contentType, "", 0).JSON(); err != nil || got != nil && !json.Valid(got) {
				t.Fatalf("got %q, %v", got, err)
			}
		}
	})
}
