package main

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// postgresScenarios need -db to name a PostgreSQL server, which nothing else should be using.
var postgresScenarios = []scenario{
	{"cost", "what a published event costs PostgreSQL", []metric{deliveryRate, cpuEach, serverCPU, walEach, diskEach}, []variant{
		{"1 KiB, one endpoint", metered(oneEndpoint, load{events: 40_000})},
		{"1 KiB, ten endpoints", metered(tenEndpoints, load{events: 8000, fanOut: 10})},
		{"25 KiB, one endpoint", metered(oneEndpoint, load{events: 5000, body: bodyOfSize(25 << 10)})},
		{"1 KiB, 500 a second", metered(oneEndpoint, load{events: 2000, perSecond: 500})},
	}},
	{
		"churn", "ten minutes a round at 330 events a second, with a transaction open from the fourth to the seventh",
		[]metric{latencyP50, latencyP99, serverCPU, statementTime, bufferUse, walEach, queueSize, queueIndexes, deadRows, vacuums, checkpoints},
		churnVariants(),
	},
}

// meteredRound gives a round an empty database, and a connection to it.
func meteredRound(measure func(context.Context, *bench, database, *sql.DB) (result, error)) round {
	return func(ctx context.Context, b *bench) (result, error) {
		db, err := b.newDatabase(ctx)
		if err != nil {
			return nil, err
		}
		defer db.drop()
		conn, err := db.open()
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		return measure(ctx, b, db, conn)
	}
}

func metered(config string, l load) round {
	return meteredRound(func(ctx context.Context, b *bench, db database, conn *sql.DB) (result, error) {
		var before reading
		return b.driveGateway(ctx, db, config, traffic{
			load: l,
			beside: func(ctx context.Context, _ string, _ *ledger) (err error) {
				before, err = readCounters(ctx, conn)
				return err
			},
			after: func(ctx context.Context, _ string) (result, error) {
				now, err := readCounters(ctx, conn)
				return now.since(before, l.withDefaults(b.n).events), err
			},
		})
	})
}

const (
	churnMinutes = 10
	// The long transaction is open from the start of the one minute to the start of the other, counted from 0.
	holdFrom, holdUntil = 3, 7
)

// Most events go to an endpoint that takes them at once and to one that has them wait their turn.
// The others share one order key.
var (
	churnLoad   = load{events: 300 * 60 * churnMinutes, perSecond: 300, fanOut: 2}
	orderedLoad = load{events: 30 * 60 * churnMinutes, perSecond: 30, github: true}
)

const churnConfig = `
endpoints:
  - {name: out, url: "{{.URL}}/0"}
  - {name: gated, url: "{{.URL}}/1", rate: 1000/s, concurrency: 8}
  - {name: ordered, url: "%s/0"}
routes:
  - {name: out, from: app, to: out}
  - {name: gated, from: app, to: gated}
  - {name: ordered, from: github, to: ordered, order_by: type}
`

// churnVariants are the minutes of one run, which the first of them makes.
func churnVariants() []variant {
	var minutes []result
	variants := []variant{{"minute 1", meteredRound(func(ctx context.Context, b *bench, db database, conn *sql.DB) (_ result, err error) {
		if minutes, err = b.churn(ctx, db, conn); err != nil {
			return nil, err
		}
		return minutes[0], nil
	})}}
	for i := 1; i < churnMinutes; i++ {
		variants = append(variants, variant{
			fmt.Sprint("minute ", i+1), round(func(context.Context, *bench) (result, error) { return minutes[i], nil }),
		})
	}
	return variants
}

func (b *bench) churn(ctx context.Context, db database, conn *sql.DB) (minutes []result, err error) {
	ordered := newLedger(orderedLoad.withDefaults(b.n))
	r, err := startReceiver(b, ordered, 0, false)
	if err != nil {
		return nil, err
	}
	defer r.close()
	_, err = b.driveGateway(ctx, db, fmt.Sprintf(churnConfig, r.URL), traffic{
		load: churnLoad,
		beside: func(ctx context.Context, address string, book *ledger) error {
			group, watching := errgroup.WithContext(ctx)
			group.Go(func() error { return send(watching, address, ordered) })
			group.Go(func() (err error) {
				minutes, err = b.watchChurn(watching, db, conn, book)
				return err
			})
			if err := group.Wait(); err != nil {
				return err
			}
			ordered.await(ctx)
			_, err := ordered.result(0)
			return err
		},
	})
	return minutes, err
}

// watchChurn takes a reading after each tenth of the load's time.
func (b *bench) watchChurn(ctx context.Context, db database, conn *sql.DB, book *ledger) (minutes []result, err error) {
	holder, err := db.open()
	if err != nil {
		return nil, err
	}
	defer holder.Close()
	before, err := readCounters(ctx, conn)
	if err != nil {
		return nil, err
	}
	tick := time.NewTicker(time.Duration(book.events) * time.Second / time.Duration(book.perSecond*churnMinutes))
	defer tick.Stop()
	var (
		long    *sql.Tx
		arrived int
	)
	for minute := range churnMinutes {
		switch minute {
		case holdFrom:
			// As pg_dump does, it keeps vacuum from removing any row that was there when it began, or came since.
			if long, err = holder.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}); err == nil {
				_, err = long.ExecContext(ctx, `SELECT 1`)
			}
		case holdUntil:
			err = long.Rollback()
		}
		if err != nil {
			return nil, err
		}
		select {
		case <-tick.C:
		case <-ctx.Done():
		}
		now, err := readCounters(ctx, conn)
		if err != nil {
			return nil, err
		}
		got := now.since(before, (book.events+orderedLoad.withDefaults(b.n).events)/churnMinutes)
		book.mu.Lock()
		latencies := slices.Clone(book.latencies[arrived:])
		book.mu.Unlock()
		if arrived += len(latencies); len(latencies) > 0 {
			maps.Copy(got, result{latencyP50: quantile(latencies, .5), latencyP99: quantile(latencies, .99)})
		}
		fmt.Fprintf(b.progress, "after minute %d:%s\n", minute+1, got.describe([]metric{latencyP99, serverCPU, bufferUse, deadRows}))
		minutes, before = append(minutes, got), now
	}
	return minutes, nil
}
