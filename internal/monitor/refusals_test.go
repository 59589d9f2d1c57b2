package monitor_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

const oneHook = "sources: [{name: github, type: github, secret_env: PROVIDER_SECRET, body_limit: 1KiB}]"

func githubMAC(body string) string {
	mac := hmac.New(sha256.New, []byte(gatewaytest.ProviderSecret))
	mac.Write([]byte(body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func postSignedAs(g *gatewaytest.Gateway, signed, sent string, headers ...string) gatewaytest.Response {
	return g.Do(http.MethodPost, "/hooks/github", sent, append(headers,
		"Content-Type", "application/json", "X-GitHub-Event", "push", "X-Hub-Signature-256", "sha256="+githubMAC(signed))...)
}

func refusals(g *gatewaytest.Gateway) []manage.RefusalRecord {
	return get[manage.List[manage.RefusalRecord]](g, "sources/github/refusals").Items
}

func TestARefusalKeepsTheDoctorsFindingAndNoBody(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		nodes := startNodes(t, db, oneHook)
		const signed, sent = `{"note":"private"}`, `{"note":"private"}` + "\n"
		answer := postSignedAs(nodes[0], signed, sent).Refused(http.StatusUnauthorized, "signature_mismatch")
		if strings.Contains(answer.Body, "newline") {
			t.Errorf("the caller was told the finding: %s", answer.Body)
		}
		g := nodes[len(nodes)-1]
		g.Await("a finding", func() bool { r := refusals(g); return len(r) == 1 && r[0].Finding != nil })
		restart(nodes)
		r := refusals(g)[0]
		if r.Code != "signature_mismatch" || r.Status != http.StatusUnauthorized || r.Size != int64(len(sent)) || r.Count != 1 || r.At.IsZero() ||
			r.Digest != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(sent))) || r.Finding.Code != "newline_added" || r.Finding.Fix == "" {
			t.Errorf("got %+v with %+v", r, r.Finding)
		}
		shown := g.Manage(http.MethodGet, "sources/github/refusals", "").Body + nodes[0].Logged()
		for _, private := range []string{"private", gatewaytest.ProviderSecret, githubMAC(signed), githubMAC(sent)} {
			if strings.Contains(shown, private) {
				t.Errorf("%s is shown in %s", private, shown)
			}
		}
		g.Manage(http.MethodGet, "sources/absent/refusals", "").Expect(http.StatusNotFound)
	})
}

func TestAFloodLeavesFewRecordsAndHidesNoOtherRefusal(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, oneHook)
		postSignedAs(g, "", strings.Repeat("x", 2000)).Refused(http.StatusRequestEntityTooLarge, "body_too_large")
		const flood = 150
		for range 2 { // each start allows another burst of records
			for range flood {
				postSignedAs(g, "other", `{}`).Expect(http.StatusUnauthorized)
			}
			g.AwaitMetrics(map[string]float64{`hooklab_refusals_total{code="signature_mismatch"}`: flood})
			g.Restart()
		}
		records := refusals(g)
		if len(records) != store.RefusalsPerCode+1 {
			t.Fatalf("got %d records", len(records))
		}
		if oldest := records[store.RefusalsPerCode]; oldest.Code != "body_too_large" || oldest.Size != 2000 || oldest.Digest != "" {
			t.Errorf("got %+v", oldest)
		}
		if stored, err := g.Store.Refusals(t.Context(), g.Catalog.Source("default", "github").ID); err != nil || len(stored) != len(records) {
			t.Errorf("%d records are stored: %v", len(stored), err)
		}
		if lines := strings.Count(g.Logged(), `"msg":"refused"`); lines > flood/3 {
			t.Errorf("the log has %d lines of refusals", lines)
		}
		if got := get[manage.SLO](g, "slo").Refused; got != 2*flood+1 {
			t.Errorf("%d refusals were counted", got)
		}
	})
}
