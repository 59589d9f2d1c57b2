package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/doctor"
	"github.com/hooklab/hooklab/signature"
)

// runWithBody runs a command with a body on standard input.
func runWithBody(t *testing.T, body string, args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = Run(t.Context(), args, strings.NewReader(body), &out, &errs)
	return status, out.String(), errs.String()
}

func TestVerifyGivesEveryVectorsVerdict(t *testing.T) {
	lines, err := os.ReadFile("../../signature/testdata/vectors.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(lines) {
		var v struct {
			Provider, Name, Secret, URL, Why string
			Headers                          map[string]string
			Body                             []byte `json:"body_base64"`
			Now                              int64
			Valid                            bool
		}
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		t.Setenv("SECRET", v.Secret)
		args := []string{"verify", "--provider", v.Provider, "--secret-env", "SECRET", "--url", v.URL, "--at", fmt.Sprint(v.Now), "--json", "-"}
		for name, value := range v.Headers {
			args = append(args, "--header", name+": "+value)
		}
		status, out, errs := runWithBody(t, string(v.Body), args...)
		var got doctor.Verdict
		if err := json.Unmarshal([]byte(out), &got); err != nil || got.Valid != v.Valid || got.Code != v.Why ||
			(got.Fix == "") != v.Valid || (status == exitOK) != v.Valid || status == exitUsage || strings.Contains(out, v.Secret) {
			t.Errorf("%s/%s: status %d, %s%s; want %t %q", v.Provider, v.Name, status, out, errs, v.Valid, v.Why)
		}
	}
}

func TestVerifyTakesWhatSignPrints(t *testing.T) {
	const at = "1790000000"
	for _, provider := range append(signature.Providers(), "svix") {
		signing, verifying := signature.NewKeys(provider)
		t.Setenv("SIGNING", signing)
		t.Setenv("VERIFYING", verifying)
		body, file := `{"webhookTimestamp":`+at+`000}`, filepath.Join(t.TempDir(), "body")
		if provider == "twilio" {
			body = "Body=hi"
		}
		common := []string{"--provider", provider, "--url", "https://example.com/in", "--at", at}
		for _, extra := range [][]string{nil, {"--body-out", file}} {
			_, headers, _ := runWithBody(t, body, append(append([]string{"sign", "--secret-env", "SIGNING", "-"}, common...), extra...)...)
			sent, source := body, "-"
			if extra != nil {
				source = file
			} else if provider == "mailgun" {
				sent, headers = headers, ""
			}
			if status, out, errs := runWithBody(t, sent, append([]string{"verify", "--secret-env", "VERIFYING", "--header", headers, source}, common...)...); status != exitOK {
				t.Errorf("%s %v: %s%s", provider, extra, out, errs)
			}
		}
	}
}

