package cli

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

// shell runs command lines whose arguments hold no spaces.
type shell struct{ *testing.T }

// expect gives the standard output of a command, which must end with a status and print what a pattern matches.
func (s shell) expect(status int, line, pattern string) string {
	s.Helper()
	var stdout, stderr strings.Builder
	got := Run(s.Context(), strings.Fields(line), strings.NewReader(`{"from":"stdin"}`), &stdout, &stderr)
	if got != status || !regexp.MustCompile(pattern).MatchString(stdout.String()+stderr.String()) {
		s.Fatalf("%s gave %d, want %d and %s:\n%s%s", line, got, status, pattern, &stdout, &stderr)
	}
	return stdout.String()
}

func (s shell) field(line, path string) string {
	s.Helper()
	return gjson.Get(s.expect(0, line+" --json", `^\{.*\}\n$`), path).String()
}

// withGateway is not parallel, since commands read the process's environment.
func withGateway(t *testing.T, test func(s shell, g *gatewaytest.Gateway, receiver *gatewaytest.Receiver)) {
	for _, database := range storetest.Databases {
		t.Run(database.Name, func(t *testing.T) {
			receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(http.StatusNotFound)))
			g := gatewaytest.Start(t, database.New(t), "allow_networks: [127.0.0.0/8]")
			t.Setenv(urlVariable, g.URL)
			t.Setenv(tokenVariable, gatewaytest.AdminToken)
			t.Setenv(tenantVariable, "")
			test(shell{t}, g, receiver)
		})
	}
}

func TestAnEventIsPublishedFoundRetriedAndReplayed(t *testing.T) {
	withGateway(t, func(s shell, g *gatewaytest.Gateway, receiver *gatewaytest.Receiver) {
		s.Setenv("SHOP", s.field("sources create shop type=application", "token"))
		s.Setenv("AUTH", "Bearer hidden")
		s.expect(0, "endpoints create out consumer=c1 headers_env.Authorization=AUTH url="+receiver.URL, `secret +whsec_`)
		s.expect(0, "routes create all from=shop to=out types=order.*,refund", `\["order\.\*","refund"\]`)

		publish := "publish order.paid --body {\"n\":7615917337495251231,\"t\":\"\u202e\"} --token-env SHOP --consumer c1 --key k1"
		event := s.field(publish, "id")
		s.expect(0, publish, event+`\nduplicate +true`)
		s.expect(1, "publish order.paid - --token-env SHOP --consumer c1 --key k1", "idempotency_conflict")
		s.expect(1, "publish order.paid - --token-env SHOP --consumer=", "invalid_consumer")
		if got := receiver.Next().Header.Get("Authorization"); got != "Bearer hidden" {
			s.Errorf("the receiver got Authorization: %s", got)
		}
		delivery := g.AwaitDeliveries(model.Dead, 1)[0].ID.String()

		s.expect(0, "events --type order.* --since 5m", `^ID +RECEIVED_AT.*\n`+event+` .* shop +c1 +order.paid .*\n$`)
		s.expect(0, "events --until 1d --json", `^\{"items":\[\],"next":null\}\n$`)
		s.expect(0, "events get "+event, `(?s)7615917337495251231.*\\u202e.*`+delivery)
		s.expect(0, "deliveries --state dead", delivery+` .* dead +1 +http_404`)
		s.expect(0, "retry "+delivery, delivery)
		g.AwaitDeliveries(model.Delivered, 1)
		s.expect(0, "deliveries attempts "+delivery, `\n2 .* delivered .*\n1 .* failed +404`)
		s.expect(1, "retry "+delivery, `not_retryable.*\nTo send it again, replay`)
		s.expect(0, "replay "+event, `deliveries +1`)
		g.AwaitDeliveries(model.Delivered, 2)
		next := s.field("deliveries --limit 1", "next")
		s.expect(0, "deliveries --cursor "+next, `^ID.*\n`+delivery+`.*\n$`)
	})
}

