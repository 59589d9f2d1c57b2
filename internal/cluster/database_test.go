//go:build services

package cluster_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/testenv"
)

func TestNodesStartTogetherOnAnEmptyDatabaseAndDeliver(t *testing.T) {
	bothWays(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		var (
			nodes    [3]*gatewaytest.Gateway
			starting sync.WaitGroup
		)
		for i := range nodes {
			starting.Go(func() { nodes[i] = gatewaytest.Start(t, db, gatewaytest.OneEndpoint(receiver.URL)) })
		}
		if starting.Wait(); t.Failed() {
			return
		}
		for _, g := range nodes {
			g.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
		}
		if nodes[0].AwaitDeliveries(model.Delivered, 3); receiver.Waiting() != 3 {
			t.Errorf("%d requests arrived, want 3", receiver.Waiting())
		}
	})
}

func TestANodeThatCannotReadTheDatabaseDoesNotStart(t *testing.T) {
	t.Parallel()
	db := testenv.PostgresURL(t)
	gatewaytest.Start(t, db, "").Stop()
	admin := connect(t, db)
	refused := func(key, want string) {
		t.Helper()
		o := server.Options{DB: db, Listen: "127.0.0.1:0", Log: io.Discard, Getenv: func(string) (string, bool) { return "", false }}
		gatewaytest.Env(map[string]string{server.AdminTokenVariable: gatewaytest.AdminToken, secret.KeyVariable: key})(&o)
		if _, err := server.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
		var nodes int
		if err := admin.QueryRow(`SELECT count(*) FROM nodes`).Scan(&nodes); err != nil || nodes > 0 {
			t.Errorf("%d nodes are left in the cluster: %v", nodes, err)
		}
	}
	refused("", "openssl rand -hex 32")
	refused(secret.NewKey(), "another encryption key")
	exec(t, admin, `UPDATE counters SET value = value + 1 WHERE name = 'schema'`)
	refused(secret.NewKey(), "run a newer hooklab")
}

func TestARestartOfTheDatabaseUnderLoadLosesNothingAndLogsLittle(t *testing.T) {
	t.Parallel()
	postgres, db := testenv.OwnPostgres(t, testenv.QuickPostgres...)
	receiver := gatewaytest.NewReceiver(t, nil)
	g := gatewaytest.Start(t, db, gatewaytest.OneEndpoint(receiver.URL))
	var (
		accepted, refused atomic.Int64
		owed              sync.Map
		senders           sync.WaitGroup
	)
	send := func(phase string, events int) {
		for sender := range 8 {
			senders.Go(func() {
				for n := range events {
					id := fmt.Sprint(phase, sender, "-", n)
					switch r := g.Hook("github", "github", push(id)); {
					case r.Status == http.StatusOK:
						owed.Store(string(push(id).Body), true)
						accepted.Add(1)
					case r.Status == http.StatusServiceUnavailable && r.Header.Get("Retry-After") != "":
						refused.Add(1)
					default:
						t.Errorf("got %d %s", r.Status, r.Body)
					}
				}
			})
		}
	}
	readyz := func(status int) {
		g.Await(fmt.Sprint("readyz to give ", status), func() bool { return g.Do("GET", "/readyz", "").Status == status })
	}
	defer senders.Wait()

	send("before", 50)
	g.Await("the first deliveries", func() bool { return receiver.Waiting() > 0 })
	postgres.Stop(t)
	senders.Wait()
	readyz(http.StatusServiceUnavailable)
	send("during", 25)
	if senders.Wait(); refused.Load() < 8*25 {
		t.Errorf("only %d events were refused", refused.Load())
	}
	postgres.Restart(t)
	readyz(http.StatusOK)
	before := accepted.Load()
	send("after", 5)
	if senders.Wait(); accepted.Load() != before+8*5 {
		t.Errorf("%d of 40 events were taken after the restart", accepted.Load()-before)
	}

	g.AwaitDeliveries(model.Delivered, len(g.Events()))
	for receiver.Waiting() > 0 {
		owed.Delete(receiver.Next().Body)
	}
	for body := range owed.Range {
		t.Errorf("%s was acknowledged and never arrived", body)
	}
	if log := g.Logged(); strings.Count(log, "\n")-strings.Count(log, `"level":"DEBUG"`) > 30 {
		t.Error("the log is flooded")
	}
}
