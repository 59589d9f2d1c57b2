package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hooklab/hooklab/internal/store"
)

// unhurried lets a transaction take as long as its data needs, though not wait for ever for another.
const unhurried = `SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = '1min';`

// Export lets read see the database at url, which it never writes. It refuses one that is in use, and keeps nodes out meanwhile.
func Export(ctx context.Context, url string, read func(*sql.Tx) error) error {
	config, err := parseURL(url)
	if err != nil {
		return err
	}
	db := stdlib.OpenDB(*config)
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return fmt.Errorf("opening PostgreSQL: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // it has only read
	if _, err := tx.ExecContext(ctx, unhurried+`LOCK nodes IN SHARE MODE`); err != nil {
		return fmt.Errorf("the source cannot be read as a HookLab database: %w", err)
	}
	var used bool
	if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM nodes WHERE expires_at > `+nowMicros+`)`).Scan(&used); err != nil {
		return err
	} else if used {
		return errors.New("the source is in use by another hooklab: stop every node, and give one that was killed ten seconds")
	}
	return read(tx)
}

// Import implements store.Engine.
func (e *Engine) Import(ctx context.Context, fn func(*sql.Tx, store.Fill) error) error {
	conn, err := e.writes.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Raw keeps the transaction from ending while it copies, so it is ended here and not by ctx.
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after Commit there is nothing to roll back
	tables := strings.Join(store.Tables(), ", ")
	if _, err := tx.ExecContext(ctx, `SELECT `+safeguards+`;`+unhurried+`LOCK `+tables); err != nil {
		return err
	}
	if err := fn(tx, func(table string, columns []string, next func() ([]any, error)) error {
		// The rows then go to new files, which a rollback removes.
		if _, err := tx.ExecContext(ctx, `TRUNCATE `+table); err != nil {
			return err
		}
		if err := conn.Raw(func(raw any) error {
			_, err := raw.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(next))
			return err
		}); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `ANALYZE `+table)
		return err
	}); err != nil {
		return err
	}
	return tx.Commit()
}
