package main_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestAStartWithNoSetupKeepsItsDataPrivate(t *testing.T) {
	t.Parallel()
	p := gatewaytest.NewProcess(t)
	p.Start()
	folder := filepath.Join(p.Dir, ".hooklab")
	p.AwaitLog(filepath.Join(".hooklab", server.AdminTokenFile))
	text, err := os.ReadFile(filepath.Join(folder, server.AdminTokenFile))
	if err != nil {
		t.Fatal(err)
	}
	token := strings.TrimSpace(string(text))

	p.Kill() // leaves the write-ahead log behind as well
	err = filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		want := fs.FileMode(0o600)
		if path == folder {
			want = fs.ModeDir | 0o700
		}
		if err == nil && info.Mode() != want && runtime.GOOS != "windows" { // which has no such modes
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	p.Start()
	p.Do(http.MethodGet, "/readyz", "").Expect(http.StatusOK)
	p.Do(http.MethodGet, "/api/v1/tenants/default/events", "").Expect(http.StatusUnauthorized)
	p.As(token, http.MethodGet, "/api/v1/tenants/default/events", "").Expect(http.StatusOK)
	if strings.Contains(p.Logged(), token) {
		t.Error("the admin token is in the output")
	}
}

func TestASecondServeOnOneSQLiteFileIsRefused(t *testing.T) {
	t.Parallel()
	receiver := gatewaytest.NewReceiver(t, nil)
	db := storetest.SQLite.New(t)
	first := gatewaytest.StartProcess(t, db, gatewaytest.OneEndpoint(receiver.URL+"/first"))
	second := gatewaytest.NewProcess(t).Configure(db, gatewaytest.OneEndpoint(receiver.URL+"/second"))
	second.Launch()
	if status := second.Wait(); status != 1 || !strings.Contains(second.Logged(), "in use by another hooklab") {
		t.Errorf("got exit status %d and %q", status, second.Logged())
	}
	first.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
	if got := receiver.Next(); got.Path != "/first" {
		t.Errorf("a delivery went to %s", got.Path)
	}
}
