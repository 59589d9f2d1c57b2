package api_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/problem"
)

// shown is what an answer shows once.
type shown struct{ ID, Token, Secret string }

func credential(r gatewaytest.Response, status int) shown {
	return gatewaytest.Decode[shown](r.Expect(status))
}

// tenant has an owner, and an application source named app.
type tenant struct {
	g                *gatewaytest.Gateway
	name, owner, app string
}

func newTenant(g *gatewaytest.Gateway, name string) *tenant {
	t := &tenant{g: g, name: name}
	t.owner = credential(g.As(gatewaytest.AdminToken, post, "/api/v1/tenants", `{"name":"`+name+`"}`), http.StatusCreated).Token
	t.app = credential(t.do(post, "sources", `{"name":"app","type":"application"}`), http.StatusCreated).Token
	return t
}

func (t *tenant) as(token, method, path, body string) gatewaytest.Response {
	return t.g.As(token, method, strings.TrimSuffix("/api/v1/tenants/"+t.name+"/"+path, "/"), body)
}

func (t *tenant) do(method, path, body string) gatewaytest.Response {
	return t.as(t.owner, method, path, body)
}

func (t *tenant) token(role string) shown {
	return credential(t.do(post, "tokens", `{"role":"`+role+`"}`), http.StatusCreated)
}

func (t *tenant) publish(eventType, body string, headers ...string) gatewaytest.Response {
	return t.g.As(t.app, post, "/api/v1/publish/"+eventType, body, append(headers, "Idempotency-Key", rand.Text())...)
}

func TestATenantSeesNothingOfAnotherUnderItsOwnPath(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, http.NotFound)
		g := gatewaytest.Start(t, db, appOnly)
		subscribe(g, "out", receiver.URL, "")
		event := publish(g, "a", "{}")
		delivery := awaitDeliveries(g, "state=dead", 1)[0].ID
		token := credential(g.Manage(post, "tokens", `{"role":"viewer"}`), http.StatusCreated)

		other := newTenant(g, "other")
		for _, route := range []string{
			"GET events/" + event, "POST events/" + event + "/replay", "GET deliveries/" + delivery, "GET deliveries/" + delivery + "/attempts",
			"POST deliveries/" + delivery + "/retry", "GET endpoints/out", "POST endpoints/out/test", "DELETE routes/out", "DELETE tokens/" + token.ID,
		} {
			method, path, _ := strings.Cut(route, " ")
			other.do(method, path, "").Refused(http.StatusNotFound, "not_found")
		}
		for _, list := range []string{"events", "deliveries", "deliveries?state=dead", "deliveries?endpoint=out", "deliveries?event_id=" + event, "endpoints", "routes"} {
			if got := other.do(get, list, "").Expect(http.StatusOK).Body; got != `{"items":[],"next":null}`+"\n" {
				t.Errorf("%s gave %s", list, got)
			}
		}
		other.do(post, "sources", `{"name":"copy","type":"application","token":"`+gatewaytest.AppToken+`"}`).Refused(http.StatusConflict, "token_taken")
		other.do(patch, "", `{"quota":{"backlog":1}}`).Refused(http.StatusForbidden, "forbidden")
	})
}

func TestTokensRotateAndAreRevoked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		acme := newTenant(gatewaytest.Start(t, db, ""), "acme")
		old := acme.token("viewer")
		next := credential(acme.do(post, "tokens/"+old.ID+"/rotate", ""), http.StatusOK)
		for _, token := range []string{old.Token, next.Token} {
			acme.as(token, get, "events", "").Expect(http.StatusOK)
		}
		acme.do(del, "tokens/"+old.ID, "").Expect(http.StatusNoContent)
		for _, token := range []string{old.Token, next.Token, acme.app} {
			acme.as(token, get, "events", "").Refused(http.StatusUnauthorized, "unauthorized")
		}

		app := credential(acme.do(post, "sources/app/rotate", ""), http.StatusOK).Token
		acme.publish("a", "{}").Expect(http.StatusAccepted)
		acme.do(post, "sources/app/rotate", `{"revoke_old":true}`).Expect(http.StatusOK)
		acme.publish("a", "{}").Refused(http.StatusUnauthorized, "unauthorized")
		acme.app = app
		acme.publish("a", "{}").Expect(http.StatusAccepted)
	})
}

