package signature_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

// patient is a sender and a receiver, before a mistake is made between them.
type patient struct {
	*testing.T
	sender, receiver signature.Config
	url              string
	at               time.Time
}

// event has what re-serialising changes, and Linear's time.
const event = `{"z":"Zoë <b>/","a":[1.10,{}],"webhookTimestamp":1790000000000}`

func (p *patient) send(text string) signature.Request {
	m := jsonMessage(text)
	m.URL, m.Verbatim = p.url, p.at.Equal(now)
	return sign(p, p.sender, m, p.at)
}

type mistake struct {
	name, code string
	applies    func(provider string) bool
	commit     func(*patient) signature.Request
}

func only(providers ...string) func(string) bool {
	return func(p string) bool { return slices.Contains(providers, p) }
}

func except(providers ...string) func(string) bool {
	return func(p string) bool { return !slices.Contains(providers, p) }
}

var (
	signsBody     = except(signsNoBody...)
	signsURL      = only("hubspot", "square", "twilio")
	signsTime     = func(p string) bool { return maxAge[p] > 0 }
	decodesSecret = only("standard-webhooks", "gitlab")
	textSecret    = except("standard-webhooks", "gitlab", "discord", "sendgrid")
	usesBase64    = only("hubspot", "sendgrid", "shopify", "square", "twilio", "standard-webhooks", "gitlab")
	usesHex       = func(p string) bool { return !usesBase64(p) && p != "token" }
)

func bodyMistake(name, code, signed, arrived string) mistake {
	return mistake{name, code, signsBody, func(p *patient) signature.Request { return withBody(p.send(signed), arrived) }}
}

// secretMistake changes one side's copy of the secret.
func secretMistake(name, code string, applies func(string) bool, sender, receiver func(string) string) mistake {
	return mistake{name, code, applies, func(p *patient) signature.Request {
		p.sender.Secrets, p.receiver.Secrets = []string{sender(p.sender.Secrets[0])}, []string{receiver(p.receiver.Secrets[0])}
		return p.send(event)
	}}
}

func urlMistake(name, signed, seen string, headers ...string) mistake {
	return mistake{name, "url_changed", signsURL, func(p *patient) signature.Request {
		m := signature.Message{URL: signed, ContentType: formType, Body: []byte("a=1")}
		r := sign(p, p.sender, m, now)
		if r.URL = seen; len(headers) > 0 {
			r.Header.Set(headers[0], headers[1])
		}
		return r
	}}
}

// rewriteSignature changes the signature, wherever in the request it is.
func rewriteSignature(pattern string, change func(string) string) func(*patient) signature.Request {
	return func(p *patient) signature.Request {
		r, re := p.send(event), regexp.MustCompile(pattern)
		for _, name := range signature.CredentialHeaders(p.sender) {
			if value := r.Header.Get(name); value != "" {
				r.Header.Set(name, re.ReplaceAllStringFunc(value, change))
				return r
			}
		}
		return withBody(r, re.ReplaceAllStringFunc(string(r.Body.Raw), change))
	}
}

func same(s string) string { return s }

func wrapped(before, after string) func(string) string {
	return func(s string) string { return before + s + after }
}

func unhex(s string) []byte { raw, _ := hex.DecodeString(s); return raw }

func unbase64(s string) []byte {
	raw, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(s, "whsec_"))
	return raw
}

func toBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func indent(text, by string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", by)
	return out.String()
}

