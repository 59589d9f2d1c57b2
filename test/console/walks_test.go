//go:build services

package console

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

const markup = `<img src=x onerror=alert(1)><script>alert(2)</script>`

func verify(t *testing.T, secret string, got gatewaytest.Received) {
	t.Helper()
	webhook, err := standardwebhooks.NewWebhook(secret)
	if err == nil {
		err = webhook.Verify([]byte(got.Body), got.Header)
	}
	if err != nil {
		t.Errorf("the secret on the page does not verify the delivery: %v", err)
	}
}

func TestTheFirstRunEndsInADeliveredEvent(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	if err := os.Symlink(gatewaytest.Binary(t), filepath.Join(bin, "hooklab")); err != nil {
		t.Fatal(err)
	}
	app := gatewaytest.NewReceiver(t, nil)
	g := gatewaytest.Start(t, storetest.SQLite.New(t), "")
	b := newTab(t, g.URL)
	b.open(g.SignInLink())
	b.see("Deliver your first event")
	b.screenshot("first-run")
	b.click("Create them")
	b.see("Waiting for an event", "Waiting for a delivery")
	b.screenshot("first-run-waiting")

	for _, command := range b.read(".command pre") {
		shell := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(command, "http://localhost:3000/webhooks", app.URL+" --count 1", 1))
		shell.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "no_proxy=127.0.0.1")
		if out, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
	b.see("Received order.paid", "Delivered, signed, to my-app")
	verify(t, b.read(".revealed code")[1], app.Next())
	b.click("Open the overview")
	b.see("100%", "All is well", "application-to-my-app")
}

func TestAFailureIsFoundAndRecoveredByKeyboard(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			http.Error(w, "no: "+markup, http.StatusBadRequest)
		}
	})
	g := gatewaytest.Start(t, storetest.SQLite.New(t), gatewaytest.OneEndpoint(receiver.URL))
	b := newTab(t, g.URL)
	b.open(g.URL + "/")
	b.screenshot("sign-in")
	ask[bool](b, `() => document.activeElement.name === "token" || null`)
	b.press(gatewaytest.AdminToken + kb.Enter)
	b.see("No events yet")
	if cookies := ask[string](b, `() => document.cookie`); cookies != "" {
		t.Errorf("a script can read %q", cookies)
	}

	b.press("ge")
	b.see("Each one shows here as it arrives")
	g.Publish("order.paid", `{"id":7615917337495251231,"note":"`+markup+`"}`, "User-Agent", "agent "+markup).Expect(http.StatusAccepted)
	b.see("order.paid Dead")
	b.tabTo("order.paid")
	g.Publish("order.shipped", `{}`).Expect(http.StatusAccepted)
	b.see("order.shipped Dead")
	if focused := ask[string](b, `() => document.activeElement.textContent`); focused != "order.paid" {
		t.Errorf("a new row moved the focus to %.40q", focused)
	}
	b.slash()
	b.press("7615917337495251231" + kb.Enter)
	ask[bool](b, `() => location.search.includes("q=76") && document.querySelectorAll("tbody tr").length === 1 || null`)
	b.press("j" + kb.Enter)
	b.see(`"id": 7615917337495251231`, `"note": "`+markup, "agent "+markup, "HTTP 400", "no: "+markup)
	b.screenshot("event")

	mended.Store(true)
	b.tabTo("Overview")
	b.press(kb.Enter)
	b.see("Endpoint out has dead letters")
	b.tabTo("Review and recover")
	b.press(kb.Enter)
	b.see("out HTTP 400 2")
	b.tabTo("Recover all")
	b.press(kb.Enter)
	b.see("Recover 2 dead letters")
	b.screenshot("count")
	b.tabTo("Recover 2")
	b.press(kb.Enter)
	b.see("2 of 2", "Finished")
	b.screenshot("job")
	g.AwaitDeliveries(model.Delivered, 2)
	b.press("gl")
	b.see("No dead letters")
}

func TestListsGoOnAndDangerIsConfirmed(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, storetest.SQLite.New(t), gatewaytest.OneEndpoint("pull:"))
	for i := range 51 {
		g.Publish(fmt.Sprint("number.", i), `{}`).Expect(http.StatusAccepted)
	}
	b := newTab(t, g.URL)
	b.open(g.SignInLink())
	b.click("Events")
	b.click("Show older")
	b.see("number.50", "number.0", "Paused")
	b.click("number.0")
	b.click("Cancel")
	b.see("Confirm: cancel")
	g.AwaitDeliveries(model.Pending, 51)
	b.click("Confirm")
	b.see("Cancelled.")
	if query := ask[string](b, `() => location.search`); query != "" {
		t.Errorf("a reload would repeat %s", query)
	}
	b.click("Sign out")
	b.see("You are signed out")
}

func TestThePortalWorksInAFrameOnAnotherSite(t *testing.T) {
	t.Parallel()
	receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(http.StatusOK), gatewaytest.Status(http.StatusBadRequest)))
	var link atomic.Pointer[string]
	product := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><link rel="icon" href="/"><iframe src="%s" style="position:fixed;inset:0;width:100%%;height:100%%;border:0"></iframe>`,
			html.EscapeString(*link.Load()))
	})
	listed, unlisted := httptest.NewServer(product), httptest.NewServer(product)
	t.Cleanup(listed.Close)
	t.Cleanup(unlisted.Close)
	// To a browser, localhost and 127.0.0.1 are different sites.
	site := strings.Replace(listed.URL, "127.0.0.1", "localhost", 1)
	g := gatewaytest.Start(t, storetest.SQLite.New(t), `
allow_networks: [127.0.0.0/8]
portal_origins: ["`+site+`"]
sources: [{name: app, type: application, token_env: APP_TOKEN}]
contracts:
  - {source: app, type: order.paid, description: A customer has paid., schema: {required: [total]}}
  - {source: app, type: order.shipped, description: An order has left.}
`)
	link.Store(new(gatewaytest.Decode[struct{ URL string }](g.Manage("POST", "consumers/ann/portal", "").Expect(http.StatusCreated)).URL))

	b := newTab(t, g.URL, site, unlisted.URL)
	b.open(site + "/")
	b.see("No endpoints yet")
	b.screenshot("portal-empty")
	b.click("Add an endpoint")
	b.fill("url", receiver.URL)
	b.click("Schema")
	b.see(`"required": [ "total" ]`)
	b.click("order.paid")
	b.screenshot("portal-form")
	b.click("Save")
	first := b.read(".revealed code")[0]
	b.screenshot("portal-added")
	b.click("Send a test")
	b.screenshot("portal-test")
	b.click("Send")
	b.see("hooklab.test", "HTTP 200")
	verify(t, first, receiver.Next())

	for _, eventType := range []string{"order.shipped", "order.paid"} {
		g.Publish(eventType, `{"total":5,"card_token":"tok_hidden"}`, "Hooklab-Consumer", "ann").Expect(http.StatusAccepted)
	}
	receiver.Next()
	b.click(receiver.URL)
	b.click("Rotate")
	b.see("Rotate the secret")
	b.click("Rotate")
	second := b.read(".revealed code")[0]
	b.click("order.paid")
	b.see("HTTP 400", `"card_token": "[redacted]"`)
	b.click("Retry now")
	b.see("HTTP 200", "Attempt 2")
	if verify(t, second, receiver.Next()); second == first || receiver.Waiting() > 0 {
		t.Error("the secret stayed the same, or a type came that was not chosen")
	}

	b.open(unlisted.URL + "/")
	b.expectComplaint("frame-ancestors")
}