func TestEveryChangeIsAudited(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, http.NotFound)
		g := gatewaytest.Start(t, db, appOnly)
		owner := credential(g.Manage(post, "tokens", `{"role":"owner"}`), http.StatusCreated)
		subscribe(g, "out", receiver.URL, "")
		event := publish(g, "a", "{}")
		delivery := awaitDeliveries(g, "state=dead", 1)[0].ID
		for _, c := range []struct{ method, path, body, action, subject string }{
			{post, "deliveries/" + delivery + "/retry", "", "delivery.retry", delivery},
			{post, "events/" + event + "/replay", "", "event.replay", event},
			{post, "endpoints/out/test", "", "endpoint.test", "out"},
			{get, "endpoints/out/secret", "", "endpoint.read_secret", "out"},
			{post, "endpoints/out/rotate", "", "endpoint.rotate", "out"},
			{post, "endpoints/out/pause", "", "endpoint.pause", "out"},
			{patch, "endpoints/out", `{"timeout":"1s"}`, "endpoint.update", "out"},
			{post, "sources/app/contracts", `{"type":"a","schema":true}`, "contract.create", "app/a@1"},
			{del, "routes/out", "", "route.delete", "out"},
		} {
			if got := g.As(owner.Token, c.method, "/api/v1/tenants/default/"+c.path, c.body); got.Status/100 != 2 {
				t.Fatalf("%s: %d %s", c.path, got.Status, got.Body)
			}
			if got := items[manage.AuditEntry](g, "audit")[0]; got.Actor != owner.ID || got.Action != c.action || got.Subject != c.subject {
				t.Errorf("after %s %s the newest entry is %+v", c.method, c.path, got)
			}
		}
	})
}

func TestNoCustomerGetsOrSeesAnothersEvent(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, appOnly)
		for name, consumer := range map[string]string{"a1": "a", "a2": "a", "b": "b", "all": "*", "none": ""} {
			subscribe(g, name, receiver.URL+"/"+name, `,"consumer":"`+consumer+`"`)
		}
		g.Manage(post, "events/"+publish(g, "t", `"a"`, "Hooklab-Consumer", "a")+"/replay", "").Expect(http.StatusAccepted)
		publish(g, "t", `"b"`, "Hooklab-Consumer", "b")
		publish(g, "t", `"none"`)
		all := awaitDeliveries(g, "state=delivered", 10)
		for range all {
			if got := receiver.Next(); got.Path != "/all" && !strings.HasPrefix(got.Path[1:], strings.Trim(got.Body, `"`)) {
				t.Errorf("%s got %s", got.Path, got.Body)
			}
		}
		g.Manage(patch, "endpoints/b", `{"consumer":"a"}`).Refused(http.StatusUnprocessableEntity, catalog.CodeInvalid)

		// A consumer does not see even its own event on the way to an endpoint of the tenant's.
		a := manage.ConsumerCaller("default", "a")
		var seen, own []string
		for q := (manage.DeliveryQuery{Paging: manage.Paging{Limit: 3}}); ; {
			page, err := g.Service.Deliveries(t.Context(), a, "default", q)
			if err != nil {
				t.Fatal(err)
			}
			for _, d := range page.Items {
				seen = append(seen, d.ID)
			}
			if q.Cursor = page.Next; q.Cursor == "" {
				break
			}
		}
		for _, d := range all {
			_, readErr := g.Service.Delivery(t.Context(), a, "default", d.ID)
			_, secretErr := g.Service.EndpointSecret(t.Context(), a, "default", d.Endpoint)
			_, testErr := g.Service.TestEndpoint(t.Context(), a, "default", d.Endpoint, manage.TestEvent{})
			_, replayErr := g.Service.Replay(t.Context(), a, "default", d.EventID, manage.Replay{})
			want := "[not_found not_found not_found forbidden]"
			if d.Endpoint == "a1" || d.Endpoint == "a2" {
				own, want = append(own, d.ID), "[   forbidden]"
			}
			if got := fmt.Sprint(codes(readErr, secretErr, testErr, replayErr)); got != want {
				t.Errorf("for a delivery to %s, consumer a got %s", d.Endpoint, got)
			}
		}
		if !slices.Equal(seen, own) || len(own) != 4 {
			t.Errorf("consumer a lists %v, and has %v", seen, own)
		}
	})
}

func codes(errs ...error) (all []string) {
	for _, err := range errs {
		all = append(all, problem.Code(err))
	}
	return all
}
