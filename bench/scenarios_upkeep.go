package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

const (
	handled     metric = "handled"
	handledRate metric = "handled/s"
	restartedAt metric = "restarted at %"
	growth      metric = "growth MiB"
	backupTime  metric = "backup s"
	backupSize  metric = "backup MiB"
	peakLog     metric = "peak log MiB"
)

var steadyLoad = load{events: 10_000, perSecond: 1000}

var upkeepScenarios = []scenario{
	{
		"recover", "100 events a second to an endpoint whose dead letters (-stored ÷ 50) are retried, with a restart",
		[]metric{handled, handledRate, restartedAt, latencyP50, latencyP99, peakMemory},
		[]variant{{"no job", gateway(oneEndpoint, traffic{load: lightLoad})}, {"recovering", round(recoverDeadLetters)}},
	},
	{
		"expire", "1,000 events a second while delivered ones (-stored ÷ 5) expire among open ones",
		[]metric{handled, handledRate, growth, latencyP50, latencyP99, peakMemory},
		[]variant{{"empty", gateway(oneEndpoint, traffic{load: steadyLoad})}, {"expiring", round(expire)}},
	},
	{
		"backup", "1,000 events a second while a store (-stored ÷ 5) is backed up",
		[]metric{backupSize, backupTime, peakLog, latencyP50, latencyP99},
		[]variant{{"empty", gateway(oneEndpoint, traffic{load: steadyLoad})}, {"backing up", round(backUp)}},
	},
}

func recoverDeadLetters(ctx context.Context, b *bench) (result, error) {
	total := max(1, b.stored/50)
	old, live := newLedger(load{events: total}.withDefaults(standardEvents)), newLedger(lightLoad.withDefaults(b.n))
	var mended atomic.Bool
	var recovered atomic.Int64
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the ledgers judge it
		if _, isOld := old.event(body); !mended.Load() {
			http.NotFound(w, r)
		} else if isOld {
			old.record(0, body)
			recovered.Add(1)
		} else {
			live.record(0, body)
		}
	}))
	defer endpoint.Close()
	db, err := b.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	defer db.drop()
	serve := func() (*process, error) { return b.startGateway(ctx, db, oneEndpoint, &receiver{URL: endpoint.URL}) }
	p, err := serve()
	if err != nil {
		return nil, err
	}
	if err = send(ctx, p.address, old); err == nil {
		err = db.await(ctx, `SELECT count(*) FROM queue`)
	}
	mended.Store(true)
	began, got := time.Now(), result{handled: float64(total)}
	if err == nil {
		err = manage(ctx, p.address, http.MethodPost, "jobs", `{"action":"retry"}`)
	}
	if err == nil {
		err = send(ctx, p.address, live)
	}
	p.noteMemory(got, peakMemory, "VmHWM")
	if p.stop(); err != nil {
		return nil, p.explain(err)
	}
	got[restartedAt] = 100 * float64(recovered.Load()) / float64(total)
	if p, err = serve(); err != nil {
		return nil, err
	}
	old.await(ctx)
	live.await(ctx)
	got[handledRate] = float64(total) / time.Since(began).Seconds()
	p.stop()
	if _, err := old.result(0); err != nil {
		return nil, p.explain(err)
	}
	arrivals, err := live.result(0)
	maps.Copy(got, arrivals)
	return got, err
}

func expire(ctx context.Context, b *bench) (result, error) {
	total := b.stored / 4 // a fifth of which is open
	db, err := b.filledDatabase(ctx, total, oneStuckEndpoint, load{})
	if err != nil {
		return nil, err
	}
	defer db.drop()
	last, err := db.number(ctx, `SELECT max(id) FROM events WHERE type <> 'stuck'`)
	if err != nil {
		return nil, err
	}
	size, err := db.size(ctx)
	if err != nil {
		return nil, err
	}
	open := (total + 4) / 5
	var took time.Duration
	got, err := b.driveGateway(ctx, db, "retention: 1s"+oneStuckEndpoint, traffic{
		load: steadyLoad,
		beside: func(ctx context.Context, _ string, _ *ledger) error {
			defer func(began time.Time) { took = time.Since(began) }(time.Now())
			return db.await(ctx, fmt.Sprintf(`SELECT count(*) FROM events WHERE id = %d`, last))
		},
	})
	if err != nil {
		return nil, err
	}
	for _, table := range []string{"events", "bodies", "deliveries", "queue"} {
		if n, err := db.number(ctx, fmt.Sprintf(`SELECT count(*) FROM %s WHERE id <= %d`, table, last)); err != nil || n != int64(open) {
			return nil, fmt.Errorf("%s has %d old rows, want the %d open ones: %w", table, n, open, err)
		}
	}
	after, err := db.size(ctx)
	got[handled], got[handledRate], got[growth] = float64(total-open), float64(total-open)/took.Seconds(), float64(after-size)/(1<<20)
	return got, err
}

func backUp(ctx context.Context, b *bench) (result, error) {
	db, err := b.filledDatabase(ctx, b.stored/5, oneStuckEndpoint, load{})
	if err != nil {
		return nil, err
	}
	defer db.drop()
	file, more := filepath.Join(b.dir, "backup"), result{}
	defer os.Remove(file)
	got, err := b.driveGateway(ctx, db, oneStuckEndpoint, traffic{load: steadyLoad, beside: func(ctx context.Context, _ string, _ *ledger) error {
		began, ended := time.Now(), make(chan error)
		go func() {
			out, err := command(ctx, b.binary, "backup", "--db", db.address, file).CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w: %s", err, out)
			}
			ended <- err
		}()
		for look := time.Tick(10 * time.Millisecond); ; {
			if log := fileMiB(db.address + "-wal"); log > 0 {
				more[peakLog] = max(more[peakLog], log)
			}
			select {
			case err := <-ended:
				more[backupTime], more[backupSize] = time.Since(began).Seconds(), fileMiB(file)
				return err
			case <-look:
			}
		}
	}})
	if err == nil {
		maps.Copy(got, more)
	}
	return got, err
}

func fileMiB(path string) float64 {
	if info, err := os.Stat(path); err == nil {
		return float64(info.Size()) / (1 << 20)
	}
	return 0
}