var mistakes = []mistake{
	bodyMistake("newline added", "newline_added", event, event+"\n"),
	bodyMistake("CRLF added", "newline_added", event+"\n", event+"\n\r\n"),
	bodyMistake("newline dropped", "newline_dropped", event+"\n", event),
	bodyMistake("CRLF dropped", "newline_dropped", event+"\r\n", event),
	bodyMistake("LF to CRLF", "line_endings", indent(event, " "), strings.ReplaceAll(indent(event, " "), "\n", "\r\n")),
	bodyMistake("CRLF to LF", "line_endings", strings.ReplaceAll(indent(event, " "), "\n", "\r\n"), indent(event, " ")),
	bodyMistake("saved on Windows", "line_endings", indent(event, " "), strings.ReplaceAll(indent(event, " ")+"\n", "\n", "\r\n")),
	bodyMistake("byte-order mark", "byte_order_mark", event, "\ufeff"+event),
	bodyMistake("JSON indented", "json_reserialized", event, indent(event, "   ")+"\n"),
	bodyMistake("JSON compacted", "json_reserialized", indent(event, "  "), event),
	bodyMistake("JSON from Python", "json_reserialized", `{"z": "Zo\u00eb <b>/", "a": [1.10, {}], "webhookTimestamp": 1790000000000}`, event),
	bodyMistake("JSON from PHP", "json_reserialized", `{"z":"Zo\u00eb <b>\/","a":[1.10,{}],"webhookTimestamp":1790000000000}`, event),
	bodyMistake("JSON from Go", "json_reserialized", `{"a":[1.10,{}],"webhookTimestamp":1790000000000,"z":"Zoë \u003cb\u003e/"}`, event),
	bodyMistake("JSON through Python", "json_reserialized", event, `{"z": "Zo\u00eb <b>/", "a": [1.10, {}], "webhookTimestamp": 1790000000000}`),
	bodyMistake("Latin-1 to UTF-8", "wrong_charset", strings.Replace(event, "ë", "\xeb", 1), event),
	bodyMistake("UTF-8 to Latin-1", "wrong_charset", event, strings.Replace(event, "ë", "\xeb", 1)),
	bodyMistake("UTF-8 read as Windows-1252", "wrong_charset", `{"a":"€"}`, `{"a":"â‚¬"}`),
	bodyMistake("signed as ASCII", "wrong_charset", strings.Replace(event, "ë", "?", 1), event),
	bodyMistake("another body", "secret_or_body_differs", event, `{"z":2}`),
	{"compressed after signing", "body_compressed", signsBody, func(p *patient) signature.Request {
		var packed bytes.Buffer
		zw := gzip.NewWriter(&packed)
		_, _ = zw.Write([]byte(event))
		_ = zw.Close()
		r := p.send(event)
		r.Body = payload.New(packed.Bytes(), jsonType, "gzip", 0)
		return r
	}},
	{"form's payload signed", "form_decoded", only("github", "slack"), func(p *patient) signature.Request {
		r := p.send(event)
		r.Body = body([]byte("payload="+url.QueryEscape(event)), formType)
		return r
	}},

	secretMistake("spaces around the secret", "secret_whitespace", except(), same, wrapped(" ", "\t")),
	secretMistake("newline after the secret", "secret_whitespace", except("standard-webhooks", "gitlab", "sendgrid"), same, wrapped("", "\n")),
	secretMistake("newline after the sender's secret", "secret_whitespace", func(p string) bool { return textSecret(p) && p != "token" }, wrapped("", "\n"), same),
	secretMistake("quotes around the secret", "secret_quotes", except(), same, wrapped(`"`, `"`+"\n")),
	secretMistake("quotes around the sender's secret", "secret_quotes", textSecret, wrapped("'", "'"), same),
	secretMistake("secret decoded from base64", "secret_encoding", func(p string) bool { return textSecret(p) && p != "token" },
		func(s string) string { return string(unbase64(s)) }, same),
	secretMistake("secret decoded from hex", "secret_encoding", textSecret, same, func(s string) string { return hex.EncodeToString([]byte(s)) }),
	secretMistake("secret not decoded", "secret_encoding", decodesSecret, func(s string) string { return "whsec_" + toBase64(s) }, same),
	secretMistake("secret that is not base64", "secret_encoding", only("standard-webhooks"),
		func(string) string { return toBase64("my secret!") }, func(string) string { return "my secret!" }),
	{"quotes and a newline", "newline_added", signsBody, func(p *patient) signature.Request {
		p.receiver.Secrets = []string{`"` + p.receiver.Secrets[0] + `"`}
		return withBody(p.send(event), event+"\n")
	}},
	{"another secret", "secret_or_body_differs", except(), func(p *patient) signature.Request {
		p.sender.Secrets[0], _ = signature.NewKeys(p.sender.Provider)
		return p.send(event)
	}},

	{"base64 for hex", "signature_encoding", usesHex, rewriteSignature(`[0-9a-f]{64,}`, func(s string) string { return toBase64(string(unhex(s))) })},
	{"base64 of hex", "signature_encoding", usesHex, rewriteSignature(`[0-9a-f]{64,}`, toBase64)},
	{"hex for base64", "signature_encoding", usesBase64, rewriteSignature(`[\w+/]{20,}=*`, func(s string) string { return hex.EncodeToString(unbase64(s)) })},
	{"prefix dropped", "signature_prefix", only("github", "bitbucket", "meta", "hmac", "slack", "zoom", "standard-webhooks", "gitlab", "token"),
		rewriteSignature(`^\w+[=, ]`, func(string) string { return "" })},
	{"prefix added", "signature_prefix", only("gitea", "linear", "razorpay", "shopify", "square"), rewriteSignature(`^.`, wrapped("sha256=", ""))},
	{"another hash", "wrong_algorithm", only("hmac"), func(p *patient) signature.Request {
		p.sender.HMAC.Algorithm = "sha512"
		return p.send(event)
	}},
	{"timestamp left out", "signed_bytes", only("hmac"), func(p *patient) signature.Request {
		p.sender.HMAC.Signed = "{body}"
		return p.send(event)
	}},

	urlMistake("https to http", "https://example.com/in", "http://example.com/in"),
	urlMistake("host replaced", "https://example.com/in?a=1", "http://10.0.0.1:8787/in?a=1", "X-Forwarded-Host", "example.com"),
	urlMistake("host replaced, per RFC 7239", "https://example.com:8443/in", "http://app/in", "Forwarded", `for=a;host="example.com:8443"`),
	urlMistake("prefix stripped", "https://example.com/api/in", "https://example.com/in", "X-Forwarded-Prefix", "/api"),
	urlMistake("slash added", "https://example.com/in", "https://example.com/in/"),
	urlMistake("query added", "https://example.com/in", "https://example.com/in?via=proxy"),

	{"clock behind", "clock_skew", signsTime, func(p *patient) signature.Request { p.at = now.Add(-48 * time.Hour); return p.send(event) }},
	{"clock ahead", "clock_skew", signsTime, func(p *patient) signature.Request { p.at = now.Add(time.Hour); return p.send(event) }},
	{"seconds for milliseconds", "timestamp_unit", only("hubspot", "linear"), func(p *patient) signature.Request {
		p.at = time.UnixMilli(now.Unix())
		return p.send(event)
	}},
	// Feishu's timestamp is opaque beyond its first ten digits, so either unit verifies.
	{"milliseconds for seconds", "timestamp_unit", func(p string) bool { return signsTime(p) && except("hubspot", "linear", "feishu")(p) }, func(p *patient) signature.Request {
		p.at = time.Unix(now.UnixMilli(), 0)
		return p.send(event)
	}},
	{"signed in seconds, sent in milliseconds", "timestamp_unit", func(p string) bool { return signsTime(p) && except("hubspot", "linear", "mailgun")(p) }, func(p *patient) signature.Request {
		r, seconds := p.send(event), strconv.FormatInt(now.Unix(), 10)
		for _, values := range r.Header {
			values[0] = strings.Replace(values[0], seconds, seconds+"123", 1)
		}
		return r
	}},
}

