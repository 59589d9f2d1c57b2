package catalog_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/pipeline/route"
)

func TestInvalidResourcesListEveryMistake(t *testing.T) {
	n := newNode(t)
	create := func(body string) error { return second(n.ManageEndpoints().Create(n.ctx, actor, home, []byte(body))) }
	before := n.version()
	refused(t, create(`{"name":"a b","url":"https://u:hunter2@a.test","secret_env":"HOME","ca_file":"/etc/x","headers_env":{"A":"HOME"},
		"concurrency":"8","retry":["1s","x",null],"colour":1,"consumer":"a*","paused":1}`),
		catalog.CodeInvalid, "name", "url", "secret_env", "ca_file", "headers_env", "concurrency", "retry.1", "retry.2", "colour", "consumer", "paused")
	refused(t, create(`{"name":"a","url":"https://a.test","secret":"hunter2!","token":"hunter2hunter2"}`), catalog.CodeInvalid, "secret", "token")
	for _, body := range []string{"", "null", "[]", `{"name":`, "{\"name\":\"\xff\"}"} {
		refused(t, create(body), catalog.CodeInvalid, "")
	}
	refused(t, second(n.ManageRoutes().Create(n.ctx, actor, home, []byte(`{"name":"r","from":"x","to":"y","types":["a*"]}`))),
		catalog.CodeInvalid, "from", "to", "types.0")
	refused(t, second(n.ManageSources().Create(n.ctx, actor, home, []byte(`{"name":"d","type":"discord"}`))), catalog.CodeInvalid, "secret")
	refused(t, second(n.ManageSources().Create(n.ctx, actor, "nobody", []byte(`{}`))), catalog.CodeNotFound)
	equal(t, n.version(), before)
}

func TestAddressesAreGuarded(t *testing.T) {
	n := newNode(t)
	n.endpoint(`{"name":"a","url":"https://a.test"}`)
	refused(t, n.patch("a", `{"url":"https://inside.test","timeout":"x"}`), guard.Code, "url", "timeout")
	refused(t, n.patch("a", `{"url":"https://a.test","url":"http://a.test"}`), guard.Code, "url")
	const broker = `{"name":"q","type":"stomp","url":"stomp://inside.test","destination":"/queue/a"}`
	refused(t, second(n.ManageSources().Create(n.ctx, actor, home, []byte(broker))), guard.Code, "url")
	n.file("allow_networks: [10.0.0.0/8]")
	n.source(broker)
}

func TestPutIsSafeToRepeat(t *testing.T) {
	n := newNode(t)
	put := func(body string) (catalog.EndpointView, bool) {
		view, created, err := n.ManageEndpoints().Put(n.ctx, actor, home, "a", []byte(body))
		n.ok(err)
		return view, created
	}
	first, created := put(`{"url":"pull:","retry":[],"rate":5}`)
	equal(t, created && strings.HasPrefix(first.Secret, "whsec_") && n.EndpointByToken(first.Token) != nil, true)
	before := n.version()
	again, created := put(`{"url":"pull:","retry":[],"rate":5}`)
	equal(t, fmt.Sprint(created, again.Secret+again.Token, n.version()), fmt.Sprint(false, "", before))

	put(`{"url":"https://a.test"}`)
	e := n.Endpoint(home, "a")
	equal(t, e.ID == first.RecordID && e.Rate == 0 && len(e.Retry) == 10 && n.EndpointByToken(first.Token) == nil, true)
	equal(t, signsWith(e, "standard-webhooks", first.Secret, time.Now()), true)
	refused(t, n.patch("a", `{"name":"b","consumer":"acme"}`), catalog.CodeInvalid, "name", "consumer")
	refused(t, second(n.ManageEndpoints().Create(n.ctx, actor, home, []byte(`{"name":"a","url":"pull:"}`))), catalog.CodeNameTaken)
	refused(t, n.patch("b", `{}`), catalog.CodeNotFound)
}

