package signature_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

func config(provider string, secrets ...string) signature.Config {
	return signature.Config{Provider: provider, Secrets: secrets}
}

func unsigned(r signature.Request) signature.Request {
	r.Header = http.Header{}
	return r
}

func TestZoomAnswersOnlyAVerifiedHandshake(t *testing.T) {
	c := config("zoom", "newer", "FAKE-zoom-secret-token")
	r := sign(t, config("zoom", c.Secrets[1]), jsonMessage(`{"event":"endpoint.url_validation","payload":{"plainToken":"fake-plain-token"}}`), now)
	equal(t, "answer", string(expect(t, c, r, "").Reply.Body),
		`{"encryptedToken":"39df0a8f02cda27eaf0ebfaa06e812198b432b526be7b45378945b8aeb102b78","plainToken":"fake-plain-token"}`)
	expect(t, c, unsigned(r), signature.CodeMissing)
}

func TestFeishuHandshakeFailuresLookAlike(t *testing.T) {
	s := signaturetest.NewSender("feishu")
	handshake, _ := s.Handshake(hookURL, now)
	good, v := received(handshake), verifier(t, s.Config)
	wrongToken := s.Config
	wrongToken.VerificationToken = "another"
	requests := []signature.Request{
		unsigned(received(s.Event(hookURL, "one", now))),
		unsigned(sign(t, wrongToken, jsonMessage(`{"type":"url_verification","challenge":"c"}`), now)),
		withBody(good, `{"type":"url_verification","challenge":"c","token":"`+s.Config.VerificationToken+`"}`),
		withBody(good, `{"encrypt":"!"}`), withBody(good, `{"encrypt":""}`), withBody(good, `{"encrypt":"AAAA"}`),
	}
	sealed := unbase64(strings.Split(string(good.Body.Raw), `"`)[3])
	for guess := 1; guess < 256; guess++ { // what an attack on the padding would send
		altered := bytes.Clone(sealed)
		altered[len(altered)-17] ^= byte(guess)
		requests = append(requests, withBody(good, `{"encrypt":"`+toBase64(string(altered))+`"}`))
	}
	_, want := v.Verify(withBody(good, `{}`), now)
	for i, r := range requests {
		if _, err := v.Verify(r, now); err == nil || err.Error() != want.Error() {
			t.Errorf("request %d: %v, want %v", i, err, want)
		}
	}
}

func TestFeishuArrivesDecryptedAndWithoutItsToken(t *testing.T) {
	for _, c := range []signature.Config{{Provider: "feishu", Secrets: []string{"key"}, VerificationToken: "tok"}, {Provider: "feishu", VerificationToken: "tok"}} {
		for _, text := range []string{`{"header":{"event_id":"1", "event_type":"a"},"n":1.10}`, `{"uuid":"1","event":{"type":"a"}}`} {
			r := sign(t, c, jsonMessage(text), now)
			res := expect(t, c, r, "")
			equal(t, "event", fmt.Sprintf("%s %s %s", res.ID, res.Type, res.Body.Raw), "1 a "+text)
			other := c
			other.VerificationToken = "another"
			expect(t, other, r, signature.CodeMismatch)
		}
		equal(t, "Handshake", expect(t, c, sign(t, c, jsonMessage(`{"type":"url_verification","challenge":"c"}`), now), "").Handshake, true)
		expect(t, c, signature.Request{Body: body([]byte(`{"uuid":"1"}`), jsonType)}, signature.CodeMissing)
	}
}

func TestFeishuTimeCannotBeHiddenInTheNonce(t *testing.T) {
	s := signaturetest.NewSender("feishu")
	r := received(s.Event(hookURL, "one", now.Add(-30*24*time.Hour)))
	both := r.Header.Get("X-Lark-Request-Timestamp") + r.Header.Get("X-Lark-Request-Nonce")
	for cut := 1; cut <= len(both); cut++ {
		r.Header.Set("X-Lark-Request-Timestamp", both[:cut])
		r.Header.Set("X-Lark-Request-Nonce", both[cut:])
		expect(t, s.Config, r, signature.CodeStale)
	}
}

