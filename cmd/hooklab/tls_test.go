//go:build unix

package main_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/internal/testenv"
	"github.com/hooklab/hooklab/signature"
)

func TestTLSIsServedAndSIGHUPReloadsAGoodCertificateOnly(t *testing.T) {
	t.Parallel()
	p := gatewaytest.NewProcess(t).Configure(storetest.SQLite.New(t), "sources: [{name: sms, type: twilio, secret_env: PROVIDER_SECRET}]")
	p.Args = append(p.Args, "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	renew := func() {
		trusting, err := testenv.IssueCertificate(p.Dir)
		if err != nil {
			t.Fatal(err)
		}
		p.Trust(trusting)
	}
	// Twilio signs the URL, so this also shows that the gateway knows its scheme.
	send := func() gatewaytest.Response { return p.Hook("sms", "twilio", signature.Message{Body: []byte(`{}`)}) }

	p.Launch()
	if status := p.Wait(); status != 1 || !strings.Contains(p.Logged(), "cert.pem: no such file") {
		t.Errorf("without its files it exited with %d", status)
	}
	renew()
	p.Start()
	send().Expect(http.StatusOK)

	renew()
	if got := send(); !strings.Contains(got.Body, "unknown authority") {
		t.Errorf("before the reload came %d %s, want the old certificate", got.Status, got.Body)
	}
	p.Signal(syscall.SIGHUP)
	p.AwaitLog("the certificate was reloaded")
	send().Expect(http.StatusOK)

	if err := os.WriteFile(filepath.Join(p.Dir, "key.pem"), []byte("half written"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Signal(syscall.SIGHUP)
	p.AwaitLog("the certificate was not reloaded")
	send().Expect(http.StatusOK)
	if strings.Contains(p.Logged(), "handshake") {
		t.Error("a client's failed handshake was logged")
	}
}