func TestPatchMerges(t *testing.T) {
	n := newNode(t)
	n.endpoint(`{"name":"a","url":"https://a.test","timeout":"1s","retry":[],"circuit":{"failures":2,"pause":"1s"},"headers":{"A":"1","B":"2"}}`)
	n.ok(n.patch("a", `{"timeout":null,"circuit":{"pause":"2s"},"headers":{"A":null,"C":"3"},"paused":true}`))
	e := n.Endpoint(home, "a")
	equal(t, fmt.Sprint(e.Timeout, e.Retry, e.Circuit, e.Headers, e.Paused), "15s [] {2 2s} [{B 2} {C 3}] true")

	n.route(`{"name":"r","from":"hooklab","to":"a","when":[{"path":"n","equals":null}],"transform":[{"set":{"path":"v","value":{"z":1.10,"a":"<&>"}}}]}`)
	must(n.ManageRoutes().Patch(n.ctx, actor, home, "r", []byte(`{"order_by":"n"}`)))
	n = n.peer()
	planned := must(pipeline.Plan(&pipeline.Event{Body: payload.New([]byte(`{"n":null}`), "", "", 0)}, n.Routes(n.Source(home, "hooklab"), "")))
	equal(t, string(planned[0].Body), `{"n":null,"v":{"z":1.10,"a":"<&>"}}`)
}

func certificate() (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	der := must(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private))
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
}

func TestWriteOnlyValuesStayWithTheirHost(t *testing.T) {
	n := newNode(t)
	cert, key := certificate()
	tls := fmt.Sprintf(`"ca":%q,"client_cert":%[1]q,"client_key":%q`, cert, key)
	n.endpoint(`{"name":"web","url":"https://a.test/?page=1&token=hunter2","headers":{"X-Key":"hunter2"},` + tls + `}`)
	n.endpoint(`{"name":"bus","url":"stomp+tls://a.test","destination":"/queue/a","login":"me","passcode":"hunter2",` + tls + `}`)
	equal(t, n.Endpoint(home, "web").TLSKey, n.Endpoint(home, "bus").TLSKey)
	equal(t, len(n.Endpoint(home, "bus").Broker.TLS.Certificates), 1)

	before := n.version()
	for _, view := range must(n.ManageEndpoints().List(home, catalog.Filter{})).Items {
		shown := must(json.Marshal(view))
		if strings.Contains(string(shown), "hunter2") || strings.Contains(string(shown), "PRIVATE") || strings.Contains(string(shown), "whsec_") {
			t.Errorf("a secret is shown: %s", shown)
		}
		_, _, err := n.ManageEndpoints().Put(n.ctx, actor, home, view.Name, shown)
		n.ok(err)
	}
	equal(t, n.version(), before) // what was read can be written back

	refused(t, n.patch("web", `{"url":"https://b.test/"}`), catalog.CodeInvalid, "headers.X-Key", "client_key")
	refused(t, n.patch("web", `{"url":"https://a.test/x?token=[redacted]"}`), catalog.CodeInvalid, "url")
	refused(t, n.patch("bus", `{"url":"stomp+tls://a.test:1"}`), catalog.CodeInvalid, "passcode", "client_key")
	refused(t, n.patch("bus", fmt.Sprintf(`{"ca":%q}`, cert+key)), catalog.CodeInvalid, "ca")
	refused(t, n.patch("web", `{"sign_as":"token"}`), catalog.CodeInvalid, "secret")
	n.ok(n.patch("web", `{"sign_as":"token","secret":"hunter2"}`))
	n.ok(n.patch("web", `{"url":"https://A.test/other"}`))
	equal(t, n.Endpoint(home, "web").Headers[0].Value, "hunter2")
	n.ok(n.patch("bus", `{"url":"stomp+tls://b.test","passcode":"other","client_cert":null}`))
	equal(t, n.Endpoint(home, "bus").TLSKey != n.Endpoint(home, "web").TLSKey, true)
}

