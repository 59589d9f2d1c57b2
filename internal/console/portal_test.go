package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

type listed struct {
	Items []struct{ ID, Name, Consumer, From, To string }
}

func TestThePortalShowsAndChangesOnlyItsConsumersOwn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.Status(http.StatusBadRequest))
		g := gatewaytest.Start(t, db, openToTest+`
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints:
  - {name: own, url: "`+receiver.URL+`/own", consumer: ann}
  - {name: theirs, url: "`+receiver.URL+`/theirs", consumer: bob}
  - {name: archive, url: "`+receiver.URL+`/archive", consumer: "*"}
routes:
  - {name: a, from: app, to: own, transform: [{remove: margin}]}
  - {name: b, from: app, to: theirs}
  - {name: c, from: app, to: archive}
`)
		event := publish(g, "for.ann", `{"margin":"internal-figure","password":"hunter2-value","total":12}`, "Hooklab-Consumer", "ann")
		publish(g, "for.bob", `{}`, "Hooklab-Consumer", "bob")
		g.Await("four dead letters", func() bool { return strings.Count(g.Manage("GET", "deliveries?state=dead", "").Body, "dlv_") == 4 })

		portal, v := portalPath(t, g, gatewaytest.AdminToken, "ann", ""), &visitor{t: t, g: g}
		v.crawl(portal, func(p page) {
			p.hides("for.bob", "theirs", "archive", "internal-figure", "hunter2-value", "Replay", "/console/")
		})
		v.open(portal+"/deliveries").click("for.ann").says(`"total": 12`, "[redacted]", "HTTP 400").submit("retry").says("Sent again")
		v.await(v.await(portal+"/bulk?action=retry&endpoint=own", "Recover 1 dead letter").submit("start").path, "Finished")

		for _, name := range []string{"theirs", "archive"} {
			delivery := gatewaytest.Decode[listed](g.Manage("GET", "deliveries?endpoint="+name, "")).Items[0].ID
			for _, path := range []string{
				"endpoints/" + name, "endpoints/" + name + "/edit", "deliveries?endpoint=" + name, "bulk?action=retry&endpoint=" + name,
				"deliveries/" + delivery, "deliveries/" + delivery + "/body.json", "events/" + event, "tokens",
			} {
				v.get(portal + "/" + path).Expect(http.StatusNotFound)
			}
			for _, action := range []string{"reveal", "rotate", "test", "delete"} {
				v.send("POST", portal+"/endpoints/"+name, "do="+action).refused(http.StatusNotFound).hides("whsec_")
			}
			v.send("POST", portal+"/deliveries", "do=retry&delivery="+delivery).Expect(http.StatusNotFound)
			v.send("POST", portal+"/endpoints/"+name+"/edit", "do=save&url="+receiver.URL).Expect(http.StatusNotFound)
		}
		v.send("POST", portal+"/deliveries", "do=replay").Expect(http.StatusBadRequest)
		v.send("POST", portal+"/bulk?action=replay&endpoint=own", "do=start&as_of=2100-01-01T00:00:00Z").Expect(http.StatusForbidden)
		v.send("POST", portal+"/endpoints/own/edit", "do=save&url="+receiver.URL).refused(http.StatusConflict, "set up for you")
		g.As(strings.TrimPrefix(portal, "/portal/"), "GET", "/api/v1/tenants/default/endpoints", "").Expect(http.StatusUnauthorized)
		if v.cookie != "" {
			t.Errorf("the portal set the cookie %s", v.cookie)
		}
	})
}

func TestAConsumerSubscribes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, openToTest+`
sources: [{name: app, type: application, token_env: APP_TOKEN}, {name: github, type: github, secret_env: PROVIDER_SECRET}]
contracts: [{source: app, type: order.paid, description: Money came, schema: {required: [total]}}]
`)
		portal, v := portalPath(t, g, gatewaytest.AdminToken, "ann", ""), &visitor{t: t, g: g}
		form := v.open(portal).click("Add an endpoint").says("Money came", `"total"`)
		form.submit("save", "url", "pull:").refused(http.StatusUnprocessableEntity, "must be a URL")
		added := v.send("POST", portal+"/new/endpoint", "do=save&type=order.paid&consumer=*&name=chosen&from=github&url="+receiver.URL)
		secret := added.says("order.paid").copyable()
		routes := gatewaytest.Decode[listed](g.Manage("GET", "routes", "")).Items
		if len(routes) != 1 || routes[0].From != "app" || routes[0].Consumer != "ann" || routes[0].To == "chosen" {
			t.Fatalf("the customer's endpoint has the routes %+v", routes)
		}

		publish(g, "order.paid", `{"total":1}`, "Hooklab-Consumer", "bob")
		publish(g, "refund.made", `{"total":2}`, "Hooklab-Consumer", "ann")
		added.click("Edit").submit("save", "types", "refund.*").says("order.paid refund.*")
		publish(g, "refund.made", `{"total":3}`, "Hooklab-Consumer", "ann")
		if got := receiver.Next().Body; got != `{"total":3}` {
			t.Errorf("the customer got %s", got)
		}
		if added.submit("reveal").copyable() != secret || added.submit("rotate", "grace", "0s").copyable() == secret {
			t.Error("the secret was not revealed, or not rotated")
		}

		id, developer := roleToken(g, "developer")
		lesser := portalPath(t, g, developer, "ann", `{"theme":"dark"}`) + "/endpoints/" + routes[0].To
		if p := v.open(lesser).hides("Reveal"); !strings.Contains(p.Body, `data-theme="dark"`) {
			t.Error("the link's theme is not the page's")
		}
		v.send("POST", lesser, "do=reveal").refused(http.StatusForbidden).hides("whsec_")

		signedIn(t, g, gatewaytest.AdminToken).open(home+"consumers").submit("save", "portal_origins", "https://a.example, https://b.example").says("Saved")
		g.Manage("DELETE", "tokens/"+id, "").Expect(http.StatusNoContent)
		brief := portalPath(t, g, gatewaytest.AdminToken, "ann", `{"expires_in":"1s"}`)
		g.Await("the link to expire", func() bool { return v.get(brief).Status != http.StatusOK })
		for _, path := range []string{lesser, brief} {
			h := v.get(path).refused(http.StatusUnauthorized, "link has expired").Header
			if !strings.HasSuffix(h.Get("Content-Security-Policy"), "frame-ancestors https://a.example https://b.example") || h.Get("Referrer-Policy") != "no-referrer" {
				t.Errorf("an expired link has the headers %v", h)
			}
		}
		v.get(portal[:len(portal)-4]).Expect(http.StatusUnauthorized)
		added.submit("delete").says("No endpoints yet")
	})
}
