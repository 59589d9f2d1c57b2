//go:build services

package postgres_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/testenv"
)

const endpoint model.ID = 7

// littered is a store whose one endpoint has dead rows that a long transaction keeps, all of one order key.
type littered struct {
	testing.TB
	*store.Store
	db *sql.DB
}

func newLittered(t testing.TB, deadRows int) littered {
	url := testenv.PostgresURL(t)
	s, err := store.Open(t.Context(), openEngine(t, url))
	must(t, err)
	db, err := sql.Open("pgx", url)
	must(t, err)
	long, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	must(t, err)
	t.Cleanup(func() { _, _ = db.Close(), s.Close() })
	_, err = long.Exec(`SELECT 1`)
	must(t, err)
	_, err = db.Exec(fmt.Sprintf(`INSERT INTO queue (id, endpoint_id, order_key, position, queued_at, due, lease)
		SELECT n, %d, 'a', %d + n, 0, n, 0 FROM generate_series(1, %d) n; DELETE FROM queue`,
		endpoint, time.Now().Add(-time.Hour).UnixMicro(), deadRows))
	must(t, err)
	return littered{t, s, db}
}

func (l littered) commit(b store.Batch) {
	b.Lease, b.LeaseFor = l.NextID(), time.Hour
	l.Commit(l.Context(), &b)
}

func (l littered) accept() model.ID {
	e := &model.Event{ID: l.NextID(), Tenant: "acme", State: model.Accepted}
	job := &store.Job{ID: l.NextDeliveryID(), Endpoint: endpoint, Event: e, BodyID: e.ID, OrderKey: []byte("a")}
	a := &store.Accept{Event: e, Bodies: []store.Body{{ID: e.ID}}, Jobs: []*store.Job{job}}
	l.commit(store.Batch{Accepts: []*store.Accept{a}})
	must(l, a.Err)
	return job.ID.ID
}

// deliver claims as the dispatcher does, again when it is told to, and expects to get that delivery alone.
func (l littered) deliver(want model.ID, state model.DeliveryState) {
	l.Helper()
	c := &store.Claim{Endpoint: endpoint, Limit: 10, MaxBytes: 1, LeaseFor: time.Hour, More: true}
	for len(c.Jobs) == 0 && c.More && c.NextIn < time.Minute {
		time.Sleep(c.NextIn)
		l.commit(store.Batch{Claims: []*store.Claim{c}})
		must(l, c.Err)
	}
	if len(c.Jobs) != 1 || c.Jobs[0].ID.ID != want {
		l.Fatalf("claimed %d deliveries, want only %d", len(c.Jobs), want)
	}
	r := &store.Result{Job: c.Jobs[0], State: state}
	if l.commit(store.Batch{Results: []*store.Result{r}}); !r.Applied {
		l.Fatal("the result was not applied: ", r.Err)
	}
}

func TestShortcutsPastDeadRowsKeepTheOrderAndMissNothing(t *testing.T) {
	t.Parallel()
	l := newLittered(t, 30_000)
	first, second := l.accept(), l.accept()
	var floors int
	if must(t, l.db.QueryRow(`SELECT count(*) FROM order_floors`).Scan(&floors)); floors != 1 {
		t.Fatalf("the key has %d floors, want 1", floors)
	}
	l.deliver(first, model.Dead)
	l.deliver(second, model.Delivered)

	// A retry by hand lies below both the floor and the cursor.
	_, err := l.Retry(t.Context(), []model.ID{first}, true)
	must(t, err)
	third := l.accept()
	l.deliver(first, model.Delivered)
	fourth := l.accept()
	l.deliver(third, model.Delivered)
	l.deliver(fourth, model.Delivered)
	l.deliver(l.accept(), model.Delivered)
}

func BenchmarkOrderedDeliveryAmongDeadRows(b *testing.B) {
	for _, deadRows := range []int{0, 200_000} {
		b.Run(fmt.Sprint(deadRows), func(b *testing.B) {
			l := newLittered(b, deadRows)
			for b.Loop() {
				l.deliver(l.accept(), model.Delivered)
			}
		})
	}
}