func TestFeishuTakesATimestampThatIsNoNumber(t *testing.T) {
	const stamp = "2026-09-21 22:13:20.1 +0800 CST"
	sum := sha256.Sum256([]byte(stamp + "n" + "key" + "{}"))
	header := http.Header{"X-Lark-Request-Timestamp": {stamp}, "X-Lark-Request-Nonce": {"n"}, "X-Lark-Signature": {hex.EncodeToString(sum[:])}}
	expect(t, config("feishu", "key"), signature.Request{Header: header, Body: body([]byte("{}"), jsonType)}, "")
}

func TestMailgunTokenIsSingleUseAndNeverPassedOn(t *testing.T) {
	var parts bytes.Buffer
	w := multipart.NewWriter(&parts)
	file, _ := w.CreateFormFile("attachment-1", "a.bin")
	_, _ = file.Write([]byte("\x00\xffhello\r\n"))
	_ = w.Close()
	c := config("mailgun", "key")
	for contentType, text := range map[string]string{jsonType: `{"event-data":{"id":"hello"}}`, formType: "subject=hello+%c3%ab", w.FormDataContentType(): parts.String()} {
		m := signature.Message{ContentType: contentType, Body: []byte(text)}
		r := sign(t, c, m, now)
		res := expect(t, c, r, "")
		equal(t, "body", string(res.Body.Raw), text)
		forged := expect(t, c, withBody(r, strings.Replace(string(r.Body.Raw), "hello", "forged", 1)), "")
		equal(t, "the id of another event under the same signature", forged.ID, res.ID)
		if res.ID == "" || bytes.Contains(r.Body.Raw, []byte(res.ID)) || expect(t, c, sign(t, c, m, now), "").ID == res.ID {
			t.Errorf("the id %q is empty, shows the token, or is also another token's", res.ID)
		}
	}
	if window := verifier(t, c).MinDuplicateWindow(); window <= maxAge["mailgun"]+5*time.Minute {
		t.Errorf("a token is forgotten after %s, while its signature is still fresh", window)
	}
	twice := sign(t, c, jsonMessage(`{}`), now)
	expect(t, c, withBody(twice, strings.Replace(string(twice.Body.Raw), "}}", `},"signature":{}}`, 1)), signature.CodeMalformed)
}

func TestTwilio(t *testing.T) {
	c := config("twilio", "token")
	form := sign(t, c, signature.Message{URL: "https://example.com/in", ContentType: formType, Body: []byte("b=2&a=1")}, now)
	res := expect(t, c, form, "")
	equal(t, "reply", res.Reply.Header.Get("Content-Type")+string(res.Reply.Body), "text/xml<Response/>")
	for url, code := range map[string]string{
		"https://example.com:443/in": "", "https://me:pw@example.com/in": "", "https://example.com:8443/in": "",
		"http://example.com/in": signature.CodeMismatch, "https://example.com/in?x": signature.CodeMismatch,
	} {
		r := form
		r.URL = url
		expect(t, c, r, code)
	}
	expect(t, c, withBody(form, "b=2&a=1&c=%zz"), signature.CodeMismatch)

	get := sign(t, c, signature.Message{Method: http.MethodGet, URL: hookURL + "?Body=hi"}, now)
	equal(t, "the event of a GET", string(expect(t, c, get, "").Body.Raw), "Body=hi")
	expect(t, c, withBody(get, `{"signed":false}`), signature.CodeMismatch)
}

func TestGiteaKeepsOnlyWhatIsSigned(t *testing.T) {
	const pair = "payload=%7b%22action%22%3A%22opened%22%7D"
	c := config("gitea", "secret")
	form := sign(t, c, signature.Message{Type: "issues", ContentType: formType, Body: []byte(pair)}, now)
	get := sign(t, c, signature.Message{Type: "issues", Method: http.MethodGet, URL: hookURL + "?x=1&" + pair}, now)
	for _, r := range []signature.Request{form, withBody(form, "admin=1&"+pair+"&payload=%7B%7D"), get, withBody(get, "unsigned")} {
		res := expect(t, c, r, "")
		equal(t, "event", res.Type+" "+string(res.Body.Raw), "issues.opened "+pair)
	}
	expect(t, c, withBody(form, "other=1"), signature.CodeMalformed)
}

