// Package postgres is the store's engine for any number of nodes.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// Each kind of work has its own connections, so that slow lists cannot hold up a commit.
const (
	commitConnections = 2
	writeConnections  = 3
	readConnections   = 4
)

// lockKeys is how many advisory locks all ids share: the server has room for only a few thousand.
const lockKeys = 1021

// Engine is a PostgreSQL database.
type Engine struct {
	config                   *pgx.ConnConfig
	commits, writes, readers *sql.DB
	// ahead is how far the database's clock is ahead of this machine's.
	ahead   atomic.Int64
	cursors cursors
}

// Open connects to the database at url, directly or through a pooler. Its errors never show the password.
func Open(ctx context.Context, url string) (*Engine, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	e := &Engine{config: config, cursors: cursors{at: map[model.ID]cursor{}}}
	e.commits, e.writes, e.readers = e.pool(commitConnections), e.pool(writeConnections), e.pool(readConnections)
	if err := e.install(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening PostgreSQL: %w", err), e.Close())
	}
	return e, nil
}

// Reader implements store.Engine.
func (e *Engine) Reader() *sql.DB { return e.readers }

// Walk implements store.Engine. Left alone, the planner expects a filter to keep few rows, and sorts whole tables for one page.
func (e *Engine) Walk(ctx context.Context, fn func(*sql.Tx) error) error {
	tx, err := e.readers.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted, ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has only read
	if _, err := tx.ExecContext(ctx, `SELECT `+safeguards+`, `+indexesOnly+`,
		set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), set_config('enable_material', 'off', true)`); err != nil {
		return err
	}
	return fn(tx)
}

// Write implements store.Engine. After a deadlock it runs fn again.
func (e *Engine) Write(ctx context.Context, fn func(*sql.Tx) error) error {
	return retried(func() error {
		tx, err := e.writes.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // after Commit there is nothing to roll back
		if err := e.setClock(func() (now int64, err error) {
			err = tx.QueryRowContext(ctx, `SELECT `+safeguards+`, `+nowMicros).Scan(new(any), new(any), &now)
			return now, err
		}); err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// Lock implements store.Engine.
func (*Engine) Lock(ctx context.Context, tx *sql.Tx, ids []model.ID) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := tx.ExecContext(ctx, `SELECT `+lockAll+`($1::bigint[]) key`, keysOf(ids))
	return err
}

// keysOf gives the locks for ids in the one order that everybody takes them.
func keysOf(ids []model.ID) []int64 {
	keys := each(ids, func(id model.ID) int64 { return int64(id % lockKeys) })
	slices.Sort(keys)
	return slices.Compact(keys)
}

// nowMicros is SQL for the database's time, in Unix microseconds.
const nowMicros = `(date_part('epoch', clock_timestamp()) * 1e6)::bigint`

// Now implements store.Engine.
func (e *Engine) Now() time.Time { return time.Now().Add(time.Duration(e.ahead.Load())) }

// setClock runs a query that gives nowMicros, and corrects Now by as much as that proves it wrong.
func (e *Engine) setClock(query func() (int64, error)) error {
	sent := time.Now()
	micros, err := query()
	if err == nil {
		then := time.UnixMicro(micros)
		e.ahead.Store(min(max(e.ahead.Load(), int64(time.Until(then))), int64(then.Sub(sent))))
	}
	return err
}

// Body implements store.Engine.
func (e *Engine) Body(ctx context.Context, id model.ID) (body []byte, err error) {
	err = withConn(ctx, e.readers, func(conn *pgx.Conn) error {
		var s statement
		return s.query(ctx, conn, `SELECT data FROM bodies WHERE id = `+s.add(number(id)), func(row pgx.Rows) error { return row.Scan(&body) })
	})
	if err == nil && body == nil {
		return nil, store.ErrNotFound
	}
	return body, err
}

// withConn runs fn on the driver's own connection, which can pipeline statements and send bytes as they are.
func withConn(ctx context.Context, db *sql.DB, fn func(*pgx.Conn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error { return fn(raw.(*stdlib.Conn).Conn()) })
}

// Close implements store.Engine.
func (e *Engine) Close() error {
	return errors.Join(e.commits.Close(), e.writes.Close(), e.readers.Close())
}
