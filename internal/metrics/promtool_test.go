//go:build services

package metrics_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

const examples = "../../examples/prometheus/"

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "promtool", args...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, out)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPromtoolAcceptsAScrape(t *testing.T) {
	t.Parallel()
	g := busyGateway(t, storetest.SQLite.New(t))
	promtool(t, g.As(gatewaytest.AdminToken, http.MethodGet, "/metrics", "").Expect(http.StatusOK).Body, "check", "metrics")
}

func TestEachExampleRuleFiresOnItsTroubleAndNotBefore(t *testing.T) {
	t.Parallel()
	const cases = "testdata/alerts_test.yml"
	promtool(t, "", "check", "config", "--syntax-only", examples+"prometheus.yml")
	promtool(t, "", "check", "rules", examples+"alerts.yml")
	promtool(t, "", "test", "rules", cases)
	for _, rule := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, examples+"alerts.yml"), -1) {
		if !strings.Contains(read(t, cases), `alertname="`+rule[1]+`"`) {
			t.Errorf("%s has no case for %s", cases, rule[1])
		}
	}
}

func TestTheRulesAndTheManualNameTheSeriesThatExist(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, storetest.SQLite.New(t), "")
	page, manual := g.As(gatewaytest.AdminToken, http.MethodGet, "/metrics", "").Body, read(t, "../../docs/monitoring.md")
	// A selector with one exact label is also the start of a sample's line.
	for _, name := range regexp.MustCompile(`hooklab_\w+(\{\w+="\w+"\})?`).FindAllString(read(t, examples+"alerts.yml")+manual, -1) {
		if !regexp.MustCompile(`(?m)^(# TYPE )?` + regexp.QuoteMeta(name) + `[ {]`).MatchString(page) {
			t.Errorf("a scrape has no %s", name)
		}
	}
	for _, family := range regexp.MustCompile(`# TYPE (\w+)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(manual, "`"+family[1]+"`") {
			t.Errorf("the manual lacks %s", family[1])
		}
	}
}
