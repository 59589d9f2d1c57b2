//go:build services

package main_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hooklab/hooklab/internal/cli"
	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/internal/testenv"
)

func expectMigrate(t *testing.T, from, to string, status int, texts ...string) {
	t.Helper()
	var out bytes.Buffer
	got := cli.Run(t.Context(), []string{"migrate", "--from", from, "--to", to}, nil, &out, &out)
	for _, text := range texts {
		if got != status || !strings.Contains(out.String(), text) {
			t.Fatalf("got status %d, want %d and %q in:\n%s", got, status, text, &out)
		}
	}
}

func TestMigrateMovesAKilledGatewayToPostgres(t *testing.T) {
	t.Parallel()
	var moved atomic.Bool
	receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		if !moved.Load() && r.Header.Get("Hooklab-Event-Type") == "doomed" {
			w.WriteHeader(http.StatusGone)
		}
	})
	from, to, config := storetest.SQLite.New(t), testenv.PostgresURL(t), `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints: [{name: out, url: "`+receiver.URL+`"}]
routes: [{name: all, from: app, to: out, order_by: key}]
`
	p := gatewaytest.StartProcess(t, from, config)
	token := gatewaytest.Decode[struct{ Token string }](p.Manage("POST", "tokens", `{"role":"viewer"}`).Expect(http.StatusCreated)).Token
	secret := p.Manage("GET", "endpoints/out/secret", "").Expect(http.StatusOK).Body
	first := p.Publish("doomed", `{"key":1}`, "Idempotency-Key", "k").Expect(http.StatusAccepted)
	doomed := receiver.Next().Header.Get("Webhook-Id")
	p.AwaitLog(`"state":"dead"`)
	p.Manage("POST", "endpoints/out/pause", "").Expect(http.StatusOK)
	queued := []string{`{"key":1,"n":1.10}`, `{"key":1,"pad":"` + strings.Repeat("é", 300_000) + `"}`, `{"key":1}`}
	for _, body := range queued {
		p.Publish("order.paid", body).Expect(http.StatusAccepted)
	}

	expectMigrate(t, from, to, 1, "in use by another hooklab")
	p.Kill()
	files := func() string {
		db, _ := os.ReadFile(from)
		log, err := os.ReadFile(from + "-wal")
		if len(log) == 0 {
			t.Fatal("the source has no log: ", err)
		}
		return string(db) + string(log)
	}
	before := files()
	expectMigrate(t, from, to, 0, "] 100%", "the counts match", "HOOKLAB_ENCRYPTION_KEY")
	if moved.Store(true); files() != before {
		t.Error("the source was changed")
	}

	g := gatewaytest.Start(t, to, config)
	g.As(token, "GET", "/api/v1/tenants/default/events", "").Expect(http.StatusOK)
	if g.Manage("GET", "endpoints/out/secret", "").Expect(http.StatusOK).Body != secret {
		t.Error("the endpoint has another secret")
	}
	type receipt struct{ ID string }
	again := g.Publish("doomed", `{"key":1}`, "Idempotency-Key", "k").Expect(http.StatusOK)
	if gatewaytest.Decode[receipt](again) != gatewaytest.Decode[receipt](first) {
		t.Errorf("the repeat of %s got %s", first.Body, again.Body)
	}
	queued = append(queued, `{"key":1,"new":true}`)
	g.Publish("order.paid", queued[3]).Expect(http.StatusAccepted)
	g.Manage("POST", "endpoints/out/resume", "").Expect(http.StatusOK)
	for _, want := range queued {
		if got := receiver.Next().Body; got != want {
			t.Errorf("got %.40s, want %.40s", got, want)
		}
	}
	g.Manage("POST", "deliveries/"+doomed+"/retry", "").Expect(http.StatusAccepted)
	if h := receiver.Next().Header; h.Get("Webhook-Id") != doomed || h.Get("Hooklab-Attempt") != "2" {
		t.Errorf("got %v, want the second attempt of %s", h, doomed)
	}

	expectMigrate(t, from, to, 0, "nothing was changed")
	g.AwaitDeliveries(model.Delivered, 5)
	expectMigrate(t, to, storetest.SQLite.New(t), 1, "in use by another hooklab")
}

func TestMigrateRefusesWhatIsNoDatabase(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	from, to := filepath.Join(dir, "hooklab.yaml"), filepath.Join(dir, "new.db")
	expectMigrate(t, from, to, 1, "no such database")
	expectMigrate(t, to, to, 2, "two databases")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("it made %v", left)
	}
	if err := os.WriteFile(from, []byte("version: 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expectMigrate(t, from, to, 1, "cannot be read as a HookLab database")
}
