package catalog_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
)

const (
	orders = "sources: [{name: orders, type: application, token_env: [NEW_TOKEN, OLD_TOKEN]}]\n"
	ci     = "endpoints: [{name: ci, url: 'http://127.0.0.1:9/ci'}]\n"
)

func TestFileCompiles(t *testing.T) {
	n := newNode(t)
	n.file(`
public_url: https://hooks.test/in/
retention: 1d12h
quota: {bytes_per_hour: 1GiB}
sources:
  - {name: orders, type: application, token_env: [NEW_TOKEN, OLD_TOKEN], body_limit: 1024, on_refusal: keep}
  - {name: gh, type: github, secret_env: GH}
  - {name: jobs, type: stomp, url: "stomp://b.test:61613", destination: /queue/j, login: guest, passcode_env: PASS, id: [{header: k}]}
endpoints:
  - {name: plain, url: "http://127.0.0.1:9/"}
  - {name: tuned, url: "http://127.0.0.1:9/", rate: 120/m, retry: [], retry_on: [401, 3xx], circuit: {pause: 1s}, sign_as: github, secret_env: GH}
  - {name: bus, url: "stomp://b.test", destination: /queue/e, message: text}
  - {name: laptop, url: "pull:", token_env: PULL}
  - {name: slack, url_env: SLACK_URL}
routes: [{name: alerts, from: hooklab, to: slack}]
`)
	for _, n := range []*node{n, n.peer()} {
		equal(t, n.Settings().PublicURL, "https://hooks.test/in")
		equal(t, n.Settings().Retention, 36*time.Hour)
		equal(t, n.Tenant(home).Quota, catalog.Quota{BytesPerHour: 1 << 30})

		app, gh := n.Source(home, "orders"), n.Source(home, "gh")
		equal(t, n.SourceByToken("new_token"), app)
		equal(t, n.SourceByToken("old_token"), app)
		equal(t, n.SourceByToken("pull"), nil)
		equal(t, fmt.Sprint(app.BodyLimit, app.KeepRefused, app.Verifier(time.Now()) == nil), "1024 true true")
		equal(t, fmt.Sprint(gh.BodyLimit, gh.KeepRefused, gh.DuplicateWindow), "26214400 false 168h0m0s")
		jobs := n.BrokerSources()[0]
		equal(t, *jobs.Broker, catalog.Broker{URL: "stomp://b.test:61613", Destination: "/queue/j", Login: "guest", Passcode: "pass", Prefetch: 256})
		equal(t, jobs.KeepRefused && jobs.IDFields[0].Header == "k", true)

		plain, tuned := n.Endpoint(home, "plain"), n.Endpoint(home, "tuned")
		equal(t, fmt.Sprint(plain.Timeout, plain.Concurrency, plain.Gated, plain.Circuit, plain.Retry),
			"15s 64 false {0 0s} [5s 30s 5m0s 30m0s 2h0m0s 5h0m0s 10h0m0s 14h0m0s 20h0m0s 24h0m0s]")
		equal(t, fmt.Sprint(tuned.Rate, tuned.Gated, tuned.Circuit, tuned.Retry), "2 true {5 1s} []")
		equal(t, fmt.Sprint(tuned.RetryOn.Has(401), tuned.RetryOn.Has(399), tuned.RetryOn.Has(400), plain.RetryOn.Has(401)), "true true false false")
		equal(t, accepts(gh.Verifier(time.Now()), tuned.Signer(time.Now()), time.Now()), true)
		equal(t, n.Endpoint(home, "bus").Kind == catalog.KindSTOMP && n.Endpoint(home, "bus").Broker.Text, true)
		equal(t, n.EndpointByToken("pull").Kind, catalog.KindPull)
		equal(t, n.EndpointByToken("new_token"), nil)

		equal(t, n.targets("hooklab", ""), "slack")
		equal(t, n.Endpoint(home, "slack").URL, "https://slack.test/services/hunter2")
		equal(t, must(n.ManageEndpoints().Get(home, "slack")).URL, "https://slack.test/[redacted]")
	}
}

func TestUnchangedFileWritesNothing(t *testing.T) {
	const text = orders + ci + `routes: [{name: r, from: orders, to: ci, transform: [set: {path: a, value: "<"}]}, {name: s, from: hooklab, to: ci}]
contracts: [{source: orders, type: a, schema: {type: object}}]`
	n := newNode(t)
	n.file(text)
	must(n.ManageEndpoints().Pause(n.ctx, actor, home, "ci"))
	before := n.version()
	n.peer().file(text)
	equal(t, n.version(), before)

	var changed []string
	n.OnChange(func(c catalog.Change) { changed = append(changed, c.Kind+" "+c.Name+" "+n.Endpoint(home, "ci").URL) })
	n.file(strings.Replace(text, "/ci", "/moved", 1))
	n.ok(n.Sync(n.ctx))
	equal(t, fmt.Sprint(changed), "[endpoint ci http://127.0.0.1:9/moved]")
	equal(t, n.Endpoint(home, "ci").Paused, true)
}

