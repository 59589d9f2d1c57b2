package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// soakName has one round, and is no part of "all".
	soakName      = "soak"
	soakRate      = 500 // events a second
	mischiefEvery = 2 * time.Second

	deliveredCount metric = "delivered"
	repeatedCount  metric = "repeated"
)

var soakScenario = scenario{
	name: soakName, about: "500 events a second to three endpoints for the time in -for, with failures mixed in; it fails if anything climbs or is lost",
	columns:  append([]metric{deliveredCount, repeatedCount}, vitalColumns()...),
	variants: []variant{{"hooklab", round(soak)}},
}

// The retries outlast any outage here, so every delivery must arrive.
const soakConfig = `
retention: 30s
endpoint_defaults: {timeout: 2s, retry: [100ms{{range 60}}, 1s{{end}}]}
endpoints:
  - {name: healthy, url: "{{.URL}}/0"}
  - {name: erratic, url: "{{.URL}}/1"}
  - {name: outages, url: "{{.URL}}/2", circuit: {failures: 5, pause: 1s}}
routes:
  - {name: healthy, from: app, to: healthy}
  - {name: erratic, from: app, to: erratic}
  - {name: outages, from: app, to: outages}
`

// soak ends by killing the gateway with work open. Doing that earlier would hide a leak.
func soak(ctx context.Context, b *bench) (result, error) {
	rate := b.scaled(soakRate)
	book := newLedger(load{events: max(1, int(float64(rate)*b.soak.Seconds())), perSecond: rate, fanOut: 3}.withDefaults(standardEvents))
	endpoints := httptest.NewServer(troubledEndpoints(book))
	defer endpoints.Close()
	db, err := b.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	defer db.drop()
	p, err := b.startGateway(ctx, db, soakConfig, &receiver{URL: endpoints.URL})
	if err != nil {
		return nil, err
	}

	var samples []result
	group, sending := errgroup.WithContext(ctx)
	sent := make(chan struct{})
	group.Go(func() error { defer close(sent); return send(sending, p.address, book) })
	group.Go(func() error {
		return repeat(sending, sent, mischiefEvery, func() error { return mischief(sending, p) })
	})
	group.Go(func() error {
		return repeat(sending, sent, max(b.soak/240, 100*time.Millisecond), func() error {
			sample, err := p.vitals(sending, db)
			if samples = append(samples, sample); len(samples)%24 == 0 {
				fmt.Fprintf(b.progress, "soak:%s\n", sample.describe(vitalColumns()))
			}
			return err
		})
	})
	err = group.Wait()
	_ = p.cmd.Process.Kill() // if it has died already, the senders have said so
	if p.stop(); err != nil {
		return nil, p.explain(err)
	}

	if p, err = b.startGateway(ctx, db, soakConfig, &receiver{URL: endpoints.URL}); err != nil {
		return nil, err
	}
	err = book.awaitCount(ctx, len(book.arrived))
	p.stop()
	got, climbing := judgeVitals(samples, b.progress)
	book.mu.Lock()
	defer book.mu.Unlock()
	got[deliveredCount], got[repeatedCount] = float64(len(book.latencies)), float64(book.duplicated)
	return got, errors.Join(err, climbing)
}

// repeat does something at once, and then at intervals until done is closed.
func repeat(ctx context.Context, done <-chan struct{}, every time.Duration, do func() error) error {
	for tick := time.Tick(every); ; {
		if err := do(); err != nil {
			return err
		}
		select {
		case <-tick:
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// troubledEndpoints always answers at /0, fails in every way now and then at /1, and is down a sixth of the time at /2.
func troubledEndpoints(book *ledger) http.HandlerFunc {
	began := time.Now()
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		path, _ := strconv.Atoi(r.URL.Path[1:])
		luck := 1000
		if path == 1 {
			luck = rand.IntN(1000)
		}
		switch {
		case err != nil:
		case path == 2 && time.Since(began)%(18*time.Second) > 15*time.Second, luck < 20:
			panic(http.ErrAbortHandler)
		case luck < 60:
			http.Error(w, "try later", http.StatusInternalServerError)
		case luck < 80:
			w.WriteHeader(http.StatusTooManyRequests)
		case luck < 85:
			<-r.Context().Done()
		case luck < 90:
			book.record(path, body)
			panic(http.ErrAbortHandler)
		default:
			book.record(path, body)
		}
	}
}

// mischief is what a gateway meets beside its events: bad and slow senders, reloads and people looking.
func mischief(ctx context.Context, p *process) error {
	for _, s := range slowStarts {
		briefly, cancel := context.WithTimeout(ctx, 20*time.Second)
		go func() { defer cancel(); dawdle(briefly, p.address, s, func() {}) }()
	}
	// A body of no stated length goes through the spool.
	unsigned, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+p.address+"/hooks/github",
		io.MultiReader(strings.NewReader(strings.Repeat("x", 1200<<10))))
	if err != nil {
		return err
	}
	resp, err := oneShot.Do(unsigned)
	if err != nil {
		return err
	}
	if resp.Body.Close(); resp.StatusCode != http.StatusUnauthorized {
		return fmt.Errorf("an unsigned hook got %s", resp.Status)
	}
	if _, err := timeLists(ctx, p.address); err != nil {
		return err
	}
	_ = p.cmd.Process.Signal(syscall.SIGHUP) // Windows has no signals
	return nil
}
