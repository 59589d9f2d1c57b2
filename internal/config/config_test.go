package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const whsec = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

func getenv(name string) (string, bool) {
	value, ok := map[string]string{"NEW": whsec, "OLD": "whsec_b2xkb2xkb2xkb2xkb2xkb2xkb2xkb2xk", "TOKEN": "hunter2!", "EMPTY": ""}[name]
	return value, ok
}

// loadText loads text as a config file that has the given files beside it, as name and content.
func loadText(t testing.TB, text string, files ...string) (*File, error) {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(append(files, "hooklab.yaml", text), 2) {
		if err := os.WriteFile(filepath.Join(dir, pair[0]), []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "hooklab.yaml"), getenv)
}

func mustLoad(t *testing.T, text string, files ...string) *File {
	t.Helper()
	file, err := loadText(t, text, files...)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// Each line that ends in "# want TEXT" has one mistake that says TEXT, and no other line has any.
const mistaken = `version: 2 # want 2 is not a version
publik_url: x # want did you mean public_url?
allow_networks: [10.0.0.1, 127.0.0.0/33] # want "127.0.0.0/33"
allow_http: yes # want true or false
retention: 30 # want "30" is not a duration
portal_origins: ["https://a.example; script-src *"] # want scheme and host
quota: {backlog: -1} # want -1 is negative
endpoint_defaults:
  url: https://a.example # want not a known field
  headers_env: {Authorization: TOKEN} # want every endpoint
x-common: &common
  timeout: 5x # want "5x"
sources:
  - {name: gh, type: gihub} # want did you mean github?
  - {name: gh, type: github, secret_env: TOKEN} # want another source
  - {name: hooklab, type: github, secret_env: TOKEN} # want built-in
  - {name: a/b, type: github, secret_env: TOKEN} # want "a/b" is not a name
  - {name: a, type: github} # want secret_env or secret_file
  - {name: b, type: github, secret: hunter2} # want never written in the file
  - {name: c, type: github, secret_env: whsec_hunter2} # want not shown
  - {name: d, type: github, secret_file: Xy7hunter2/Q9z} # want not shown
  - {name: e, type: github, secret_file: missing.txt} # want "missing.txt"
  - {name: f, type: github, secret_env: EMPTY} # want EMPTY is empty
  - {name: g, type: github, secret_env: TOKEN, whsec_Xhunter2Q} # want unknown field
  - name: h
    type: hmac
    secret_env:
      - TOKEN
      - NOT_SET # want NOT_SET is not set
    hmac:
      algorithm: md5 # want "md5"
    body_limit: 1GiB # want "1GiB" is not between
  - {name: i, type: application, token_env: TOKEN}
  - {name: j, type: application, token_env: TOKEN} # want token of source "i"
  - {name: k, type: application} # want token_env or token_file
  - {name: l, type: stomp, destination: /queue/a, url: "stomp://guest:hunter2@localhost"} # want user or password
  - {name: m, type: github, secret_env: TOKEN, destination: /queue/a} # want not for a source of type github
endpoints:
  - <<: *common
    name: a
    url: ftp://a.example/x # want "ftp://a.example/x"
    concurrency: 0 # want 0 is not between
    rate: fast # want "fast"
    retry_on: [4xx, 200] # want "200"
    secret_env: TOKEN # want whsec_
    name: b # want first is on line 40
    headers:
      Authorization: Bearer hunter2 # want headers_env
      Webhook-Id: hunter2 # want sets itself
      X-Lines: "hunter2\r\nHost: b" # want line break
      X-List: [hunter2] # want must be text
  - {name: c, url: "https://a.example/?key=hunter2 x"} # want cannot be parsed
  - {name: d, url: "https://a.example:hunter2/"} # want cannot be parsed
  - {name: e, url: "https://a.example", headers: {Authorization:hunter2}} # want Name: value
  - {name: f, url: "pull:", sign_as: discord} # want "discord"
  - {name: g, url: "http://a.example", ca: x} # want https://
  - {name: h, url: "stomp://a.example"} # want destination: is required
routes:
  - name: r
    from: ghh # want did you mean gh?
    to: nowhere # want "nowhere"
    when:
      - {path: a, equals: 0123} # want more than one way
      - {path: a} # want when.1
      - {header: X-Api-Key, equals: a} # want named like a credential
      - {header: Authorization, exists: true}
    transform:
      - set: {path: a} # want give a value
contracts:
  - {source: i, type: a, schema: {type: text}} # want schema.type
  - {source: i, type: a} # want contract above
`

func TestEveryMistakeIsReportedAtOnceWithItsLine(t *testing.T) {
	_, err := loadText(t, mistaken)
	wrong, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret is shown:\n%v", err)
	}
	found := map[int][]string{}
	for _, m := range wrong.Mistakes {
		found[m.Line] = append(found[m.Line], m.Path+": "+m.Detail)
	}
	for i, line := range strings.Split(mistaken, "\n") {
		_, want, marked := strings.Cut(line, "# want ")
		if got := found[i+1]; !marked && len(got) > 0 || marked && (len(got) != 1 || !strings.Contains(got[0], want)) {
			t.Errorf("line %d: %s\n  got %q", i+1, line, got)
		}
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	bomb := "version: 1\nx-0: &a0 [x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d {<<: {k: *a%d}, l: *a%[2]d, m: *a%[2]d}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"":                                   ":1: the file is empty",
		"- a":                                ":1: the file must be a set of fields",
		"sources: []":                        ":1: version: is required",
		"version: 1\nsources:\n\t- a":        ":3: this is not YAML",
		"version: 1\nredact: [*hunter2]":     ":2: this is not YAML",
		"version: 1\n\nredact: [caf\xe9]":    ":3: this line has a byte that is not text",
		"version: 1\na:\u00a0b\nc: d":        "Line 2 has a no-break space",
		"version: 1\n---\nsources: []":       ":2: a second document",
		"version: 1\nredact: &loop [*loop]":  "too large or too deep",
		"version: 1\nquota: &a {<<: *a}":     "too large or too deep",
		"version: 1\nredact: [!hunter2 abc]": ":2: redact.0: has a YAML tag",
		bomb + "redact: *a30":                "too large or too deep",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

const valid = `version: 1
x-quick: &quick {timeout: 2s, retry: []}
sources:
  - {name: gh, type: github, secret_env: [NEW, OLD], consumer: 42}
  - {name: app, type: application, token_file: token.txt}
endpoints:
  - {<<: *quick, name: a, url: "https://a.example", timeout: 3s}
  - name: b
    url: https://b.example
    headers: {X-Team: payments}
    headers_env: {Authorization: TOKEN}
routes:
  - name: r
    from: gh
    to: a
    when:
      - {path: id, equals: 7615917337495251231123}
      - {path: gone, equals: null}
    transform:
      - set: {path: m, value: {z: 1.10, a: "<&>", on: 2024-01-01, s: "12"}}
contracts:
  - {source: app, type: a, schema_file: schema.json}
`

var besideValid = []string{"token.txt", "\ufeffhunter3\r\n", "schema.json", "\ufeff{\"type\": \"object\"}\n"}

func TestValuesArriveAsWritten(t *testing.T) {
	f := mustLoad(t, valid, besideValid...)
	for _, c := range []struct{ got, want any }{
		{f.Sources[0].Secret, whsec},
		{len(f.Sources[0].OldSecrets), 1},
		{f.Sources[0].Consumer, "42"},
		{f.Sources[1].Token, "hunter3"},
		{string(f.Endpoints[0].Timeout), "3s"},
		{f.Endpoints[0].Retry != nil && len(f.Endpoints[0].Retry) == 0, true},
		{f.Endpoints[1].Retry == nil, true},
		{f.Endpoints[1].Headers, map[string]string{"X-Team": "payments", "Authorization": "hunter2!"}},
		{string(f.Routes[0].When[0].Equals), "7615917337495251231123"},
		{string(f.Routes[0].When[1].Equals), "null"},
		{string(f.Routes[0].Transform[0].Set.Value), `{"z":1.10,"a":"<&>","on":"2024-01-01","s":"12"}`},
		{string(f.Contracts[0].Schema), `{"type": "object"}`},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	want := mustLoad(t, valid, besideValid...)
	utf16 := "\xff\xfe" + strings.Join(strings.Split(valid, ""), "\x00") + "\x00"
	for _, text := range []string{"\ufeff" + strings.ReplaceAll(valid, "\n", "\r\n"), "---\n" + valid + "---\n", strings.TrimSpace(valid), utf16} {
		if got := mustLoad(t, text, besideValid...); !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q reads differently", text)
		}
	}
}

func TestJSON(t *testing.T) {
	f := mustLoad(t, "{\n\t\"version\": 1,\n\t\"redact\": [\"a\\ud83d\\ude00\", \"a\\/b\", \"\\\\ud83d\\\\ude00\"]\n}")
	if want := []string{"a\U0001F600", "a/b", `\ud83d\ude00`}; !slices.Equal(f.Redact, want) {
		t.Errorf("got %q, want %q", f.Redact, want)
	}
}

func TestDocumentedExampleIsValid(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	path := filepath.Join(t.TempDir(), "hooklab.yaml")
	if err := os.WriteFile(path, []byte(example), 0o600); err != nil {
		t.Fatal(err)
	}
	if f, err := Load(path, func(string) (string, bool) { return whsec, true }); err != nil || len(f.Routes) == 0 {
		t.Error(err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(valid)
	f.Add(mistaken)
	f.Fuzz(func(t *testing.T, text string) {
		_, err := loadText(t, strings.ReplaceAll(text, "_file", "_env")) // which keeps the fuzzer from reading other files
		if wrong, ok := errors.AsType[*Error](err); err != nil && (!ok || wrong.Mistakes[0].Line < 1) {
			t.Errorf("a mistake without a line: %v", err)
		}
	})
}
