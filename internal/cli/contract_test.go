package cli

import (
	"bytes"
	"strings"
	"testing"
)

func TestContractCommands(t *testing.T) {
	amongFiles(t, map[string]string{
		"v1.json":     "\uFEFF{\"type\":\"object\",\r\n\"required\":[\"id\"]}\r\n",
		"v2.json":     `{"type":"order.created","headers":["X-Trace"],"max_bytes":"1KiB","schema":{"type":"object","required":["id","total"]}}`,
		"broken.json": `{"type":"text"}`,
		"order.json":  "\uFEFF{\"id\":1}\r\n",
		"cloud.json":  `{"specversion":"1.0","id":"1","source":"s","type":"t","data":{}}`,
	})
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"check v1.json", 0, "v1.json: valid\n"},
		{"check v1.json order.json", 0, "order.json: valid\n"},
		{"check v2.json order.json -", 1, "  header X-Trace: is required\n  total: is required\n-: "},
		{"check v2.json - --header X-Trace:1 --json", 0, `{"file":"-","valid":true}`},
		{"check v2.json order.json --json", 1, `"valid":false,"status":422,"code":"contract_violation"`},
		{"check v1.json cloud.json --header Content-Type:application/cloudevents+json", 1, "id: is required"},
		{"check broken.json", 1, "broken.json: invalid_contract"},
		{"check v1.json absent.json", 1, "absent.json"},
		{"check v1.json - --header X", 2, "--header"},
		{"diff v2.json v1.json", 0, "v1.json: compatible\n"},
		{"diff v1.json v2.json", 1, "  total: is now required\n"},
		{"diff v1.json v2.json --json", 1, `{"compatible":false,"breaks":[{"path":"header X-Trace"`},
		{"diff v1.json", 2, "--help"},
	} {
		var out bytes.Buffer
		status := Run(t.Context(), strings.Fields("contract "+c.args), strings.NewReader(`{"id":1,"total":2}`), &out, &out)
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("%s gave %d: %s", c.args, status, &out)
		}
	}
}
