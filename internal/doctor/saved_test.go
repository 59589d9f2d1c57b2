package doctor

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

const head = "POST /in?a=1 HTTP/1.1\r\nHost: example.com\r\nx-sig: abc\r\n"

func harOf(postData string) string {
	return `{"log":{"entries":[{"request":{"method":"GET"}},{"request":{"method":"POST","url":"https://example.com/in?a=1",
		"headers":[{"name":":path","value":"/in"},{"name":"x-sig","value":"abc"}],"postData":` + postData + `}}]}}`
}

var savedBodies = map[string]string{
	head + "Content-Length: 3\r\n\r\na\nb":                                    "a\nb",
	head + "Content-Length: 3\r\n\r\na\nb\n\n":                                "a\nb",
	head + "Content-Length: 3\r\n\r\na\r\nb\r\n":                              "a\nb",
	head + "Content-Length: 2\r\n\r\na\r\n":                                   "a\n",
	head + "Content-Length: 4\r\n\r\na\nb":                                    "a\r\nb",
	head + "Content-Length: 9\r\n\r\nshort":                                   "short",
	head + "Content-Length: 2\r\n\r\ntoo long":                                "too long",
	head + "\r\n\xff\x00\n":                                                   "\xff\x00\n",
	head + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n":  "ab",
	head + "Transfer-Encoding: chunked\n\n2\nab\n0\n\n":                       "ab",
	head + "Transfer-Encoding: chunked\r\n\r\n{}":                             "{}",
	"\ufeff\n" + strings.ReplaceAll(head, "\r", "") + "\nab":                  "ab",
	"POST https://example.com/in?a=1 HTTP/2\nx-sig: abc":                      "",
	"### from Stripe\n// second try\n\n" + head + "\r\nab":                    "ab",
	harOf(`{"text":"a\r\nZoë"}`):                                              "a\r\nZoë",
	"\ufeff" + harOf(`{"text":"/wA=","encoding":"base64"}`) + "\r\n":          "\xff\x00",
	harOf(`{"params":[{"name":"b","value":"1 +"},{"name":"a","value":"x"}]}`): "b=1+%2B&a=x",
}

func TestParseSaved(t *testing.T) {
	for saved, want := range savedBodies {
		r, err := ParseSaved([]byte(saved), 0)
		if err != nil {
			t.Errorf("%q: %v", saved, err)
		} else if r.Method != http.MethodPost || r.URL != "https://example.com/in?a=1" || r.Header.Get("X-Sig") != "abc" || string(r.Body.Raw) != want {
			t.Errorf("%q: got %s %s %v %q", saved, r.Method, r.URL, r.Header, r.Body.Raw)
		}
	}
}

func TestWhatCannotBeJudgedIsExplained(t *testing.T) {
	for want, form := range map[string]Form{
		"neither a HAR":   {},
		"first line":      {Saved: []byte("hidden words")},
		"UTF-16":          {Saved: []byte("\xff\xfeP\x00")},
		"an empty line":   {Saved: []byte(head + "hidden")},
		"not a HAR":       {Saved: []byte(`{"hidden":1}`)},
		"choose an entry": {Saved: []byte(harOf(`{}`))},
		"no entry 3":      {Saved: []byte(harOf(`{}`)), Entry: "3"},
		"but it is not":   {Saved: []byte(harOf(`{"text":"hidden!","encoding":"base64"}`))},
		"of seconds":      {At: "noon"},
		"not name=value":  {Provider: "hmac", Settings: "header=X\nbase64"},
		"only hmac":       {Provider: "github", Settings: "header=X"},
	} {
		if _, err := form.Judge(time.Time{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParseSaved(f *testing.F) {
	for saved := range savedBodies {
		f.Add([]byte(saved), 0)
	}
	f.Fuzz(func(t *testing.T, saved []byte, entry int) {
		if r, err := ParseSaved(saved, entry); err == nil && (r.Header == nil || len(r.Body.Raw) > 9*len(saved)) {
			t.Errorf("got %v with %d bytes", r.Header, len(r.Body.Raw))
		}
	})
}
