package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

const (
	signInPath = "/console/-/sign-in"
	adminForm  = "do=sign-in&token=" + gatewaytest.AdminToken
	formType   = "application/x-www-form-urlencoded"
)

func TestSessions(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, gatewaytest.OneEndpoint("pull:"))
		v := &visitor{t: t, g: g}
		form := v.open(home + "events?type=a.b").says("Sign in")
		for _, wrong := range []string{"a-wrong-guess", gatewaytest.AppToken} {
			form.submit("sign-in", "token", wrong).refused(http.StatusUnauthorized, "not the admin token").hides(wrong)
		}
		if p := form.submit("sign-in", "token", gatewaytest.AdminToken+"\n"); p.path != home+"events?type=a.b" {
			t.Errorf("signing in led to %s, not to the page that was asked for", p.path)
		}

		g.Restart()
		_, ticket, _ := strings.Cut(v.cookie, "=")
		v.cookie = "hooklab_session_" + g.URL[strings.LastIndex(g.URL, ":")+1:] + "=" + ticket
		copied := *v
		v.open("/").says("Overview").submit("sign-out").says("You are signed out")
		copied.open(home + "events").says("Sign in")

		id, token := roleToken(g, "viewer")
		viewer := signedIn(t, g, token)
		g.Manage("DELETE", "tokens/"+id, "").Expect(http.StatusNoContent)
		viewer.open(home + "events").says("Sign in")

		link := strings.TrimPrefix(g.SignInLink(), g.URL)
		v.open(link).says("Overview")
		v.open(link).says("Overview")
		(&visitor{t: t, g: g}).get(link).refused(http.StatusUnauthorized, "has been used")
	})
}

func TestTheBrowserIsToldToProtectTheSession(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, storetest.SQLite.New(t), gatewaytest.OneEndpoint("pull:"))

	t.Run("the cookie", func(t *testing.T) {
		for origin, secure := range map[string]bool{g.URL: false, strings.Replace(g.URL, "http", "https", 1): true} {
			r := g.Do("POST", signInPath, adminForm, "Content-Type", formType, "Origin", origin).Expect(http.StatusSeeOther)
			c, err := http.ParseSetCookie(r.Header.Get("Set-Cookie"))
			if err != nil || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure != secure || strings.Contains(c.Value, gatewaytest.AdminToken) {
				t.Errorf("from %s, got the cookie %s", origin, r.Header.Get("Set-Cookie"))
			}
			g.Do("GET", "/api/v1/tenants/default/events", "", "Cookie", c.Name+"="+c.Value).Expect(http.StatusUnauthorized)
		}
	})
	t.Run("a form from another site", func(t *testing.T) {
		v := signedIn(t, g, gatewaytest.AdminToken)
		for _, from := range [][]string{
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}, {"Origin", "null"},
		} {
			v.send("POST", home+"endpoints/out", "do=pause", from...).refused(http.StatusForbidden, "another site")
			v.send("POST", signInPath, adminForm, from...).Expect(http.StatusForbidden)
			v.send("POST", signInPath, "do=sign-out", from...).Expect(http.StatusForbidden)
		}
		v.open(home + "endpoints/out?do=pause").says("Healthy")
		v.send("POST", home+"endpoints/out", "do=pause", "Origin", g.URL, "Sec-Fetch-Site", "same-origin").says("Resume")
	})
	t.Run("next stays in the console", func(t *testing.T) {
		for _, next := range []string{"https://other.example/", "//other.example", `/console/../\other.example`, "/console/..//other.example", "javascript:1"} {
			r := g.Do("POST", signInPath+"?next="+url.QueryEscape(next), adminForm, "Content-Type", formType).Expect(http.StatusSeeOther)
			if to := r.Header.Get("Location"); to != "/" {
				t.Errorf("next=%s led to %s", next, to)
			}
		}
	})
	t.Run("a stranger's form is small", func(t *testing.T) {
		g.Do("POST", signInPath, adminForm+"&more="+strings.Repeat("a", 64<<10), "Content-Type", formType).Expect(http.StatusRequestEntityTooLarge)
	})
}

func TestRolesAndTenants(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, gatewaytest.OneEndpoint("pull:"))
		event := publish(g, "order.paid", `{}`)
		_, viewerToken := roleToken(g, "viewer")
		viewer := signedIn(t, g, viewerToken)
		viewer.crawl(home+"overview", func(p page) {
			for _, button := range elements(p.root, "button") {
				// The form for the portal's origins is there, and disabled.
				if action := valueOf(button, "value"); action != "" && action != "sign-out" && action != "try" && p.path != home+"consumers" {
					t.Errorf("%s offers a viewer to %s", p.path, action)
				}
			}
		})
		for path, form := range map[string]string{
			"endpoints/out": "do=pause", "events/" + event: "do=replay", "tokens": "do=save&role=owner", "start": "do=set-up&type=stripe",
			"new/endpoint": "do=save&name=a&url=pull:", "consumers": "do=link&consumer=a", "quota": "do=save", "tenants": "do=save&name=a",
		} {
			viewer.send("POST", home+path, form).Expect(http.StatusForbidden)
		}
		_, developerToken := roleToken(g, "developer")
		signedIn(t, g, developerToken).send("POST", home+"endpoints/out", "do=reveal").refused(http.StatusForbidden, "owner").hides(gatewaytest.EndpointSecret)

		admin := signedIn(t, g, gatewaytest.AdminToken)
		owner := signedIn(t, g, admin.open(home+"tenants").submit("save", "name", "other").copyable())
		admin.open(home + "overview").click("other").says("Deliver your first event")
		owner.open("/").says("Deliver your first event").hides("/console/default")
		for _, path := range []string{home + "overview", home + "events/" + event, "/console/other/events/" + event, "/console/absent/events"} {
			owner.get(path).refused(http.StatusNotFound).hides("order.paid")
		}
	})
}
