package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// querier runs shared statements, in a transaction or on the readers.
type querier struct {
	engine Engine
	tx     *sql.Tx // nil outside a transaction
}

func (s *Store) read() querier { return querier{engine: s.engine} }

func (s *Store) write(ctx context.Context, fn func(tx querier) error) error {
	return s.engine.Write(ctx, func(tx *sql.Tx) error { return fn(querier{s.engine, tx}) })
}

// walk runs fn as Engine.Walk does.
func (q querier) walk(ctx context.Context, fn func(querier) error) error {
	return q.engine.Walk(ctx, func(tx *sql.Tx) error { return fn(querier{q.engine, tx}) })
}

// exec runs a statement in a transaction and gives the number of rows that it changed.
func (q querier) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := q.tx.ExecContext(ctx, q.engine.Translate(statement), storable(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// rowsAtOnce spares a large change a round trip for each row.
const rowsAtOnce = 50

// insertAll runs an INSERT, in which %s stands for the rows after VALUES.
func insertAll[T any](ctx context.Context, q querier, statement string, items []T, row func(T) []any) error {
	for chunk := range slices.Chunk(items, rowsAtOnce) {
		var rows conditions
		for _, item := range chunk {
			values := row(item)
			rows.add("(?"+strings.Repeat(", ?", len(values)-1)+")", values...)
		}
		if _, err := q.exec(ctx, fmt.Sprintf(statement, strings.Join(rows.terms, ", ")), rows.args...); err != nil {
			return err
		}
	}
	return nil
}

// Text replaces what PostgreSQL cannot hold in a text column: NUL, and bytes that are not UTF-8.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\ufffd"), "\x00", "\ufffd")
}

// storable applies Text to parameters, so that such a filter matches nothing instead of failing. Bytes go as []byte.
func storable(args []any) []any {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = Text(s)
		}
	}
	return args
}

func (q querier) lock(ctx context.Context, ids ...model.ID) error {
	return q.engine.Lock(ctx, q.tx, ids)
}

// collect runs a query and scans each row into a T.
func collect[T any](ctx context.Context, q querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	run := q.engine.Reader().QueryContext
	if q.tx != nil {
		run = q.tx.QueryContext
	}
	rows, err := run(ctx, q.engine.Translate(query), storable(args)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// column runs a query for one column.
func column[T any](ctx context.Context, q querier, query string, args ...any) ([]T, error) {
	return collect(ctx, q, func(r *sql.Rows, v *T) error { return r.Scan(v) }, query, args...)
}

// one runs a query for a single value, and gives ErrNotFound if there is no row.
func one[T any](ctx context.Context, q querier, query string, args ...any) (T, error) {
	return first(column[T](ctx, q, query, args...))
}

func first[T any](items []T, err error) (T, error) {
	if err == nil && len(items) > 0 {
		return items[0], nil
	}
	var none T
	if err == nil {
		err = ErrNotFound
	}
	return none, err
}

// idList writes ids for IN. The databases have no list parameter in common.
func idList[T ~int64](ids []T) string {
	if len(ids) == 0 {
		return "(NULL)"
	}
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(int64(id), 10)
	}
	return "(" + strings.Join(texts, ",") + ")"
}

// conditions builds a WHERE clause whose values travel as parameters.
type conditions struct {
	terms []string
	args  []any
}

// add appends a term with one ? for each value.
func (c *conditions) add(term string, values ...any) {
	for _, value := range values {
		c.args = append(c.args, value)
		term = strings.Replace(term, "?", "$"+strconv.Itoa(len(c.args)), 1)
	}
	c.terms = append(c.terms, term)
}

// equal appends column = value, unless value is empty.
func (c *conditions) equal(column, value string) {
	if value != "" {
		c.add(column+" = ?", value)
	}
}

func (c *conditions) clone() *conditions {
	return &conditions{slices.Clone(c.terms), slices.Clone(c.args)}
}

func (c *conditions) String() string { return strings.Join(c.terms, " AND ") }

// millis scans Unix milliseconds into a time, and NULL into the zero time.
type millis struct{ t *time.Time }

func (m millis) Scan(value any) error {
	var n sql.NullInt64
	err := n.Scan(value)
	if n.Valid {
		*m.t = time.UnixMilli(n.Int64).UTC()
	}
	return err
}
