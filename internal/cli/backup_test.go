package cli

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func (s shell) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shell) copyFile(from, to string) {
	s.Helper()
	data, err := os.ReadFile(from)
	s.must(err)
	s.must(os.WriteFile(to, data, 0o600))
}

// restore does what docs/backup.md says.
func (s shell) restore(database storetest.Database, backup string) (db string) {
	if db = database.New(s); !database.Shared {
		s.copyFile(backup, db)
	} else if out, err := exec.Command("pg_restore", "--no-owner", "--no-privileges", "--single-transaction", "--dbname", db, backup).CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, out)
	}
	return db
}

func TestABackupUnderTrafficIsRestored(t *testing.T) {
	for _, database := range storetest.Databases {
		t.Run(database.Name, func(t *testing.T) {
			s, receiver, db := shell{t}, gatewaytest.NewReceiver(t, nil), database.New(t)
			config := gatewaytest.OneEndpoint(receiver.URL)
			g := gatewaytest.Start(t, db, config)
			secret := g.Manage(http.MethodGet, "endpoints/out/secret", "").Body
			g.Manage(http.MethodPost, "endpoints/out/pause", "").Expect(http.StatusOK)
			g.Publish("first", "{}", "Idempotency-Key", "before").Expect(http.StatusAccepted)

			var senders sync.WaitGroup
			var enough atomic.Bool
			senders.Go(func() {
				for n := 0; n < 300 && !enough.Load(); n++ {
					if got := g.Publish("during", "{}"); got.Status != http.StatusAccepted {
						t.Errorf("a sender got %d %s", got.Status, got.Body)
					}
				}
			})
			file := filepath.Join(t.TempDir(), "a+b%20#é.backup")
			s.expect(0, "backup --db "+db+" "+file, "Keep the encryption key too")
			enough.Store(true)
			senders.Wait()
			s.expect(1, "backup --db "+db+" "+file, "never overwritten")
			if files, _ := os.ReadDir(filepath.Dir(file)); len(files) != 1 {
				t.Errorf("the folder holds %v", files)
			} else if info, _ := files[0].Info(); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
				t.Errorf("the backup's mode is %v", info.Mode())
			}
			g.Publish("lost", "{}", "Idempotency-Key", "after").Expect(http.StatusAccepted)
			before := map[string]string{}
			for _, d := range g.Deliveries("") {
				before[d.ID.String()] = d.EventType
			}
			lost := g.Deliveries("")[0].ID
			g.Stop()

			g = gatewaytest.Start(t, s.restore(database, file), config)
			if got := g.Manage(http.MethodGet, "endpoints/out/secret", "").Body; got != secret {
				t.Errorf("the secret is now %s", got)
			}
			g.Publish("first", "{}", "Idempotency-Key", "before").Expect(http.StatusOK)
			g.Publish("new", "{}", "Idempotency-Key", "after").Expect(http.StatusAccepted)
			// A clock that was set back could give the same number again, but not the same salt.
			if id := g.Deliveries("")[0].ID; id.Salt == lost.Salt {
				t.Errorf("%s has the salt of %s", id, lost)
			}
			g.Manage(http.MethodPost, "endpoints/out/resume", "").Expect(http.StatusOK)
			for range g.AwaitDeliveries(model.Delivered, len(g.Events())) {
				got := receiver.Next()
				if now, was := got.Header.Get("Hooklab-Event-Type"), before[got.Header.Get("Webhook-Id")]; got.Body != "{}" || was != strings.TrimSuffix(now, "new") {
					t.Errorf("an event %q came as %q, with an id that was for %q", now, got.Body, was)
				}
			}
		})
	}
}

func TestABackupIsRestoredOverADatabaseThatCrashed(t *testing.T) {
	s, db, crashed := shell{t}, storetest.SQLite.New(t), storetest.SQLite.New(t)
	const config = "sources: [{name: app, type: application, token_env: APP_TOKEN}]"
	g := gatewaytest.Start(t, db, config)
	g.Publish("before", "{}").Expect(http.StatusAccepted)
	s.expect(0, "backup --db "+db+" "+crashed, "Wrote")
	g.Publish("after", "{}").Expect(http.StatusAccepted)
	s.copyFile(db+"-wal", crashed+"-wal")
	if events := gatewaytest.Start(t, crashed, config).Events(); len(events) != 1 || events[0].Type != "before" {
		t.Errorf("the old log was applied to the backup: %v", events)
	}
}

func TestABackupOfTheWrongThingLeavesNothing(t *testing.T) {
	s := shell{t}
	s.Chdir(t.TempDir())
	s.must(os.WriteFile("notes", []byte(strings.Repeat("notes\n", 200)), 0o600))
	s.must(os.WriteFile("empty", nil, 0o600))
	s.expect(1, "backup --db absent out", "there is no such database")
	s.expect(1, "backup --db notes out", "not a database")
	s.expect(1, "backup --db empty out", "not a HookLab database")
	s.expect(1, "backup --db empty absent/out", "the folder absent must exist")
	s.Setenv("PATH", "")
	s.expect(1, "backup --db postgres://u:hidden@127.0.0.1:1/db out", "pg_dump is not on the PATH")
	if files, _ := os.ReadDir("."); len(files) != 2 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestASlowReaderRefusesNoSenderAndTheLogShrinksAfterIt(t *testing.T) {
	s, db := shell{t}, storetest.SQLite.New(t)
	g := gatewaytest.Start(t, db, "sources: [{name: app, type: application, token_env: APP_TOKEN}]")
	body := fmt.Sprintf("%q", strings.Repeat("x", 4<<20))
	logMiB := func() int64 {
		info, err := os.Stat(db + "-wal")
		s.must(err)
		return info.Size() >> 20
	}
	reader, err := sql.Open("sqlite3", db)
	s.must(err)
	defer reader.Close()
	snapshot, err := reader.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true})
	s.must(err)
	s.must(snapshot.QueryRow(`SELECT count(*) FROM events`).Scan(new(int)))
	for logMiB() <= 64 {
		g.Publish("large", body).Expect(http.StatusAccepted)
	}
	s.must(snapshot.Rollback())
	for n := 0; logMiB() > 64; n++ {
		if g.Publish("large", body).Expect(http.StatusAccepted); n > 16 {
			t.Fatalf("the log still has %d MiB", logMiB())
		}
	}
}