func TestResourcesTokensTenantsAndContractsAreManaged(t *testing.T) {
	withGateway(t, func(s shell, _ *gatewaytest.Gateway, receiver *gatewaytest.Receiver) {
		unmarked := strings.Join(strings.Split(gatewaytest.EndpointSecret+"\r\n", ""), "\x00") + "\x00" // UTF-16
		s.Setenv("FROM_CRLF_FILE", gatewaytest.EndpointSecret+"\r")
		amongFiles(s.T, map[string]string{
			"secret": gatewaytest.EndpointSecret + "\r\n", "source.json": "\ufeff{\"type\":\"application\"}\r\n",
			"utf16": "\xff\xfe" + unmarked, "unmarked": unmarked, "latin1": "caf\xe9",
			"v1.json": `{"type":"object"}`, "v2.json": `{"type":"object","required":["id"]}`,
		})
		s.Setenv("ADMIN", gatewaytest.AdminToken)
		s.Setenv(tokenVariable, s.field("tenants create acme", "token"))
		s.Setenv("VIEWER", s.field("tokens create viewer name=ci", "token"))
		for _, step := range []struct {
			status        int
			line, pattern string
		}{
			{0, "whoami", `tenant +acme\nrole +owner`},
			{0, "tenants quota acme", "no limits"},
			{0, "tenants update acme quota.events_per_hour=5 --token-env ADMIN", "events_per_hour"},
			{0, "tenants quota acme", `\nevents_per_hour +0 +5\n`},
			{1, "events --tenant default", "not_found"},
			{0, "sources put app -f source.json", `token +hla_`},
			{0, "endpoints put out secret_file=secret retry=1s,2s circuit.failures=3 url=" + receiver.URL, `\["1s","2s"\]`},
			{0, "endpoints secret out --json", `"` + gatewaytest.EndpointSecret + `"`},
			{0, "sources create a type=github secret_file=utf16 --json", `"` + gatewaytest.EndpointSecret + `"`},
			{0, "sources create b type=github secret_env=FROM_CRLF_FILE --json", `"` + gatewaytest.EndpointSecret + `"`},
			{2, "sources create c type=github secret_file=unmarked", "does not hold UTF-8 text"},
			{2, "sources create c type=github secret_file=latin1", "does not hold UTF-8 text"},
			{0, "endpoints update out retry=[] circuit= --json", `"retry":\[\],"from_file"`},
			{0, "endpoints pause out", `paused +true`},
			{0, "endpoints --state paused --token-env VIEWER", `\nout `},
			{1, "endpoints resume out --token-env VIEWER", "forbidden"},
			{0, "endpoints test out", `delivery_id +dlv_`},
			{0, "endpoints rotate out grace=1h", "old_credential_until"},
			{1, "endpoints update out rate=fast timeout=soon", `timeout: .*rate: `},
			{2, "endpoints update out secret=hidden", "secret_env=VARIABLE"},
			{2, "endpoints update out headers.Authorization=hidden", "headers_env.Authorization=VARIABLE"},
			{2, "endpoints update out secret_env=UNSET_VARIABLE", "missing"},
			{2, "endpoints update out timeuot=1s", "timeout"},
			{2, "deliveries --consumer=", "--consumer is empty"},
			{0, "__complete endpoints delete o", `^out\n`},
			{0, "__complete endpoints update out sec", `^secret_env=`},
			{0, "__complete deliveries --state d", `dead\n`},
			{0, "completion bash", "__complete"},
			{0, "contract add app a v1.json", `version +1`},
			{1, "contract add app a v2.json", "id: is now required"},
			{0, "contract add app a v2.json --force", `version +2`},
			{0, "contract list app", `\na +2 .*\na +1 `},
			{0, "contract delete app a", "^$"},
			{0, "endpoints delete out", "^$"},
			{0, "audit --limit 1", `endpoint.delete +out`},
			{0, "rotate-key --token-env ADMIN", `\b0\n`},
			{0, "tokens revoke " + s.field("tokens", `items.#(name=="ci").id`), "^$"},
			{1, "whoami --token-env VIEWER", "unauthorized"},
		} {
			s.expect(step.status, step.line, step.pattern)
		}
	})
}

func TestPublishRetriesWithTheSameKeyAndBytes(t *testing.T) {
	busy := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(http.StatusServiceUnavailable),
		func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"id":"evt_1"}`) },
		gatewaytest.Status(http.StatusServiceUnavailable)))
	t.Setenv(tokenVariable, "token")
	shell{t}.expect(0, "publish a - --url "+busy.URL, "evt_1")
	first, second := busy.Next(), busy.Next()
	if key := first.Header.Get("Idempotency-Key"); key == "" || key != second.Header.Get("Idempotency-Key") || second.Body != `{"from":"stdin"}` {
		t.Errorf("sent %v, and then %v", first, second)
	}
	shell{t}.expect(1, "publish a - --retries 0 --url "+busy.URL, "Repeat with --key")
}

func TestTheLocalAdminTokenGoesToNoOtherGateway(t *testing.T) {
	other := gatewaytest.NewReceiver(t, nil)
	t.Setenv(tokenVariable, "")
	t.Setenv("HOOKLAB_ADMIN_TOKEN", gatewaytest.AdminToken)
	shell{t}.expect(2, "events --url "+other.URL, "set "+tokenVariable)
	if other.Waiting() > 0 {
		t.Error("a request was sent")
	}
}
