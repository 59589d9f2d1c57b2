package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

// markup has no space, comma or star, so that it also does as a consumer.
const markup = `"'></pre></textarea></title><marquee/onstart=alert(1)><script>alert(1)</script>`

// troubledGateway has one of everything, with markup wherever a user can put it. Its consumer is markup too.
func troubledGateway(t *testing.T, db, config string) *gatewaytest.Gateway {
	receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/"+markup)
		w.WriteHeader(http.StatusFound)
		fmt.Fprint(w, markup)
	})
	g := gatewaytest.Start(t, db, config+openToTest+gatewaytest.OneEndpoint(receiver.URL))
	quoted, _ := json.Marshal(markup)
	for _, create := range [][2]string{
		{"sources", `{"name":"made","type":"stripe","consumer":M}`},
		{"endpoints", `{"name":"made","url":"` + receiver.URL + `/?<marquee>","consumer":M}`},
		{"routes", `{"name":"made","from":"app","to":"made","when":[{"path":"a","not_equals":M}],"transform":[{"set":{"path":"b","value":M}}]}`},
		{"tokens", `{"role":"viewer","name":M}`},
		{"sources/app/contracts", `{"type":"order.paid","description":M,"schema":{"title":M}}`},
	} {
		g.Manage("POST", create[0], strings.ReplaceAll(create[1], ":M", ":"+string(quoted))).Expect(http.StatusCreated)
	}
	body := `{"` + strings.ReplaceAll(markup, `"`, `\"`) + `":"<marquee>","password":"hunter2-value"}`
	publish(g, url.PathEscape(markup), body, "Hooklab-Consumer", markup, "Idempotency-Key", markup, "User-Agent", markup)
	g.Hook("github", "github", signature.Message{ID: "1", Type: "push", Body: []byte(body)}, "X-GitHub-Hook-ID", markup).Expect(http.StatusOK)
	g.Do("POST", "/hooks/github", body, "X-Hub-Signature-256", markup).Expect(http.StatusUnauthorized)
	g.Await("two dead letters", func() bool { return strings.Count(g.Manage("GET", "deliveries?state=dead", "").Body, "dlv_") == 2 })
	return g
}

func checkPage(t *testing.T, p page) {
	t.Helper()
	policy := p.Header.Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none'; script-src 'self'; style-src 'self';") || strings.Contains(policy, "unsafe") ||
		!strings.HasSuffix(policy, "frame-ancestors 'none'") || p.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("%s has the headers %v", p.path, p.Header)
	}
	p.hides("hunter2-value", gatewaytest.AppToken, gatewaytest.ProviderSecret, gatewaytest.EndpointSecret, "ZgotmplZ")
	for _, n := range elements(p.root) {
		_, styled := attribute(n, "style")
		if n.Data == "marquee" || n.Data == "style" || styled || n.Data == "script" && n.FirstChild != nil {
			t.Errorf("%s has a %s that it should not", p.path, n.Data)
		}
	}
}

func TestEveryPageKeepsMarkupAsTextAndSecretsHidden(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := troubledGateway(t, db, "")
		v := signedIn(t, g, gatewaytest.AdminToken)
		var showing []string
		check := func(p page) {
			if checkPage(t, p); strings.Contains(p.text(), markup) {
				showing = append(showing, p.path)
			}
		}
		reached := v.crawl(home+"overview", check)
		portal := portalPath(t, g, gatewaytest.AdminToken, url.PathEscape(markup), "")
		(&visitor{t: t, g: g}).crawl(portal, check)
		check(v.open(home + "events?q=" + url.QueryEscape(markup)))
		check(v.open(home+"tester").submit("try", "source", "app", "type", "a", "consumer", markup, "body", markup))
		check(v.open(home+"new/source").submit("save", "name", markup, "more", markup))

		for _, path := range []string{"events/evt_", "deliveries/dlv_", "endpoints", "tokens", "contracts", "events?q="} {
			if !slices.ContainsFunc(showing, func(p string) bool { return strings.HasPrefix(p, home+path) }) {
				t.Errorf("%s does not show the markup as text", path)
			}
		}
		for _, path := range []string{"bulk", "dead-letters", "routes/made/edit", "sources/github", "contracts/app", "new/contract", "tenants", "audit"} {
			if !slices.Contains(reached, home+path) {
				t.Errorf("no link leads to %s", path)
			}
		}
		if !slices.Contains(showing, portal+"/catalogue") {
			t.Error("the portal's catalogue does not show the markup as text")
		}
	})
}

func TestEveryPageOfAnEmptyGatewayOpens(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, storetest.SQLite.New(t), "")
	v := signedIn(t, g, gatewaytest.AdminToken)
	v.crawl("/", func(p page) { checkPage(t, p) })
	v.crawl(portalPath(t, g, gatewaytest.AdminToken, "a", ""), func(p page) { checkPage(t, p) })
	v.get(home+"absent").refused(http.StatusNotFound, "no such page")
	v.get(home+"events?state=absent").refused(http.StatusUnprocessableEntity, "is not one of", "All sources")
	v.get(home+"overview?window=1y").refused(http.StatusUnprocessableEntity, "is not one of")
	v.open(home + "events?done=" + url.QueryEscape("Call this number")).hides("Call this number")
}

