package cli

import (
	"bytes"
	"strings"
	"testing"
)

func TestCheckAndRouteTest(t *testing.T) {
	t.Setenv("HOOKLAB_CONFIG", "")
	amongFiles(t, map[string]string{
		"plain.yaml": "version: 1\nendpoints: [{name: a, url: 'pull:'}]\n",
		"push.json":  `{"ref":"main","id":7615917337495251231,"action":"opened"}`,
		"hooklab.yaml": `version: 1
sources:
  - {name: github, type: github, secret_env: UNSET_GITHUB_SECRET}
  - {name: stripe, type: stripe, secret_env: UNSET_STRIPE_SECRET}
  - {name: orders, type: application, token_env: UNSET_TOKEN}
  - {name: jobs, type: stomp, url: "stomp://broker.example", destination: /queue/jobs}
endpoints:
  - {name: ci, url: "https://ci.example"}
  - {name: acme, url: "https://acme.example", consumer: acme}
routes:
  - {name: prs, from: github, to: ci, types: [pull_request.opened], transform: [remove: ref]}
  - {name: tags, from: github, to: ci, when: [{path: ref, starts_with: v}]}
  - {name: paid, from: stripe, to: ci, types: [invoice.paid]}
  - {name: theirs, from: orders, to: acme}
  - {name: copies, from: jobs, to: ci, types: [job], transform: [copy: {from: absent, to: b}]}
contracts:
  - {source: orders, type: order.created, schema: {required: [total]}}
`,
	})
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"check plain.yaml", 0, "plain.yaml is valid: 0 sources, 1 endpoint,"},
		{"check hooklab.yaml", 1, "hooklab.yaml:4: sources.1.secret_env: the variable UNSET_STRIPE_SECRET is not set\n"},
		{"check absent.yaml", 1, "absent.yaml"},
		{"check", 2, "--help"},
		{"route-test --source github --type pull_request push.json", 0, `sends: {"id":7615917337495251231,"action":"opened"}`},
		{"route-test --source github --header X-GitHub-Event:issues push.json", 1, "type: issues.opened\n"},
		{"route-test --source github --type push push.json", 1, "tags -> ci: does not match\n  when.0: "},
		{"route-test --source stripe - --json", 0, `{"type":"invoice.paid","routes":[{"route":"paid","endpoint":"ci","matched":true}],"deliveries":1}`},
		{"route-test --source orders --type a push.json", 1, "consumer: the endpoint's is acme, and the event's is none"},
		{"route-test --source orders --type a --consumer acme push.json", 0, "sends the body as it came"},
		{"route-test --source orders --type order.created --consumer acme push.json", 1, "refused: contract_violation"},
		{"route-test --source orders --type a --consumer acme plain.yaml", 1, "refused: invalid_json"},
		{"route-test --source jobs --header type:job push.json", 1, "refused: transform_failed"},
		{"route-test --source nope push.json", 1, `no source "nope"`},
		{"route-test push.json", 2, "source"},
	} {
		var out bytes.Buffer
		status := Run(t.Context(), strings.Fields(c.args), strings.NewReader(`{"id":"evt_1","type":"invoice.paid"}`), &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("%s: status %d, want %d and %q in:\n%s", c.args, status, c.status, c.want, &out)
		}
	}
}
