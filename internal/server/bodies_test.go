package server_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

func TestABodyIsTheSameAtEveryAttemptAndReplay(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const body = ` {"z":1, "a":1.10,"h":"<&>","diff":"a\u0000b"}` + "\r\n"
		g, receiver := startOne(t, db, gatewaytest.InTurn(gatewaytest.Status(http.StatusInternalServerError)), "retry: [1h]")
		event := publish(t, g, body).ID
		id := expectDelivery(t, receiver, body, "Hooklab-Attempt", "1").Header.Get("Webhook-Id")
		waiting := awaitWaiting(g, 1)

		g.Restart()
		retryNow(t, g, waiting)
		expectDelivery(t, receiver, body, "Hooklab-Attempt", "2", "Webhook-Id", id)
		expect2xx(t, replay(g, event))
		if got := expectDelivery(t, receiver, body, "Hooklab-Attempt", "1", "Hooklab-Event-Id", event); got.Header.Get("Webhook-Id") == id {
			t.Error("a replay has the first delivery's id, so its receiver would drop it")
		}
	})
}

func TestLongNumbersKeepTheirDigits(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints: [{name: out, url: "`+receiver.URL+`"}]
routes:
  - {name: near, from: app, to: out, when: [{path: id, equals: 7615917337495251232}]}
  - {name: exact, from: app, to: out, when: [{path: id, equals: 7615917337495251231}], transform: [{set: {path: via, value: x}}]}
`)
		event := publish(t, g, `{"id":7615917337495251231}`).ID
		expectDelivery(t, receiver, `{"id":7615917337495251231,"via":"x"}`)
		expectStored(t, g, 1, 1)
		if view := g.Manage(http.MethodGet, "events/"+event, "").Body; !strings.Contains(view, "7615917337495251231") {
			t.Errorf("the view is %s", view)
		}
	})
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestAnyBodyArrivesAsItCameAndConditionsSeeInside(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, `
sources: [{name: github, type: github, secret_env: PROVIDER_SECRET}]
endpoints:
  - {name: main, url: "`+receiver.URL+`/main"}
  - {name: rest, url: "`+receiver.URL+`/rest"}
routes:
  - {name: main, from: github, to: main, when: [{path: ref, equals: refs/heads/main}]}
  - {name: rest, from: github, to: rest, when: [{path: ref, not_equals: refs/heads/main}]}
`)
		const toMain = `{"ref":"refs/heads/main"}`
		for i, c := range []struct{ body, contentType, encoding, path string }{
			{toMain, "application/json", "", "/main"},
			{gzipped(t, toMain), "application/json", "gzip", "/main"},
			{"payload=" + url.QueryEscape(toMain), "application/x-www-form-urlencoded", "", "/main"},
			{`{"ref":"refs/heads/main","pad":"` + strings.Repeat("x", 2*store.SmallBody) + `"}`, "application/json", "", "/main"},
			{"<ref>caf\xe9</ref>", "text/xml; charset=ISO-8859-1", "", "/rest"},
			{"\x00\xff\x1f\x8b", "application/octet-stream", "", "/rest"},
			{"", "text/plain", "", "/rest"},
		} {
			var headers []string
			if c.encoding != "" {
				headers = []string{"Content-Encoding", c.encoding}
			}
			m := signature.Message{ID: fmt.Sprint(i), Type: "push", ContentType: c.contentType, Body: []byte(c.body)}
			event := g.Hook("github", "github", m, headers...).Expect(http.StatusOK).Header.Get("Hooklab-Event-Id")
			expect2xx(t, replay(g, event)) // which reads it back from the store
			for range 2 {
				got := expectDelivery(t, receiver, c.body, "Content-Type", c.contentType, "Content-Encoding", c.encoding, "Content-Length", fmt.Sprint(len(c.body)))
				if got.Path != c.path {
					t.Errorf("%.40q went to %s, want %s", c.body, got.Path, c.path)
				}
			}
		}
	})
}

func TestABodyIsStoredOnceForAllEndpointsAndAttempts(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.Status(http.StatusInternalServerError))
		endpoints, routes := "endpoints:\n", "routes:\n"
		for i := range 10 {
			endpoints += fmt.Sprintf("  - {name: e%d, url: %q, retry: [0s, 0s, 0s, 0s]}\n", i, receiver.URL)
			routes += fmt.Sprintf("  - {name: r%d, from: app, to: e%[1]d}\n", i)
		}
		var engine store.Engine
		g := gatewaytest.Start(t, db, "sources: [{name: app, type: application, token_env: APP_TOKEN}]\n"+endpoints+routes,
			wrapEngine(func(e store.Engine) store.Engine { engine = e; return e }))
		body := `"` + strings.Repeat("x", 20_000) + `"`
		publish(t, g, body)
		if dead := g.AwaitDeliveries(model.Dead, 10); slices.ContainsFunc(dead, func(d model.Delivery) bool { return d.Attempts != 5 }) {
			t.Errorf("got %+v, want five attempts each", dead)
		}
		var stored int
		if err := engine.Reader().QueryRow(`SELECT sum(length(data)) FROM bodies`).Scan(&stored); err != nil || stored != len(body) {
			t.Errorf("got %d stored bytes and %v, want %d", stored, err, len(body))
		}
	})
}