func TestTheDoctorNamesEachMistake(t *testing.T) {
	for _, m := range mistakes {
		for _, provider := range signature.Providers() {
			if !m.applies(provider) {
				continue
			}
			t.Run(m.name+"/"+provider, func(t *testing.T) {
				signing, verifying := signature.NewKeys(provider)
				p := &patient{T: t, url: hookURL, at: now,
					sender:   signature.Config{Provider: provider, Secrets: []string{signing}},
					receiver: signature.Config{Provider: provider, Secrets: []string{verifying}},
				}
				r := m.commit(p)
				finding := signature.Diagnose(p.receiver, r, now)
				if finding.Code != m.code || finding.Detail == "" || finding.Fix == "" {
					t.Errorf("got %+v, want %s", finding, m.code)
				}
				if token := regexp.MustCompile(`[A-Za-z0-9+]{20}`).FindString(fmt.Sprint(finding)); token != "" {
					t.Errorf("the finding holds what could be a secret or a signature: %s", token)
				}
			})
		}
	}
}

func TestTheDoctorNamesAnotherProvider(t *testing.T) {
	eachProvider(t, func(t *testing.T, s *signaturetest.Sender) {
		r := received(s.Event(hookURL, "one", now))
		equal(t, "the finding for a valid request", signature.Diagnose(s.Config, r, now), signature.Finding{})
		for _, other := range signature.Providers() {
			c := signature.Config{Provider: other, Secrets: s.Config.Secrets}
			finding := signature.Diagnose(c, r, now)
			if v, err := signature.NewVerifier(c); err == nil {
				if _, err := v.Verify(r, now); err == nil {
					continue // the two share a scheme
				}
			}
			if finding.Code != "wrong_provider" || !strings.Contains(finding.Detail, s.Config.Provider) {
				t.Errorf("as %s: %+v", other, finding)
			}
		}
	})
}

func TestTheDoctorRecognisesAnotherProviderWithoutItsSecret(t *testing.T) {
	r := received(signaturetest.NewSender("stripe").Event(hookURL, "one", now))
	if finding := signature.Diagnose(signaturetest.NewSender("github").Config, r, now); !strings.HasSuffix(finding.Detail, "provider: stripe") {
		t.Errorf("got %+v", finding)
	}
}

func TestTheDoctorHasAFindingForEveryRefusedVector(t *testing.T) {
	for _, v := range vectors(t) {
		finding := signature.Diagnose(v.config(), v.request(), time.Unix(v.Now, 0))
		if (finding.Code == "") != (v.Why == "") || finding.Code == "wrong_provider" {
			t.Errorf("%s/%s: %+v", v.Provider, v.Name, finding)
		}
	}
}