func TestAPublicKeyIsNoHMACKey(t *testing.T) {
	privateHex, publicHex := signature.NewKeys("discord")
	private, public := unhex(privateHex), toBase64(string(unhex(publicHex)))
	receiver := config("standard-webhooks", "whpk_"+public)
	for _, key := range [][]byte{private, private[:32]} {
		expect(t, receiver, sign(t, config("standard-webhooks", "whsk_"+toBase64(string(key))), jsonMessage(`{}`), now), "")
	}
	forged := sign(t, config("standard-webhooks", "whsec_"+public), jsonMessage(`{}`), now)
	expect(t, receiver, forged, signature.CodeMismatch)
	forged.Header.Set("Webhook-Signature", strings.Replace(forged.Header.Get("Webhook-Signature"), "v1,", "v1a,", 1))
	expect(t, receiver, forged, signature.CodeMismatch)
}

func TestUnsignedHandshakes(t *testing.T) {
	res := expect(t, config("standard-webhooks", "whsec_FAKE+TEST+KEY/NOT+REAL+000000000"), signature.Request{Header: http.Header{"Webhook-Challenge": {"fake-challenge-1"}}}, "")
	equal(t, "answer", res.Reply.Header.Get("Webhook-Challenge-Response"), "v1,b066C+gE8XcXwdx6Lm4xgFpwuNF1sCfHT0hnmBqCYdQ=")

	slack := config("slack", "secret")
	equal(t, "Handshake", expect(t, slack, signature.Request{Body: body([]byte("ssl_check=1&token=x"), formType)}, "").Handshake, true)
	expect(t, slack, signature.Request{Body: body([]byte(`{"type":"url_verification"}`), jsonType)}, signature.CodeMissing)

	meta := config("meta", "secret")
	ask := func(token string) signature.Request {
		return signature.Request{Method: http.MethodGet, URL: hookURL + "?hub.mode=subscribe&hub.challenge=%3Cb%3E&hub.verify_token=" + token}
	}
	expect(t, meta, ask(""), signature.CodeMissing)
	meta.VerificationToken = "tok"
	expect(t, meta, ask("secret"), signature.CodeMismatch)
	res = expect(t, meta, ask("tok"), "")
	equal(t, "answer", res.Reply.Header.Get("Content-Type")+string(res.Reply.Body), "text/plain; charset=utf-8<b>")
}

func TestGitLabSigningDoesNotFallBackToTheToken(t *testing.T) {
	secret := signature.NewSecret()
	r := signature.Request{Header: http.Header{"X-Gitlab-Token": {secret}}}
	expect(t, config("gitlab", secret), r, signature.CodeMissing)
	r.Header.Set("X-Gitlab-Token", "legacy")
	expect(t, config("gitlab", secret, "legacy"), r, "")
}

func TestIDsTypesAndReplies(t *testing.T) {
	for _, c := range []struct{ provider, body, want string }{
		{"discord", `{"id":"7","type":2}`, "202 interaction.application_command 7"},
		{"discord", `{"type":0}`, "204  "},
		{"slack", `{"type":"block_actions"}`, "200 block_actions "},
		{"slack", `{"event":{"type":"a"},"type":"event_callback","event_id":"1","more":[{"x":"]\"}"}]}`, "200 a 1"},
		{"slack", `{"type":"event_callback","event":{"event_id":"inner","type":"url_verification"}}`, "200 url_verification "},
		{"stripe", `{"type":"a","data":{"id":"x","type":"b"}}`, "200 a "},
		{"stripe", `{"type":"a","id":null,"x\"type":"b"}`, "200 a "},
		{"stripe", "{\n  \"id\": 9007199254740993,\n  \"type\": \"a\\u002eb\"\n}\n", "200 a.b 9007199254740993"},
		{"github", ` {"action":"opened"}`, "200 a.opened id-1"},
		{"github", `{"issue":{"action":"x"}}`, "200 a id-1"},
		{"meta", `{"object":"page","entry":[{"changes":[{"field":"a"}]},{"changes":[{"field":"b"}]}]}`, "200 page "},
		{"hubspot", `[{"eventId":1,"subscriptionType":"a"},{"eventId":2,"subscriptionType":"b"}]`, "200 batch "},
		{"sendgrid", `[{"event":"open","sg_event_id":"1"},{"event":"open"}]`, "200 open "},
	} {
		s := signaturetest.NewSender(c.provider)
		res := expect(t, s.Config, signedJSON(s, c.body), "")
		equal(t, c.provider+" "+c.body, fmt.Sprintf("%d %s %s", res.Reply.Status, res.Type, res.ID), c.want)
	}
}

