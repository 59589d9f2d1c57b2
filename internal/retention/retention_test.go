package retention_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/retention"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

const (
	day  = 24 * time.Hour
	keep = 30 * day
)

// watched is an engine on a clock of its own, which counts what is asked of it.
type watched struct {
	store.Engine
	now           time.Time
	reads, writes int
	beforeWrite   func()
}

func (w *watched) Now() time.Time { return w.now }

func (w *watched) Reader() *sql.DB {
	w.reads++
	return w.Engine.Reader()
}

func (w *watched) Write(ctx context.Context, fn func(*sql.Tx) error) error {
	if w.writes++; w.beforeWrite != nil {
		w.beforeWrite()
	}
	return w.Engine.Write(ctx, fn)
}

type fixture struct {
	*testing.T
	*store.Store
	engine  *watched
	sweeper retention.Sweeper
	began   time.Time
}

func open(t *testing.T, db string) *fixture {
	f := &fixture{T: t, began: time.Now()}
	engine, err := server.OpenEngine(t.Context(), db)
	f.must(err)
	f.engine = &watched{Engine: engine, now: f.began}
	f.Store, err = store.Open(t.Context(), f.engine)
	f.must(err)
	f.sweeper.Store = f.Store
	return f
}

func each(t *testing.T, test func(f *fixture)) {
	storetest.Each(t, func(t *testing.T, db string) {
		f := open(t, db)
		defer f.Close()
		test(f)
	})
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// add stores n events that have a key, and a delivery in each of the states. All but the first have their own body.
func (f *fixture) add(n int, eventState model.EventState, window, endAfter time.Duration, states ...model.DeliveryState) *store.Accept {
	f.Helper()
	accepts := &store.Batch{Lease: f.NextID(), LeaseFor: time.Hour}
	results, body := &store.Batch{}, []byte(strings.Repeat("x", 500))
	for range n {
		event := &model.Event{ID: f.NextID(), Tenant: model.DefaultTenant, State: eventState, ReceivedAt: f.began, Size: 500, Forward: "a:b\n", Kept: "c:d\n"}
		a := &store.Accept{Event: event, Key: &store.Key{High: int64(event.ID) * -0x61c8864680b583eb, Window: window}, Bodies: []store.Body{{ID: event.ID, Data: body}}}
		for i, state := range states {
			if i > 0 {
				a.Bodies = append(a.Bodies, store.Body{ID: f.NextID(), Data: body})
			}
			job := &store.Job{ID: f.NextDeliveryID(), Endpoint: 1, Event: event, BodyID: a.Bodies[i].ID, Size: 500, Lease: accepts.Lease}
			a.Jobs = append(a.Jobs, job)
			results.Results = append(results.Results, &store.Result{
				Job: job, State: state, Attempt: &model.Attempt{Number: 1, At: f.began.Add(endAfter), Outcome: model.Failed},
			})
		}
		accepts.Accepts = append(accepts.Accepts, a)
	}
	f.Commit(f.Context(), accepts)
	f.Commit(f.Context(), results)
	f.must(accepts.Accepts[0].Err)
	return accepts.Accepts[0]
}

// sweep sweeps so long after the start, and must remove so many events.
func (f *fixture) sweep(after time.Duration, want int) {
	f.Helper()
	f.engine.now, f.engine.reads, f.engine.writes = f.began.Add(after), 0, 0
	removed, err := f.sweeper.Sweep(f.Context(), f.engine.now, keep)
	if f.must(err); removed != want {
		f.Fatalf("after %v, %d events were removed, want %d", after, removed, want)
	}
}

func (f *fixture) expectRows(want string) {
	f.Helper()
	var got []string
	for _, table := range []string{"events", "bodies", "deliveries", "attempts", "queue", "dead_letters", "duplicate_keys", "bulk_jobs"} {
		var n int
		if f.must(f.engine.Reader().QueryRow(`SELECT count(*) FROM ` + table).Scan(&n)); n > 0 {
			got = append(got, fmt.Sprint(n, " ", table))
		}
	}
	if text := strings.Join(got, ", "); text != want {
		f.Fatalf("the database has %s, want %s", text, want)
	}
}

func TestAnEventStaysUntilItsLastDeliveryHasLongEnded(t *testing.T) {
	each(t, func(f *fixture) {
		f.add(1, model.Accepted, 40*day, 0)
		f.add(1, model.Accepted, day, 0, model.Delivered, model.Delivered)
		f.add(1, model.Accepted, day, 2*day, model.Delivered)
		waiting := f.add(1, model.Accepted, day, 0, model.Delivered, model.Pending)
		dead := f.add(1, model.Accepted, day, 0, model.Delivered, model.Dead)
		rejected := f.add(1, model.Rejected, day, 0)
		var ended, running store.BulkJob
		f.must(f.AddBulkJob(f.Context(), &ended, 2))
		f.must(f.AddBulkJob(f.Context(), &running, 2))
		f.must(f.EndBulkJob(f.Context(), ended.ID, model.JobFinished))

		f.sweep(keep-time.Minute, 0)
		f.expectRows("6 events, 9 bodies, 7 deliveries, 7 attempts, 1 queue, 1 dead_letters, 1 duplicate_keys, 2 bulk_jobs")
		f.sweep(keep+time.Minute, 2)
		f.sweep(keep+2*day-time.Minute, 0)
		f.sweep(keep+2*day+time.Minute, 1)
		f.expectRows("3 events, 5 bodies, 4 deliveries, 4 attempts, 1 queue, 1 dead_letters, 1 duplicate_keys, 1 bulk_jobs")
		f.sweep(1000*day, 0)

		_, err := f.Cancel(f.Context(), []model.ID{waiting.Jobs[1].ID.ID, dead.Jobs[1].ID.ID})
		f.must(err)
		_, err = f.Discard(f.Context(), rejected.Event.ID)
		f.must(err)
		f.sweep(1001*day, 1)
		f.sweep(1000*day+keep-time.Minute, 0)
		f.sweep(1000*day+keep+time.Minute, 2)
		f.expectRows("1 bulk_jobs")
	})
}

func TestAnEventThatIsReplayedAsItExpiresStays(t *testing.T) {
	each(t, func(f *fixture) {
		event := f.add(1, model.Accepted, 2*keep, 0, model.Delivered).Event
		f.add(1, model.Accepted, 2*keep, 0, model.Delivered)
		f.engine.beforeWrite = sync.OnceFunc(func() {
			job := &store.Job{ID: f.NextDeliveryID(), Endpoint: 1, Event: event, BodyID: event.ID}
			f.Commit(f.Context(), &store.Batch{Accepts: []*store.Accept{{Event: event, Replay: true, Jobs: []*store.Job{job}}}})
		})
		f.sweep(keep+day, 1)
		f.expectRows("1 events, 1 bodies, 2 deliveries, 1 attempts, 1 queue, 2 duplicate_keys")
	})
}

func TestManyEventsGoInSmallBatchesAndThenNothingIsDone(t *testing.T) {
	each(t, func(f *fixture) {
		f.add(600, model.Accepted, day, 0, model.Dead)
		f.add(1500, model.Accepted, day, 0)
		f.sweep(keep+day, 1500)
		if f.engine.writes < 1500/250 {
			f.Errorf("they went in %d transactions", f.engine.writes)
		}
		f.expectRows("600 events, 600 bodies, 600 deliveries, 600 attempts, 600 dead_letters")
		if f.sweep(keep+day+time.Minute, 0); f.engine.reads > 2 || f.engine.writes > 0 {
			f.Errorf("an idle sweep made %d reads and %d writes", f.engine.reads, f.engine.writes)
		}
	})
}

func TestTheFileStopsGrowing(t *testing.T) {
	db := storetest.SQLite.New(t)
	var sizes []int64
	for range 4 {
		f := open(t, db)
		f.add(500, model.Accepted, day, 0, model.Delivered, model.Delivered)
		f.sweep(keep+day, 500)
		f.expectRows("")
		f.must(f.Close())
		info, err := os.Stat(db)
		f.must(err)
		sizes = append(sizes, info.Size())
	}
	if sizes[3] > sizes[0]*21/20 {
		t.Errorf("the file's sizes were %v", sizes)
	}
}

func TestAGatewayExpiresEventsUnderTrafficOnceItsConfigSaysSo(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(http.StatusServiceUnavailable)))
		config := gatewaytest.OneEndpoint(receiver.URL, "retry: [1h]")
		g := gatewaytest.Start(t, db, config)
		g.Publish("open", "{}").Expect(http.StatusAccepted)
		receiver.Next()
		path := "events/" + gatewaytest.Decode[struct{ ID string }](g.Publish("done", "{}", "Idempotency-Key", "k")).ID
		g.WriteConfig("retention: 1s" + config)
		if err := g.Reload(t.Context()); err != nil {
			t.Fatal(err)
		}
		for pace := time.Tick(20 * time.Millisecond); g.Manage(http.MethodGet, path, "").Status != http.StatusNotFound; <-pace {
			if g.Publish("live", "{}").Expect(http.StatusAccepted); receiver.Waiting() > 1000 {
				t.Fatal("the event is still there")
			}
		}
		g.Publish("done", "{}", "Idempotency-Key", "k").Expect(http.StatusOK)
		g.Await("all but the open one to expire", func() bool { return len(g.Events()) == 1 })
		g.Manage(http.MethodPost, "deliveries/"+g.Deliveries(model.Pending)[0].ID.String()+"/retry", "").Expect(http.StatusAccepted)
		g.AwaitDeliveries(model.Delivered, 1)
	})
}
