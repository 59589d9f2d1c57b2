package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/ncruces/go-sqlite3/driver"
)

// database is one that the benchmark made.
type database struct {
	driver  string
	address string // what --db takes
	drop    func()
}

func (b *bench) newDatabase(ctx context.Context) (database, error) {
	name := "hooklab_bench_" + strings.ToLower(rand.Text())
	if b.db == "sqlite" {
		dir := filepath.Join(b.dir, name)
		return database{"sqlite3", filepath.Join(dir, "hooklab.db"), func() { os.RemoveAll(dir) }}, nil
	}
	address, err := url.Parse(b.db)
	if err != nil || !strings.HasPrefix(address.Scheme, "postgres") {
		return database{}, errors.New("-db takes sqlite or a postgres:// URL")
	}
	server := database{driver: "pgx", address: b.db}
	if err := server.exec(ctx, "CREATE DATABASE "+name); err != nil {
		return database{}, err
	}
	address.Path = "/" + name
	return database{server.driver, address.String(), func() {
		if err := server.exec(context.WithoutCancel(ctx), "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			fmt.Fprintln(b.progress, err)
		}
	}}, nil
}

func (d database) open() (*sql.DB, error) {
	db, err := sql.Open(d.driver, d.address)
	if err == nil {
		db.SetMaxOpenConns(1) // temporary tables belong to a connection
	}
	return db, err
}

func (d database) exec(ctx context.Context, statements ...string) error {
	db, err := d.open()
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

func (d database) columns(ctx context.Context, table string) ([]string, error) {
	db, err := d.open()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, "SELECT * FROM "+table+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	return names, errors.Join(err, rows.Err())
}

// number runs a query for one number.
func (d database) number(ctx context.Context, query string) (n int64, err error) {
	db, err := d.open()
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRowContext(ctx, query).Scan(&n)
	return n, err
}

// await returns once a query gives 0.
func (d database) await(ctx context.Context, query string) error {
	for ; ; time.Sleep(100 * time.Millisecond) {
		if n, err := d.number(ctx, query); n == 0 || err != nil {
			return err
		}
	}
}

// size is in bytes, without the log.
func (d database) size(ctx context.Context) (int64, error) {
	if d.driver == "pgx" {
		return d.number(ctx, `SELECT pg_database_size(current_database())`)
	}
	return d.number(ctx, `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`)
}
