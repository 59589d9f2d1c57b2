package server_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

func TestLogsAndViewsHoldNoSensitiveValue(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const hidden = "hunter2"
		const nested = `{"note":"readable","user":{"E-Mail":"hunter2","cards":[{"n":"hunter2"}],"list":[{"API_KEY":"hunter2"}]},"iban":"hunter2"}`
		receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Location", "/login?access_token="+hidden)
			w.WriteHeader(http.StatusFound)
			_, _ = io.WriteString(w, nested)
		})
		g := gatewaytest.Start(t, db, "redact: [iban]\n"+gatewaytest.OneEndpoint(receiver.URL+"/?api_key="+hidden))

		const form = "application/x-www-form-urlencoded"
		unparsed := "<password>" + hidden + "</password>"
		var seen strings.Builder
		for i, c := range []struct{ body, contentType, encoding, shown string }{
			{nested, "application/json", "identity", "readable"},
			{gzipped(t, nested), "application/json", "gzip", "readable"},
			{"note=readable&Phone_Number=" + hidden, form, "identity", "readable"},
			{"payload=" + url.QueryEscape(nested), form, "identity", "readable"},
			{unparsed, "text/xml", "identity", fmt.Sprintf("%x", sha256.Sum256([]byte(unparsed)))},
		} {
			m := signature.Message{ID: fmt.Sprint(i), Type: "push", ContentType: c.contentType, Body: []byte(c.body)}
			event := g.Hook("github?token="+hidden, "github", m, "Content-Encoding", c.encoding, "Authorization", "Bearer "+hidden,
				"Cookie", "a="+hidden, "X-User-Email", hidden, "X-Iban", hidden, "Referer", "https://example.com/?password="+hidden,
			).Expect(http.StatusOK).Header.Get("Hooklab-Event-Id")
			expectDelivery(t, receiver, c.body)
			view := g.Manage(http.MethodGet, "events/"+event, "").Expect(http.StatusOK).Body
			if seen.WriteString(view); !strings.Contains(view, c.shown) {
				t.Errorf("the view lacks %s: %s", c.shown, view)
			}
		}
		publish(t, g, nested)
		seen.WriteString(g.Publish("order.paid", nested+"x").Expect(http.StatusUnprocessableEntity).Body)
		seen.WriteString(g.As(hidden, http.MethodPost, "/api/v1/publish/a", nested).Expect(http.StatusUnauthorized).Body)

		paths := []string{"events", "deliveries", "endpoints", "sources"}
		for _, d := range g.AwaitDeliveries(model.Dead, 6) {
			paths = append(paths, "deliveries/"+d.ID.String(), "deliveries/"+d.ID.String()+"/attempts", "events/"+d.EventID.Text(model.EventPrefix))
		}
		for _, path := range paths {
			seen.WriteString(g.Manage(http.MethodGet, path, "").Expect(http.StatusOK).Body)
		}
		g.AwaitLog("http_302")
		all := seen.String() + g.Logged()
		for _, value := range []string{hidden, gatewaytest.AdminToken, gatewaytest.AppToken, gatewaytest.ProviderSecret, gatewaytest.EndpointSecret, "sha256="} {
			if at := strings.Index(all, value); at >= 0 {
				t.Errorf("%s is shown: …%s", value, all[max(0, at-200):at+len(value)])
			}
		}
	})
}

func TestWhatAReceiverRepeatsOfItsCredentialsIsHidden(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			key := strings.TrimPrefix(r.Header.Get("X-Door"), "v1.")
			_, password, _ := r.BasicAuth()
			w.Header().Set("Location", "/login?as="+url.QueryEscape(key))
			http.Error(w, fmt.Sprintln("Cannot POST", r.URL.Path, "with", key, strings.ReplaceAll(key, "/", `\/`), password), http.StatusNotFound)
		})
		g := gatewaytest.Start(t, db, `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints:
  - {name: door, url_env: HOOK, sign_as: token, auth: {header: X-Door, prefix: v1.}, secret_env: KEY}
  - {name: basic, url_env: HOOK, sign_as: token, auth: {username: me}, secret_env: KEY}
routes: [{name: door, from: app, to: door}, {name: basic, from: app, to: basic}]
`, gatewaytest.Env(map[string]string{"HOOK": receiver.URL + "/services/hunter2", "KEY": "open/hunter2+now"}))
		publish(t, g, `{}`)
		for _, d := range g.AwaitDeliveries(model.Dead, 2) {
			view := g.Manage(http.MethodGet, "deliveries/"+d.ID.String()+"/attempts", "").Body
			if strings.Contains(view, "hunter2") || !strings.Contains(view, "Cannot POST") {
				t.Errorf("the attempts are %s", view)
			}
		}
	})
}
