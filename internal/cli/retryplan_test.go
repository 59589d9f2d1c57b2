package cli

import (
	"strings"
	"testing"
)

func TestRetryPlan(t *testing.T) {
	t.Setenv("HOOKLAB_CONFIG", "")
	amongFiles(t, map[string]string{"own.yaml": `version: 1
endpoint_defaults: {retry: [10s]}
endpoints:
  - {name: plain, url: "https://a.example", secret_env: UNSET_SECRET}
  - {name: once, url: "https://a.example", retry: []}
`})
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"", 0, "11 1d 3d3h35m35s 3d18h42m42s After attempt 11 fails"},
		{"--retry 1s,5s,1m", 0, "1 - 0s 0s 2 1s 1s 1.2s 3 5s 6s 7.2s 4 1m 1m6s 1m19.2s After"},
		{"--retry []", 0, "After attempt 1 fails"},
		{"--config own.yaml once", 0, "After attempt 1 fails"},
		{"--config own.yaml plain --json", 0, `{"attempt":2,"wait_seconds":10,"earliest_seconds":10,"latest_seconds":12}]}`},
		{"--config own.yaml absent", 2, `no endpoint "absent"`},
		{"--retry 1s,soon", 2, `"soon" is not a duration`},
		{"--retry 1s plain", 2, "not both"},
		{"plain", 1, "hooklab.yaml"},
	} {
		status, stdout, stderr := runWithBody(t, "", strings.Fields("retry-plan "+c.args)...)
		if status != c.status || !strings.Contains(strings.Join(strings.Fields(stdout+stderr), " "), c.says) {
			t.Errorf("%s: got %d\n%s%s", c.args, status, stdout, stderr)
		}
	}
}
