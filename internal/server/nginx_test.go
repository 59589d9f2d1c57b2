//go:build services

package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/internal/testenv"
	"github.com/hooklab/hooklab/signature"
)

func TestTheNginxExample(t *testing.T) {
	t.Parallel()
	site, err := os.ReadFile("../../deploy/nginx.conf")
	if err != nil {
		t.Fatal(err)
	}
	g := gatewaytest.Start(t, storetest.SQLite.New(t), "")
	proxy := testenv.Nginx(t, string(site), g.Addr().String())
	g.WriteConfig("public_url: " + proxy.URL + `
sources:
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
  - {name: sms, type: twilio, secret_env: PROVIDER_SECRET}
  - {name: keyed, type: token, secret_env: PROVIDER_SECRET, auth: {header: X_Api_Key}}
`)
	if err := g.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	g.URL = proxy.URL
	g.Trust(proxy.TLS)

	push(g, "1", jsonOfSize(2<<20)).Expect(http.StatusOK)
	push(g, "2", jsonOfSize(25<<20+1)).Refused(http.StatusRequestEntityTooLarge, "body_too_large")
	g.Hook("sms?to=%2B1%2f5&key=hush", "twilio", signature.Message{Body: []byte(`{}`)}).Expect(http.StatusOK)
	g.Do(http.MethodGet, "/portal/hush", "")
	g.Do(http.MethodPost, "/hooks/keyed", `{}`, "X_Api_Key", gatewaytest.ProviderSecret).Expect(http.StatusOK)
	expectStored(t, g, 3, 0)

	// nginx refuses this one itself, which is an error to it.
	g.Do(http.MethodPost, "/hooks/huge?key=hush", strings.Repeat(" ", 27<<20))
	g.Await("nginx's log", func() bool {
		log, _ := os.ReadFile(filepath.Join(proxy.Dir, "hooklab.log"))
		return strings.Contains(string(log), `/hooks/huge" 413`)
	})
	logs, _ := filepath.Glob(filepath.Join(proxy.Dir, "*.log"))
	for _, name := range logs {
		if log, err := os.ReadFile(name); err != nil || strings.Contains(string(log), "hush") {
			t.Errorf("%s has a secret, or cannot be read (%v):\n%s", name, err, log)
		}
	}
}
