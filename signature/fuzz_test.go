package signature_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

// FuzzVerify checks that, without the secret, no request is an event and none upsets Verify or the doctor.
func FuzzVerify(f *testing.F) {
	senders := map[string]*signaturetest.Sender{}
	for _, provider := range signature.Providers() {
		senders[provider] = signaturetest.NewSender(provider)
	}
	for _, v := range vectors(f) {
		var lines []string
		for name, value := range v.Headers {
			lines = append(lines, name+":"+value)
		}
		f.Add(v.Provider, v.URL, strings.Join(lines, "\n"), v.Body)
	}
	f.Add("mailgun", "", "Content-Type:multipart/form-data; boundary=b", []byte("--b\r\nContent-Disposition: form-data; name=token\r\n\r\nt\r\n--b--"))
	f.Fuzz(func(t *testing.T, provider, url, headers string, raw []byte) {
		s := senders[provider]
		if s == nil {
			return
		}
		r := signature.Request{URL: url, Header: http.Header{}}
		for line := range strings.SplitSeq(headers, "\n") {
			name, value, _ := strings.Cut(line, ":")
			r.Header.Add(name, value)
		}
		r.Body = body(raw, r.Header.Get("Content-Type"))
		res, err := verifier(t, s.Config).Verify(r, now)
		if refusal, ok := errors.AsType[*problem.Error](err); !res.Handshake && (!ok || refusal.Status != http.StatusUnauthorized || refusal.Fix == "") {
			t.Fatalf("got %+v, %v", res, err)
		}
		if finding := signature.Diagnose(s.Config, r, now); (finding.Code == "") != res.Handshake {
			t.Fatalf("got %+v for %v", finding, err)
		}
	})
}

// FuzzSign checks that whatever can be signed verifies, and that a body which needs no change gets none.
func FuzzSign(f *testing.F) {
	for i := range signature.Providers() {
		f.Add(uint8(i), false, []byte(`{"a":1}`))
		f.Add(uint8(i), true, []byte(`payload=%7B%7D&a=1`))
	}
	f.Fuzz(func(t *testing.T, n uint8, form bool, raw []byte) {
		provider := signature.Providers()[int(n)%len(signature.Providers())]
		signing, verifying := signature.NewKeys(provider)
		m := jsonMessage(string(raw))
		if form {
			m.ContentType = formType
		}
		if _, err := signer(t, config(provider, signing)).Sign(m, now); err != nil {
			return
		}
		res, err := verifier(t, config(provider, verifying)).Verify(sign(t, config(provider, signing), m, now), now)
		switch {
		case provider == "feishu" && problem.Code(err) == signature.CodeMalformed: // it signs any bytes, but takes only events
		case err != nil:
			t.Fatalf("%s: %v", provider, err)
		case except("feishu", "gitea", "linear", "mailgun")(provider):
			equal(t, "body", string(res.Body.Raw), string(raw))
		}
	})
}
