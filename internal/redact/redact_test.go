package redact_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/payload"
)

const (
	secret   = "ZZZZZZZZZ" // no other Z appears below, so any part of it shows
	formType = "application/x-www-form-urlencoded"
)

var r = redact.New([]string{"I.B.A.N", " - "})

func TestSensitive(t *testing.T) {
	for name, want := range map[string]bool{
		"X-API-Key": true, "api_key": true, "E-Mail": true, "user[Password]": true, "set-cookie": true, "payerIban": true, "id": false, "key": false, "": false,
	} {
		if r.Sensitive(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func TestBody(t *testing.T) {
	for _, c := range [][2]string{
		{`{"z":7615917337495251231, "a":1.10,"Email":"Z","l":[{"card":{"n":["}Z\"",4]},"x":"<\u0000"}],"\u0074oken":5}`,
			`{"z":7615917337495251231, "a":1.10,"Email":"[redacted]","l":[{"card":"[redacted]","x":"<\u0000"}],"\u0074oken":"[redacted]"}`},
		{`{"m":"fix token: refresh","u":"https://a/b?v=4&token=Z","s":"{\"phone\":1}"}`,
			`{"m":"fix token: refresh","u":"https://a/b?v=4&token=[redacted]","s":"{\"phone\":\"[redacted]\"}"}`},
		{"a=1&api%5Fkey=Z&d=" + url.QueryEscape(`[{"secret":"Z"}]`), `{"a":"1","api_key":"[redacted]","d":"[{\"secret\":\"[redacted]\"}]"}`},
		{"payload=" + url.QueryEscape(`{"email":"Z"}`), `{"email":"[redacted]"}`},
		{"[\"\xff\"]", "[\"\uFFFD\"]"},
	} {
		if got := r.Body(payload.New([]byte(c[0]), formType, "", 0)); string(got.JSON) != c[1] || got.Size != len(c[0]) || got.SHA256 != "" {
			t.Errorf("got %s\nwant %s", got.JSON, c[1])
		}
	}
	got, _ := json.Marshal(r.Body(payload.New([]byte("abc"), formType, "", 0)))
	if want := `{"size":3,"sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestURL(t *testing.T) {
	for in, want := range map[string]string{
		"https://a.example:8443/token/@b?x=1%202&y=a@b": "https://a.example:8443/token/@b?x=1%202&y=a@b",
		"http://[::1]:80/":                          "http://[::1]:80/",
		"postgres://u:Z@Z@db/x?password=Z Z&ssl=on": "postgres://[redacted]@db/x?password=[redacted]&ssl=on",
		"stomp://u:Z/Z@mq":                          "stomp://[redacted]@mq",
		"/a?api%4Bey=Z#access_token=Z":              "/a?api%4Bey=[redacted]#access_token=[redacted]",
		"/?next=%2Fb%3Ftoken%3DZ":                   "/?next=%2Fb%3Ftoken%3D%5Bredacted%5D",
		`/?p={"email":"Z","n":1}`:                   `/?p={"email":[redacted],"n":1}`,
	} {
		if got := r.URL(in); got != want {
			t.Errorf("%s gave %s", in, got)
		}
	}
}

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		`Post "https://Z@a/token?token=Z": dial tcp: refused`:  `Post "https://[redacted]@a/token?token=[redacted]": dial tcp: refused`,
		`Post "https://a/token": EOF`:                          `Post "https://a/token": EOF`,
		"signature_mismatch: the signature does not match":     "signature_mismatch: the signature does not match",
		"host=db password='Z Z' user=u":                        "host=db password=[redacted] user=u",
		`Get "https://a/?token=": EOF`:                         `Get "https://a/?token=[redacted]`,
		`got "{\"a\":1,\"email\":\"Z\\\"Z\",\"b\":2}" instead`: `got "{\"a\":1,\"email\":[redacted],\"b\":2}" instead`,
	} {
		if got := r.Text(in); got != want {
			t.Errorf("%s gave %s", in, got)
		}
	}
}

func TestHeaders(t *testing.T) {
	in := http.Header{"Authorization": {secret, secret}, "Location": {"/?token=" + secret}, "X-Github-Event": {"push"}}
	got, _ := json.Marshal(r.Headers(in))
	if want := `{"Authorization":["[redacted]","[redacted]"],"Location":["/?token=[redacted]"],"X-Github-Event":["push"]}`; string(got) != want || in.Get("Authorization") != secret {
		t.Errorf("got %s", got)
	}
}

// replies each say "why", and hold the secret.
var replies = []string{
	`{"error":"why","user":{"e-mail":"Z","cards":[{"n":"Z]}"},"Z"]},"\u0074oken":"Z\"Z\u00e9Z"}`,
	`{"error":"why é","echo":"{\"password\":\"Z\",\"d\":\"{\\\"token\\\":\\\"Z\\\"}\"}"}`,
	`{"error":"why: got Authorization: Bearer Z"}`,
	`{"a":"why"} {"token":"Z"}`,
	"why {'token': 'Z', 'a': 1}", "why {\n \"card\": {\n  \"n\": \"Z\"\n }\n}", `why {"email"=>"Z"}`, "why map[phone:Z]",
	"why\r\nCookie: a=Z; b=Z\r\nAPI key: Z Z\r\n", "why\nsecret:\n  - Z\n", "why password = Z Z",
	"error=why&access_token=Z&d=%7B%22email%22%3A%22Z%22%7D", "why: cannot reach https://u:Z@db/?token=Z",
	"<e>why</e><Password>\nZ</Password>", `<title>why</title><input name="csrf_token" value="Z">`,
	"<p>why</p><td>api key</td>\n<td>Z</td>", "<pre>why {&quot;token&quot;: &quot;Z&quot;}</pre>", "why \xe9 token=Z",
}

func TestExcerptHidesValuesWhereverTheReplyIsCut(t *testing.T) {
	for _, reply := range replies {
		reply = strings.ReplaceAll(reply, "Z", secret)
		for n := range len(reply) + 1 {
			if got := r.Excerpt("text/html", []byte(reply[:n])); strings.Contains(got, "Z") || n == len(reply) && !strings.Contains(got, "why") {
				t.Errorf("%q gave %q", reply[:n], got)
				break
			}
		}
	}
}

func TestExcerptStaysUseful(t *testing.T) {
	const nginx = "<html><head><title>502 Bad Gateway</title></head></html>"
	for in, want := range map[string]string{
		"": "", "invalid signature\n": "invalid signature", nginx: nginx,
		`{"token":"Z","error":"no such ord`: `{"token":"[redacted]","error":"no such ord`,
		"\x1f\x8b\x00\xff":                  "[binary: 4 bytes, starting 1f 8b 00 ff]",
		"unknown Bearer " + secret:          "unknown Bearer [redacted]",
		strings.Repeat("é", 1<<20):          strings.Repeat("é", 510) + "…",
	} {
		if got := r.Excerpt("", []byte(in)); got != want {
			t.Errorf("%.60q gave %.60q", in, got)
		}
	}
}

func TestReplaceAttr(t *testing.T) {
	var out bytes.Buffer
	options := &slog.HandlerOptions{ReplaceAttr: r.ReplaceAttr}
	target := &url.URL{Scheme: "https", User: url.User(secret), Host: "kept"}
	for _, handler := range []slog.Handler{slog.NewJSONHandler(&out, options), slog.NewTextHandler(&out, options)} {
		out.Reset()
		slog.New(handler).Info("to "+target.String(), "token", secret, slog.Group("card", "n", secret), "url", target,
			"err", errors.New("kept token="+secret), "header", http.Header{"Cookie": {secret}, "Kept": {"kept"}}, "n", 7)
		if got := out.String(); strings.Contains(got, "Z"+"Z") || strings.Count(got, "kept") != 4 || !strings.Contains(got, "INFO") {
			t.Errorf("got %s", got)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, reply := range replies {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := r.Excerpt("text/html", []byte(text)); !utf8.ValidString(got) || strings.Contains(got, "\x00") || len(got) > redact.MaxExcerpt {
			t.Errorf("the excerpt is %q", got)
		}
		if got := r.Body(payload.New([]byte(text), formType, "", 0)).JSON; got != nil && (!json.Valid(got) || !utf8.Valid(got)) {
			t.Errorf("the view is %q", got)
		}
		if got := r.URL(text + "&token=" + secret); !strings.Contains(text, "Z") && strings.Contains(got, "Z") {
			t.Errorf("the URL is %q", got)
		}
	})
}