func TestEndpointLeavesTheFileAndReturns(t *testing.T) {
	n := newNode(t)
	n.file(orders + ci)
	n.route(`{"name":"mine","from":"orders","to":"ci"}`)
	id, generated := n.Endpoint(home, "ci").ID, must(n.EndpointSecret(n.ctx, actor, home, "", "ci")).Secret

	n.file("")
	equal(t, n.EndpointByID(id) == nil && n.Dormant(id) && n.SourceByToken("new_token") == nil, true)
	equal(t, must(n.ManageRoutes().Get(home, "mine")).Active, false)

	n.file(orders + "endpoints: [{name: ci, url: 'http://127.0.0.1:9/ci', consumer: acme}]")
	equal(t, n.Endpoint(home, "ci").ID != id && n.Dormant(id), true)
	equal(t, n.targets("orders", "")+n.targets("orders", "acme"), "")

	n.file(orders + ci)
	for _, n := range []*node{n, n.peer()} {
		equal(t, n.Endpoint(home, "ci").ID, id)
		equal(t, n.targets("orders", ""), "ci")
		equal(t, signsWith(n.EndpointByID(id), "standard-webhooks", generated, time.Now()), true)
	}
}

func TestFileAndAPIKeepToTheirOwn(t *testing.T) {
	n := newNode(t)
	n.file(orders + ci)
	n.endpoint(`{"name":"mine","url":"https://a.test"}`)
	n.source(`{"name":"app","type":"application","token":"taken_token"}`)
	before := n.version()

	refused(t, n.tryFile("endpoints: [{name: mine, url: 'pull:'}]"), catalog.CodeNameTaken)
	refused(t, n.tryFile("sources: [{name: b, type: application, token_env: TAKEN_TOKEN}]"), catalog.CodeTokenTaken)
	refused(t, n.patch("ci", `{"timeout":"1s"}`), catalog.CodeFromFile)
	refused(t, n.ManageSources().Delete(n.ctx, actor, home, "orders"), catalog.CodeFromFile)
	refused(t, second(n.ManageEndpoints().Rotate(n.ctx, actor, home, "ci", nil)), catalog.CodeFromFile)
	equal(t, n.version(), before)

	n.file("sources: [{name: renamed, type: application, token_env: NEW_TOKEN}]")
	equal(t, n.SourceByToken("new_token").Name, "renamed")
	equal(t, n.SourceByToken("old_token"), nil)
	equal(t, n.Endpoint(home, "mine") != nil, true)
}

func TestDefaultsReachEveryEndpointAtOnce(t *testing.T) {
	n := newNode(t)
	n.endpoint(`{"name":"plain","url":"https://a.test"}`)
	n.endpoint(`{"name":"own","url":"https://a.test","timeout":"1s","rate":0,"circuit":{"failures":0},"headers":{"x-a":"own"}}`)
	other, guard := n.peer(), n.Settings().Guard

	n.file("endpoint_defaults: {timeout: 2s, rate: 5/s, circuit: {}, headers: {X-A: a, X-B: b}}")
	n.ok(other.Sync(n.ctx))
	for _, n := range []*node{n, other} {
		plain, own := n.Endpoint(home, "plain"), n.Endpoint(home, "own")
		equal(t, fmt.Sprint(plain.Timeout, plain.Gated, plain.Headers), "2s true [{X-A a} {X-B b}]")
		equal(t, fmt.Sprint(own.Timeout, own.Gated, own.Headers), "1s false [{x-a own} {X-B b}]")
	}
	equal(t, n.Settings().Guard, guard)

	n.file("endpoint_defaults: {sign_as: github}\nallow_http: true")
	equal(t, n.Settings().Guard != guard && n.Endpoint(home, "plain").Timeout == 15*time.Second, true)
	n.endpoint(`{"name":"legacy","url":"https://a.test","secret":"not base64!"}`)
	if err := n.tryFile(""); err == nil || !strings.Contains(err.Error(), `"legacy"`) {
		t.Errorf("defaults that an endpoint cannot sign with were taken: %v", err)
	}
	equal(t, signsWith(n.peer().Endpoint(home, "legacy"), "github", "not base64!", time.Now()), true)
}

func TestContractsInTheFile(t *testing.T) {
	n := newNode(t)
	n.file(orders + "contracts: [{source: orders, type: a, max_bytes: 1kB}]")
	n.file(orders + "contracts: [{source: orders, type: a, max_bytes: 1}]")
	equal(t, must(n.ContractsInForce(home))[0].Version, 2)
	refused(t, second(n.AddContract(n.ctx, actor, home, "orders", []byte(`{"type":"a"}`), true)), catalog.CodeFromFile)
	must(n.AddContract(n.ctx, actor, home, "orders", []byte(`{"type":"b"}`), false))

	n.file(orders)
	equal(t, n.Contract(n.Source(home, "orders"), "a"), nil)
	equal(t, n.Contract(n.Source(home, "orders"), "b") != nil, true)
}