func TestAPathPrefixIsKeptByAssetsRedirectsCookiesAndPortalLinks(t *testing.T) {
	t.Parallel()
	const public, prefix = "https://example.com", "/tools/hooks"
	g := troubledGateway(t, storetest.SQLite.New(t), "public_url: "+public+prefix+"\n")
	// A proxy may strip the prefix or leave it, and may change Host.
	for _, root := range []string{"", prefix} {
		if to := g.Do("GET", root+home+"events", "").Header.Get("Location"); to != prefix+"/?next="+url.QueryEscape(prefix+home+"events") {
			t.Errorf("a visitor who is signed out is sent to %s", to)
		}
		r := g.Do("POST", root+signInPath, adminForm, "Content-Type", formType, "Origin", public).Expect(http.StatusSeeOther)
		if c, err := http.ParseSetCookie(r.Header.Get("Set-Cookie")); err != nil || c.Path != prefix || !c.Secure || r.Header.Get("Location") != prefix+"/" {
			t.Errorf("signing in at %q gave %v", root, r.Header)
		}
	}
	check := func(p page) {
		for _, n := range elements(p.root) {
			for _, name := range []string{"href", "src", "action", "data-self"} {
				if link := valueOf(n, name); link != "" && link != "#main" && !strings.HasPrefix(link, prefix+"/") {
					t.Errorf("%s links to %s", p.path, link)
				}
			}
		}
	}
	v := signedIn(t, g, gatewaytest.AdminToken)
	v.crawl(prefix+"/", check)
	v.crawl(portalPath(t, g, gatewaytest.AdminToken, url.PathEscape(markup), ""), check)
	if p := v.open(prefix + home + "endpoints/out").submit("pause"); p.path != prefix+home+"endpoints/out?done=paused" {
		t.Errorf("an action led to %s", p.path)
	}
	if link := v.open(home+"consumers").submit("link", "consumer", "a").copyable(); !strings.HasPrefix(link, public+prefix+"/portal/") {
		t.Errorf("the portal is at %s", link)
	}
	v.open(home + "sources").says(public + prefix + "/hooks/github")
}

func TestALargeNumberKeepsItsDigits(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const id, neighbour = "7615917337495251231", "7615917337495251232"
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, openToTest+"sources: [{name: app, type: application, token_env: APP_TOKEN}]")
		v := signedIn(t, g, gatewaytest.AdminToken)
		v.open(home+"new/endpoint").submit("save", "name", "out", "url", receiver.URL).says("Signing secret")
		for name, number := range map[string]string{"exact": id, "near": neighbour} {
			v.open(home+"new/route?from=app&to=out").submit("save", "name", name,
				"when", `[{"path": "id", "equals": `+number+`}]`, "transform", `[{"set": {"path": "by", "value": "<`+name+`>"}}]`,
			).says(`"equals": `+number).click("Edit").submit("save").says("Saved", `"equals": `+number)
		}
		body := `{"id":` + id + `}`
		v.open(home+"tester?source=app&type=a").submit("try", "body", body).says("1 delivery", `"id": `+id+`, "by": "<exact>"`, "No match")

		event := publish(g, "a", body)
		if got := receiver.Next().Body; got != `{"id":`+id+`,"by":"<exact>"}` {
			t.Errorf("the receiver got %s", got)
		}
		v.open(home+"events?q="+id).click("a").says(event, `"id": `+id).click("To out").says(`"id": ` + id + `, "by": "<exact>"`)
		v.open(home + "events?q=" + neighbour).says("No events match")
		if got := v.open(home + "events/" + event + "/body.json").Body; got != body {
			t.Errorf("the download is %s", got)
		}
	})
}

func TestSearchFindsWhatIsShownAndNothingRedacted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, gatewaytest.OneEndpoint("pull:"))
		oldest := publish(g, "user.created", `{"name":"Zoë Ångström","password":"hunter2-value"}`)
		for range 50 {
			publish(g, "filler", `{}`)
		}
		v := signedIn(t, g, gatewaytest.AdminToken)
		v.open(home+"events").hides(oldest).click("Show older").says(oldest, "Pending")
		v.open(home + "events?q=" + url.QueryEscape("ångström ZOË")).says(oldest)
		v.open(home + "deliveries?state=pending&endpoint=out").hides("user.created").click("Show older").says("user.created").hides("filler")
		v.open(home + "events?q=hunter2").says("No events match")
		v.open(home+"events?q="+oldest).says("Zoë Ångström", `"password": "[redacted]"`)
	})
}
