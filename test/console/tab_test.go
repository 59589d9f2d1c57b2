//go:build services

// Package console tests the console and the portal in Chromium.
package console

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/test/browser"
)

// tab acts as a person would, on its page or on the frame that fills it. It fails its test on
// any error or warning in the console, any dialog, and any request to a site that it was not given.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

func newTab(t *testing.T, sites ...string) *tab {
	b := &tab{t: t, ctx: browser.Start(t)}
	complain := func(format string, values ...any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.complaints = append(b.complaints, fmt.Sprintf(format, values...))
	}
	if err := chromedp.Listen(b.ctx, func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			// Chromium's own page for a frame that it refuses has pictures in data: URLs.
			given := func(site string) bool { return strings.HasPrefix(e.Request.URL, site+"/") }
			if !slices.ContainsFunc(sites, given) && !strings.HasPrefix(e.Request.URL, "data:") {
				complain("an outside request: %s", e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			complain("an exception: %+v", e.ExceptionDetails.Exception)
		case *runtime.EventConsoleAPICalled:
			complain("a call of console.%s", e.Type)
		case *log.EventEntryAdded:
			if e.Entry.Level == "error" || e.Entry.Level == "warning" {
				complain("%s: %s", e.Entry.URL, e.Entry.Text)
			}
		case *page.EventJavascriptDialogOpening:
			complain("a dialog: %s", e.Message)
		}
	}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, complaint := range b.complaints {
			t.Error(complaint)
		}
	})
	return b
}

// expectComplaint waits for a complaint, and withdraws it.
func (b *tab) expectComplaint(words string) {
	b.t.Helper()
	b.await("a complaint of "+words, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		before := len(b.complaints)
		b.complaints = slices.DeleteFunc(b.complaints, func(c string) bool { return strings.Contains(c, words) })
		return len(b.complaints) < before
	})
}

func (b *tab) await(what string, done func() bool) {
	b.t.Helper()
	for deadline, tick := time.After(gatewaytest.Patience), time.Tick(25*time.Millisecond); !done(); {
		select {
		case <-tick:
		case <-deadline:
			var text string
			b.evaluate(&text, `() => location + "\n" + document.body.innerText`)
			b.t.Fatalf("gave up waiting for %s at %.2000s", what, text)
		}
	}
}

// evaluate calls a function beside the page's own scripts. It is false while there is no loaded page, or the function gives null.
func (b *tab) evaluate(result any, function string, arguments ...any) bool {
	tree, err := chromedp.Call(b.ctx, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return false
	}
	frame := tree.FrameTree
	if len(frame.ChildFrames) > 0 {
		frame = frame.ChildFrames[0]
	}
	world, err := chromedp.Call(b.ctx, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: frame.Frame.ID, WorldName: "test"})
	if err != nil {
		return false
	}
	values, _ := json.Marshal(append([]any{}, arguments...))
	call := fmt.Sprintf(`JSON.stringify(document.readyState === "complete" ? (%s)(...%s) ?? null : null)`, function, values)
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](call, func(p *runtime.EvaluateParams) { p.ContextID = world.ExecutionContextID }))
	return err == nil && text != "null" && json.Unmarshal([]byte(text), result) == nil
}

func ask[T any](b *tab, function string, arguments ...any) (result T) {
	b.t.Helper()
	b.await(fmt.Sprintf("%.60s %v", function, arguments), func() bool { return b.evaluate(&result, function, arguments...) })
	return result
}

func (b *tab) open(url string) {
	b.t.Helper()
	browser.Do(b.ctx, b.t, chromedp.Navigate(url))
}

// see waits until the page shows each text.
func (b *tab) see(texts ...string) {
	b.t.Helper()
	ask[bool](b, `texts => texts.every(text => document.body.innerText.replace(/\s+/g, " ").includes(text)) || null`, texts)
}

// read gives the text of each element that matches, once there is one.
func (b *tab) read(selector string) []string {
	b.t.Helper()
	return ask[[]string](b, `css => document.querySelector(css) && [...document.querySelectorAll(css)].map(e => e.textContent)`, selector)
}

// click clicks the first control whose text starts so, within the dialog if one is open.
func (b *tab) click(text string) {
	b.t.Helper()
	at := ask[[2]float64](b, `text => {
		const within = document.querySelector(":popover-open") ?? document.querySelector("main");
		const control = [within, document].flatMap(scope => [...scope.querySelectorAll("a, button, summary, label")])
			.find(e => e.checkVisibility() && (e.innerText.trim() || e.ariaLabel || "").startsWith(text));
		control?.scrollIntoView({block: "center"});
		const box = control?.getClientRects()[0];
		return box && [box.x + box.width / 2, box.y + box.height / 2];
	}`, text)
	browser.Do(b.ctx, b.t, chromedp.MouseClickXY(at[0], at[1]))
}

func (b *tab) fill(field, text string) {
	b.t.Helper()
	ask[bool](b, `name => { const e = document.getElementsByName(name)[0]; e?.focus(); return e === document.activeElement || null }`, field)
	if _, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) press(keys string) {
	b.t.Helper()
	browser.Do(b.ctx, b.t, chromedp.KeyEvent(keys))
}

// slash is one event, as from a keyboard. KeyEvent would send its character even after the page has taken the key.
func (b *tab) slash() {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		b.t.Fatal(err)
	}
}

// tabTo presses Tab until a control whose text starts so has the focus, and shows it.
func (b *tab) tabTo(text string) {
	b.t.Helper()
	for range 80 {
		b.press(kb.Tab)
		if ask[bool](b, `text => (e => e !== document.body && e.innerText?.trim().startsWith(text) && getComputedStyle(e).outlineStyle !== "none")(document.activeElement) ?? false`, text) {
			return
		}
	}
	b.t.Fatalf("Tab never reaches %q", text)
}

func (b *tab) screenshot(name string) { browser.Screenshot(b.ctx, b.t, name) }
