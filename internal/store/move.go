package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
)

// Fill replaces a table's rows with those that next gives, until it gives nil.
type Fill func(table string, columns []string, next func() ([]any, error)) error

// Table is a table's name and how many rows it has.
type Table struct {
	Name string
	Rows int64
}

// Move is the outcome of Import.
type Move struct {
	Tables []Table
	// Earlier says that a run before this one had finished, and nothing was changed.
	Earlier bool
}

// Progress hears how many rows have been copied, and which table is in hand.
type Progress func(table string, done, total int64)

var createTable = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)

// Tables names the tables that both databases have.
func Tables() []string {
	names := []string{"counters"}
	for _, match := range createTable.FindAllStringSubmatch(strings.Join(migrations, "\n"), -1) {
		names = append(names, match[1])
	}
	return names
}

// Import copies all that another database holds into this one, which must be empty.
// It is one transaction, so it leaves all or nothing, and may always be run again.
func (s *Store) Import(ctx context.Context, from *sql.Tx, progress Progress) (move Move, err error) {
	source := querier{s.engine, from}
	if err := checkVersion(ctx, source); err != nil {
		return move, err
	}
	var mark int64
	if move.Tables, mark, err = survey(ctx, source); err != nil {
		return move, fmt.Errorf("reading the source: %w", err)
	}
	// Asking before anything is locked spares a database that is in use.
	if move.Earlier, err = movedEarlier(ctx, s.read(), mark); err != nil || move.Earlier {
		return move, err
	}
	err = s.engine.Import(ctx, func(tx *sql.Tx, fill Fill) error {
		target := querier{s.engine, tx}
		if move.Earlier, err = movedEarlier(ctx, target, mark); err != nil || move.Earlier {
			return err
		}
		var done, total int64
		for _, t := range move.Tables {
			total += t.Rows
		}
		for _, t := range move.Tables {
			if err := copyTable(ctx, from, t.Name, fill, func() { done++; progress(t.Name, done, total) }); err != nil {
				return fmt.Errorf("copying %s: %w", t.Name, err)
			}
			if n, err := countRows(ctx, target, t.Name); err != nil {
				return err
			} else if n != t.Rows {
				return fmt.Errorf("%s has %d rows in the source, and %d arrived", t.Name, t.Rows, n)
			}
		}
		_, err := target.exec(ctx, `INSERT INTO counters (name, value) VALUES ('moved', $1)
			ON CONFLICT (name) DO UPDATE SET value = excluded.value`, mark)
		return err
	})
	return move, err
}

func checkVersion(ctx context.Context, source querier) error {
	version, err := one[int](ctx, source, `SELECT value FROM counters WHERE name = 'schema'`)
	switch {
	case err != nil:
		return fmt.Errorf("the source cannot be read as a HookLab database: %w", err)
	case version > len(migrations):
		return newerSchema(version)
	case version < len(migrations):
		return errors.New("the source has an older schema: run this version's `hooklab serve` on it once")
	}
	return nil
}

func countRows(ctx context.Context, q querier, table string) (int64, error) {
	return one[int64](ctx, q, `SELECT count(*) FROM `+table)
}

// survey counts the source's rows. Its mark differs for another source, and for this one once it has done more work.
func survey(ctx context.Context, source querier) (tables []Table, mark int64, err error) {
	for _, name := range Tables() {
		n, err := countRows(ctx, source, name)
		if err != nil {
			return nil, 0, err
		}
		tables = append(tables, Table{name, n})
	}
	newest, idErr := newestID(ctx, source)
	catalog, err := one[int64](ctx, source, `SELECT value FROM counters WHERE name = 'catalog'`)
	hash := fnv.New64a()
	fmt.Fprint(hash, tables, newest, catalog)
	return tables, int64(hash.Sum64()), cmp.Or(idErr, err)
}

// movedEarlier reports whether the target was filled from the source with this mark. It fails if it holds anything else.
func movedEarlier(ctx context.Context, target querier, mark int64) (bool, error) {
	marks, err := column[int64](ctx, target, `SELECT value FROM counters WHERE name = 'moved'`)
	switch {
	case err != nil:
		return false, err
	case len(marks) > 0 && marks[0] == mark:
		return true, nil
	case len(marks) > 0:
		return false, errors.New("the target was filled from another source, or this one has been used since: name a new, empty database")
	}
	for _, table := range Tables()[1:] {
		if used, err := one[bool](ctx, target, `SELECT EXISTS (SELECT 1 FROM `+table+`)`); err != nil {
			return false, err
		} else if used {
			return false, errors.New("a gateway has already run on the target, and nothing is overwritten: name a new, empty database")
		}
	}
	return false, nil
}

func copyTable(ctx context.Context, from *sql.Tx, table string, fill Fill, copied func()) error {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	names, cells, values := make([]string, len(types)), make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		names[i], cells[i] = t.Name(), &values[i]
	}
	return fill(table, names, func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		for i, t := range types {
			values[i] = portable(values[i], t.DatabaseTypeName())
		}
		copied()
		return values, nil
	})
}

// portable gives a value the type of its column, which SQLite does not insist on.
func portable(value any, columnType string) any {
	switch v := value.(type) {
	case string:
		if columnType == "BLOB" {
			return append([]byte{}, v...)
		}
		return Text(v)
	case []byte:
		if columnType == "TEXT" {
			return Text(string(v))
		} else if v == nil {
			return []byte{} // nil would be NULL
		}
	}
	return value
}