func TestConsumersGetOnlyTheirOwn(t *testing.T) {
	n := newNode(t)
	n.source(`{"name":"app","type":"application"}`)
	for name, consumer := range map[string]string{"none": "", "a": "cus_A", "b": "b@example.com", "all": "*"} {
		must(n.CreateEndpointWithRoutes(n.ctx, actor, home, catalog.EndpointSpec{Name: name, URL: "pull:", Consumer: consumer}, []catalog.RouteSpec{{From: "app"}}))
	}
	for consumer, want := range map[string]string{"": "none all", "cus_A": "a all", "cus_a": "all", "b@example.com": "b all"} {
		equal(t, n.targets("app", consumer), want)
	}
	for consumer, valid := range map[string]bool{"cus_A1": true, "a+b@example.com": true, "*": false, "": false, "a\nb": false, "a, b": false, "..": false} {
		equal(t, catalog.CheckConsumer(consumer) == nil, valid)
	}

	theirs := n.ManageEndpoints().Of("cus_A")
	equal(t, len(must(theirs.List(home, catalog.Filter{Consumer: "*"})).Items), 1)
	for _, name := range []string{"none", "b", "all"} {
		refused(t, second(theirs.Get(home, name)), catalog.CodeNotFound)
		refused(t, second(theirs.Pause(n.ctx, actor, home, name)), catalog.CodeNotFound)
		refused(t, theirs.Delete(n.ctx, actor, home, name), catalog.CodeNotFound)
		refused(t, second(n.EndpointSecret(n.ctx, actor, home, "cus_A", name)), catalog.CodeNotFound)
	}
	refused(t, second(theirs.Create(n.ctx, actor, home, []byte(`{"name":"x","url":"pull:","consumer":"*"}`))), catalog.CodeInvalid, "consumer")

	bad := []catalog.RouteSpec{{From: "app"}, {From: "app", Spec: route.Spec{Types: []string{"a*"}}}}
	refused(t, second(n.CreateEndpointWithRoutes(n.ctx, actor, home, catalog.EndpointSpec{URL: "pull:"}, bad)), catalog.CodeInvalid, "routes.1.types.0")
	equal(t, len(must(n.ManageEndpoints().List(home, catalog.Filter{})).Items), 4)
}

func TestNewResourceInheritsNothing(t *testing.T) {
	n := newNode(t)
	app := n.source(`{"name":"app","type":"application"}`)
	must(n.AddContract(n.ctx, actor, home, "app", []byte(`{"type":"a"}`), false))
	old := n.endpoint(`{"name":"a","url":"pull:"}`)
	n.route(`{"name":"r","from":"app","to":"a"}`)
	other := n.peer()

	n.ok(n.ManageEndpoints().Delete(n.ctx, actor, home, "a"))
	n.endpoint(`{"name":"a","url":"pull:"}`)
	n.ok(other.Sync(n.ctx))
	for _, n := range []*node{n, other} {
		equal(t, n.Endpoint(home, "a").ID != old.RecordID && n.EndpointByID(old.RecordID) == nil && n.EndpointByToken(old.Token) == nil, true)
		equal(t, n.targets("app", ""), "")
	}
	n.route(`{"name":"r","from":"app","to":"a"}`)
	n.ok(n.ManageSources().Delete(n.ctx, actor, home, "app"))
	n.source(`{"name":"app","type":"application"}`)
	equal(t, n.SourceByToken(app.Token) == nil && n.Contract(n.Source(home, "app"), "a") == nil, true)
	equal(t, len(must(n.ManageRoutes().List(home, catalog.Filter{})).Items), 0)
}

func TestListsPageAndFilter(t *testing.T) {
	n := newNode(t)
	n.source(`{"name":"app","type":"application"}`)
	for i := range 6 {
		n.endpoint(fmt.Sprintf(`{"name":"e%d","url":"pull:","consumer":"c%d","paused":%v}`, i, i%2, i == 3))
		n.route(fmt.Sprintf(`{"name":"r%d","from":%q,"to":"e%[1]d"}`, i, []string{"app", "hooklab", "hooklab"}[i%3]))
	}
	pages := func(f catalog.Filter) (text string) {
		for f.Limit = 2; ; text += "|" {
			page := must(n.ManageEndpoints().List(home, f))
			for _, e := range page.Items {
				text += e.Name
			}
			if f.Before = page.Next; page.Next == 0 {
				return text
			}
		}
	}
	equal(t, pages(catalog.Filter{}), "e5e4|e3e2|e1e0")
	equal(t, pages(catalog.Filter{Consumer: "c1"}), "e5e3|e1")
	equal(t, pages(catalog.Filter{Paused: new(true), Type: "pull"}), "e3")
	equal(t, pages(catalog.Filter{Type: "http"})+pages(catalog.Filter{Since: time.Now().Add(time.Hour)})+pages(catalog.Filter{Until: time.Unix(1e9, 0)}), "")
	for want, f := range map[string]catalog.Filter{
		"r3r0": {Source: "app"}, "r2": {Endpoint: "e2"}, "r5r1": {Source: "hooklab", Consumer: "c1"}, "": {Source: "nope", Consumer: "c1"},
	} {
		got := ""
		for _, r := range must(n.ManageRoutes().List(home, f)).Items {
			got += r.Name
		}
		equal(t, got, want)
	}
}
