//go:build services

// Package doctorpage tests the doctor's offline page in Chromium.
package doctorpage

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
	"github.com/hooklab/hooklab/test/browser"
)

const hookURL = "https://hooks.example.com/hooks/in"

func TestPage(t *testing.T) {
	page := filepath.Join(t.TempDir(), "doctor.html")
	build := exec.Command("go", "run", "./internal/doctor/mkpage", page)
	build.Dir = "../.."
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	ctx := browser.Start(t)
	var requests atomic.Int32
	if err := chromedp.Listen(ctx, func(event any) {
		if e, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(e.Request.URL, "data:") {
			requests.Add(1)
		}
	}); err != nil {
		t.Fatal(err)
	}
	browser.Do(ctx, t, chromedp.Navigate("file://"+filepath.ToSlash(page)), chromedp.WaitEnabled(chromedp.ID("check")))

	t.Run("every provider verifies", func(t *testing.T) {
		for _, provider := range signature.Providers() {
			s := signaturetest.NewSender(provider)
			fill(ctx, t, s.Config, dump(t, s.Event(hookURL, "one", time.Now())))
			expectAnswer(ctx, t, "The signature is valid", s.Type)
		}
	})

	github := signaturetest.NewSender("github")
	signed := func(eventType, body string) string {
		return dump(t, github.Request(signature.Message{URL: hookURL, Type: eventType, Body: []byte(body)}, time.Now()))
	}
	t.Run("the doctor names a mistake", func(t *testing.T) {
		fill(ctx, t, github.Config, strings.Replace(signed("push", `{"a":1}`), `{"a":1}`, `{"a": 1}`, 1))
		answer := expectAnswer(ctx, t, "signature_mismatch", "json_reserialized")
		if strings.Contains(answer, github.Config.Secrets[0]) {
			t.Error("the answer shows the secret")
		}
		browser.Screenshot(ctx, t, "doctor")
	})
	t.Run("markup stays text", func(t *testing.T) {
		fill(ctx, t, github.Config, signed("<b>push</b>", `{}`))
		expectAnswer(ctx, t, "<b>push</b>")
	})
	t.Run("what is no request is explained", func(t *testing.T) {
		fill(ctx, t, github.Config, "hello")
		expectAnswer(ctx, t, "neither a HAR file nor an HTTP request")
	})
	t.Run("a file keeps its bytes", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "saved.http")
		if err := os.WriteFile(file, []byte(signed("push", "a\r\nb\n\xe9")), 0o600); err != nil {
			t.Fatal(err)
		}
		browser.Do(ctx, t, chromedp.SetUploadFiles(chromedp.ID("file"), []string{file}))
		expectAnswer(ctx, t, "The signature is valid")
	})
	t.Run("nothing leaves the page", func(t *testing.T) {
		if n := requests.Load(); n != 1 {
			t.Errorf("the tab made %d requests, want only the one for the page", n)
		}
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the page reached a server") }))
		defer server.Close()
		script := `fetch("` + server.URL + `", {mode: "no-cors"}).then(() => "sent", () => "blocked")`
		if got := browser.Get(ctx, t, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise)); got != "blocked" {
			t.Errorf("a fetch from the page was %s", got)
		}
	})
}

func dump(t *testing.T, r *http.Request) string {
	raw, err := httputil.DumpRequestOut(r, true)
	if err != nil {
		t.Fatal(err)
	}
	return string(raw)
}

func fill(ctx context.Context, t *testing.T, c signature.Config, request string) {
	t.Helper()
	const set = `(provider, secret, request) => {
		for (const [id, value] of Object.entries({provider, secret, request})) document.getElementById(id).value = value;
		return document.getElementById("provider").dispatchEvent(new Event("change"));
	}`
	browser.Get(ctx, t, chromedp.PollFunction[bool](set, chromedp.WithPollingArgs(c.Provider, c.Secrets[0], request)))
}

func expectAnswer(ctx context.Context, t *testing.T, wants ...string) string {
	t.Helper()
	browser.Do(ctx, t, chromedp.Click(chromedp.ID("check")), chromedp.WaitVisible(chromedp.ID("answer")))
	answer := browser.Get(ctx, t, chromedp.Text(chromedp.ID("answer")))
	for _, want := range wants {
		if !strings.Contains(answer, want) {
			t.Errorf("the answer %q lacks %q", answer, want)
		}
	}
	return answer
}
