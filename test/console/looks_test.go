//go:build services

package console

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/hooklab/hooklab/internal/demo"
	"github.com/hooklab/hooklab/test/browser"
)

// faults lists what spills over the side, has no name, or is too faint for WCAG's level AA.
const faults = `dark => {
	const found = new Set();
	const paint = Object.assign(document.createElement("canvas"), {width: 1, height: 1}).getContext("2d", {willReadFrequently: true});
	const known = new Map();
	const brightness = layers => {
		if (!known.has(layers.join())) {
			for (paint.fillStyle of layers) paint.fillRect(0, 0, 1, 1);
			const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(v => (v /= 255) <= .04045 ? v / 12.92 : ((v + .055) / 1.055) ** 2.4);
			known.set(layers.join(), .2126 * r + .7152 * g + .0722 * b + .05);
		}
		return known.get(layers.join());
	};
	const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : ["white"];
	if (brightness(behind(document.body)) < .5 !== dark) found.add("the theme is wrong");
	if (document.documentElement.scrollWidth > document.documentElement.clientWidth) found.add("the page scrolls sideways");
	for (const e of document.body.querySelectorAll(":not(tbody > tr:nth-child(n+9) *)")) {
		if (!e.checkVisibility()) continue;
		if (e.matches("a, button, input, select, textarea") && !(e.ariaLabel || e.labels?.length || e.matches("a, button") && e.innerText.trim())) found.add("no name: " + e.outerHTML);
		if (e.matches("table") && e.offsetWidth > e.parentElement.clientWidth + 1) found.add("a table is wider than its card");
		if ([...e.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim())) {
			const [back, front] = [behind(e), [...behind(e), getComputedStyle(e).color]].map(brightness);
			if (Math.max(back / front, front / back) < 4.5) found.add("too faint: " + e.localName + "." + e.className);
		}
	}
	return [...found];
}`

func TestEveryPageIsLegibleInLightAndDarkAndOnAPhone(t *testing.T) {
	t.Parallel()
	d, err := demo.Start(t.Context(), demo.Options{Listen: "127.0.0.1:0", Beat: 40 * time.Millisecond, Log: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if err := d.Stop(ctx); err != nil {
			t.Error(err)
		}
	})
	story, endStory := context.WithCancel(t.Context())
	defer endStory()
	portal, err := d.PortalLink(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	b, console := newTab(t, d.LocalURL()), d.LocalURL()+"/console/default/"
	looks := []struct {
		theme string
		width int64
	}{{"dark", 360}, {"light", 1360}}
	look := func(name string) {
		slices.Reverse(looks) // to start as the page was loaded
		for _, l := range looks {
			browser.Do(b.ctx, t, chromedp.EmulateViewport(l.width, 800))
			scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.theme}}
			if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme}); err != nil {
				t.Fatal(err)
			}
			if found := ask[[]string](b, faults, l.theme == "dark"); len(found) > 0 {
				t.Errorf("%s, %s at %d px: %q", name, l.theme, l.width, found)
			}
			b.screenshot(regexp.MustCompile(`\W+`).ReplaceAllString(name, "-") + "-" + l.theme)
		}
	}

	b.open(d.LocalURL() + "/")
	look("sign-in")
	d.Play(story, io.Discard)
	b.open(d.SignInLink())
	b.see("crm has dead letters", "acme-erp has dead letters", "Circuit open", "stripe is refusing")
	endStory()
	look("overview")
	for _, page := range strings.Fields(`start events deliveries dead-letters bulk?action=retry sources sources/stripe endpoints endpoints/warehouse
		endpoints/acme-erp/edit routes routes/new-customers tester contracts contracts/shop?type=order.paid consumers tokens quota audit tenants`) {
		b.open(console + page)
		look(page)
	}
	b.open(console + "deliveries?state=dead&endpoint=crm")
	b.click("customer.created")
	b.see("HTTP 400", "customer_id")
	look("delivery")
	b.click("evt_")
	b.see("To crm")
	look("event")
	for _, page := range strings.Fields(`endpoints endpoints/acme-erp new/endpoint deliveries catalogue`) {
		b.open(portal + "/" + page)
		look("portal/" + page)
	}

	b.open(console + "quota")
	b.click("Light or dark")
	b.open(console + "overview")
	if found := ask[[]string](b, faults, looks[1].theme == "light"); len(found) > 0 {
		t.Errorf("with the other theme chosen: %q", found)
	}
	b.screenshot("overview-chosen")
}