func TestSignatureCommands(t *testing.T) {
	const (
		secret  = "It's a Secret to Everybody"
		sum     = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
		header  = "X-Hub-Signature-256: sha256=" + sum
		hello   = "Hello, World!"
		saved   = "POST /in HTTP/1.1\nHost: example.com\nContent-Length: 13\n" + header + "\n\n" + hello + "\n"
		har     = `{"log":{"entries":[{"request":{"method":"GET"}},{"request":{"method":"POST","headers":[{"name":"x-hub-signature-256","value":"sha256=` + sum + `"}],"postData":{"text":"` + hello + `"}}}]}}`
		asUsual = " --provider github --secret-env SECRET "
	)
	t.Setenv("SECRET", secret)
	t.Setenv("FROM_CRLF_FILE", secret+"\r")
	t.Setenv("QUOTED", `"`+signature.NewSecret()+`"`)
	for _, c := range []struct {
		line, header, stdin string
		status              int
		want                string
	}{
		{"sign" + asUsual + "-", "", hello, exitOK, header + "\n"},
		{"sign --provider hmac --secret-env SECRET --set header=X-Sig -", "", hello, exitOK, "X-Sig: " + sum + "\n"},
		{"sign --provider hmac --secret-env SECRET --set colour=red -", "", hello, exitUsage, `unknown field "colour"`},
		{"sign --provider twilio --secret-env SECRET --url https://example.com/in -", "", "{}", exitOK, "in?bodySHA256="},
		{"sign --provider square --secret-env SECRET -", "", hello, exitUsage, "give --url"},
		{"sign --provider standard-webhooks --secret-env SECRET -", "", hello, exitFailure, "is not whsec_"},
		{"sign --provider gethub --secret-env SECRET -", "", hello, exitUsage, "github"},
		{"sign --provider github --secret-env UNSET_SECRET -", "", hello, exitUsage, "UNSET_SECRET is not set"},
		{"sign --provider github --secret-env whsec_abc -", "", hello, exitUsage, "not the secret"},
		{"sign --provider github --secret-env FROM_CRLF_FILE -", "", hello, exitOK, header + "\n"},
		{"verify --provider github --secret-env FROM_CRLF_FILE -", header, hello, exitFailure, "secret_whitespace"},
		{"verify" + asUsual + "-", header, "\xff\xfeH\x00", exitFailure, "is UTF-16"},
		{"verify" + asUsual + "-", header, hello, exitOK, "valid"},
		{"verify" + asUsual + "-", header, hello + "\n", exitFailure, "doctor  newline_added"},
		{"verify" + asUsual + "-", "nonsense", hello, exitUsage, "'Name: value'"},
		{"verify" + asUsual + "--request -", "", saved, exitOK, "valid"},
		{"verify" + asUsual + "-", "", saved, exitFailure, "give it as --request"},
		{"verify" + asUsual + "--at 1790000000000 -", header, hello, exitUsage, "not milliseconds"},
		{"verify" + asUsual + "--har -", "", har, exitOK, "valid"},
		{"verify" + asUsual + "--har - --entry 1", "", har, exitFailure, "signature_missing"},
		{"verify" + asUsual + "--request - -", "", saved, exitUsage, "give one of"},
		{"verify" + asUsual + "no-such-file", "", "", exitFailure, "no-such-file"},
		{"verify --provider svix --secret-env QUOTED --json -", "", hello, exitFailure, "quotes"},
		{"send" + asUsual + "--url ftp://127.0.0.1/ -", "", hello, exitUsage, "http://"},
		{"keygen", "", "", exitOK, "whsec_"},
		{"keygen discord", "", "", exitOK, "\nPUBLIC_KEY="},
	} {
		args := strings.Fields(c.line)
		if c.header != "" {
			args = append(args, "--header", c.header)
		}
		status, out, errs := runWithBody(t, c.stdin, args...)
		if all := out + errs; status != c.status || !strings.Contains(all, c.want) || strings.Contains(all, secret) || strings.Contains(all, "whsec_abc") {
			t.Errorf("%s: status %d, want %d and %q in:\n%s", c.line, status, c.status, c.want, all)
		}
	}
}

func TestSendPostsWhatAReceiverAccepts(t *testing.T) {
	for _, provider := range signature.Providers() {
		signing, verifying := signature.NewKeys(provider)
		v, err := signature.NewVerifier(signature.Config{Provider: provider, Secrets: []string{verifying}})
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if _, err := v.Verify(doctor.NewRequest(r.Method, "https://example.com"+r.RequestURI, r.Header, body), time.Now()); err != nil {
				http.Error(w, err.Error(), http.StatusUnauthorized)
			}
		}))
		other, _ := signature.NewKeys(provider)
		for secret, want := range map[string]string{signing: "200 OK", other: "signature_mismatch"} {
			t.Setenv("SECRET", secret)
			status, out, errs := runWithBody(t, `{"a":1}`, "send", "--provider", provider, "--secret-env", "SECRET",
				"--url", server.URL+"/in", "--public-url", "https://example.com/in", "-")
			if (status == exitOK) != (secret == signing) || !strings.Contains(out, want) {
				t.Errorf("%s: status %d, want %q in: %s%s", provider, status, want, out, errs)
			}
		}
		server.Close()
	}
}

func TestSendFollowsNoRedirect(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	defer server.Close()
	t.Setenv("SECRET", "s")
	status, out, _ := runWithBody(t, "{}", "send", "--provider", "github", "--secret-env", "SECRET", "--url", server.URL, "-")
	if status != exitFailure || !strings.Contains(out, "302 Found\nLocation: /login") {
		t.Errorf("status %d: %s", status, out)
	}
}

func TestReportHoldsNoCredential(t *testing.T) {
	t.Setenv("SECRET", "hidden-secret")
	saved := "POST /in/hidden-secret?access_token=hidden-1 HTTP/1.1\nHost: example.com\nX-Mac: hidden-2\nX-Shopify-Hmac-Sha256: hidden-3\nCookie: hidden-4\nX-Note: hidden-secret\n\n" +
		`{"user":{"email":"hidden-5","iban":"hidden-6"},"note":"hidden-secret","title":"<script>alert(1)</script>","n":9007199254740993}`
	status, page, errs := runWithBody(t, saved, "report", "--provider", "hmac", "--set", "header=X-Mac", "--secret-env", "SECRET", "--redact", "iban", "--request", "-")
	if status != exitOK || strings.Contains(page, "hidden-") || strings.Contains(page, "<script") {
		t.Errorf("status %d: %s%s", status, errs, page)
	}
	for _, want := range []string{"Refused: signature_malformed", "9007199254740993", "&lt;script&gt;", "X-Note"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