func TestSendGridBatchesAreDuplicatesOnlyIfAllTheirEventsAre(t *testing.T) {
	s := signaturetest.NewSender("sendgrid")
	id := func(ids ...string) string {
		return expect(t, s.Config, signedJSON(s, `[{"sg_event_id":"`+strings.Join(ids, `"},{"sg_event_id":"`)+`"}]`), "").ID
	}
	if id("a", "b") != id("b", "a") || id("a", "b") == id("a") || id("a", "b") == id("a,b") {
		t.Error("the id does not stand for the set of events")
	}
}

func TestSigningKeepsTheProvidersOwnTypeHeader(t *testing.T) {
	c, m := config("gitlab", "token"), signature.Message{Type: "merge_request"}
	equal(t, "derived", sign(t, c, m, now).Header.Get("X-Gitlab-Event"), "Merge Request Hook")
	m.Headers = []signature.Header{{Name: "x-gitlab-event", Value: "System Hook"}}
	equal(t, "beside its own", sign(t, c, m, now).Header.Get("X-Gitlab-Event"), "")
	if _, err := signer(t, c).Sign(signature.Message{ID: "a\r\nX: b"}, now); err == nil {
		t.Error("a line break went into a header")
	}
}

func TestHMACDefaults(t *testing.T) {
	mac := hmac.New(sha256.New, []byte("secret"))
	mac.Write([]byte("1790000000.{}"))
	r := signature.Request{Body: body([]byte("{}"), jsonType), Header: http.Header{
		"X-Webhook-Signature": {"sha256=" + hex.EncodeToString(mac.Sum(nil))}, "X-Webhook-Timestamp": {"1790000000"},
		"X-Webhook-Id": {"1"}, "X-Webhook-Event": {"a"}, "Authorization": {"Bearer x"},
	}}
	res := expect(t, config("hmac", "secret"), r, "")
	equal(t, "event", fmt.Sprintln(res.ID, res.Type, res.Headers), "1 a [{X-Webhook-Event a} {X-Webhook-Id 1}]\n")
	r.Header.Set("X-Webhook-Signature", "sha256="+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	expect(t, config("hmac", "secret"), r, signature.CodeMalformed)
}

func TestShopifysNewerHeaderDecides(t *testing.T) {
	c := config("shopify", "secret")
	r := sign(t, c, jsonMessage(`{}`), now)
	right, wrong := r.Header.Get("X-Shopify-Hmac-Sha256"), base64.StdEncoding.EncodeToString(make([]byte, sha256.Size))
	r.Header = http.Header{"Shopify-Hmac-Sha256": {right}, "X-Shopify-Hmac-Sha256": {wrong}}
	expect(t, c, r, "")
	r.Header = http.Header{"Shopify-Hmac-Sha256": {wrong}, "X-Shopify-Hmac-Sha256": {right}}
	expect(t, c, r, signature.CodeMismatch)
}

func TestAnActionIsFoundAtAnyPlaceInTheBody(t *testing.T) {
	c := config("github", "secret")
	for before := range 70 {
		for after := range 40 {
			m := jsonMessage(`{"a":"` + strings.Repeat("n", before) + `","action":1` + strings.Repeat(" ", after) + `}`)
			m.Type = "issues"
			equal(t, "type", expect(t, c, sign(t, c, m, now), "").Type, "issues.1")
		}
	}
}
