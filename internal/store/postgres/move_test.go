//go:build services

package postgres_test

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/postgres"
	"github.com/hooklab/hooklab/internal/store/sqlite"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/internal/testenv"
)

// awkward are values of each column type, one for each row. The last gives way to NULL where that is allowed.
var awkward = map[string][]string{
	"INTEGER": {"-9223372036854775807", "9223372036854775807", "0"},
	"TEXT":    {`''`, `'2027-01-02T03:04:05Z'`, `'é\N	"'''`},
	"BLOB":    {`x''`, `x'00ff5c'`, `x'31'`},
	"BOOLEAN": {"false", "true", "true"},
}

func column(t *testing.T, tx *sql.Tx, query string) (values []string) {
	t.Helper()
	rows, err := tx.Query(query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(t, rows.Scan(&value))
		values = append(values, value)
	}
	must(t, rows.Err())
	return values
}

const sqliteTables = `SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'counters' ORDER BY name`

// fullSQLite makes a database with rows in every table that SQLite says it has.
func fullSQLite(t *testing.T) string {
	path := storetest.SQLite.New(t)
	engine, err := sqlite.Open(path)
	must(t, err)
	s, err := store.Open(t.Context(), engine)
	must(t, err)
	defer s.Close()
	must(t, engine.Write(t.Context(), func(tx *sql.Tx) error {
		for _, table := range column(t, tx, sqliteTables) {
			types := column(t, tx, `SELECT type || iif("notnull" OR pk, '', '?') FROM pragma_table_info('`+table+`')`)
			for row := range 3 {
				values := make([]string, len(types))
				for i, name := range types {
					name, optional := strings.CutSuffix(name, "?")
					if values[i] = awkward[name][row]; optional && row == 2 {
						values[i] = "NULL"
					}
				}
				_, err := tx.Exec(`INSERT INTO ` + table + ` VALUES (` + strings.Join(values, ", ") + `)`)
				must(t, err)
			}
		}
		return nil
	}))
	return path
}

func dump(t *testing.T, path string) (rows []string) {
	must(t, sqlite.Export(t.Context(), path, func(tx *sql.Tx) error {
		for _, table := range column(t, tx, sqliteTables) {
			quoted := column(t, tx, `SELECT 'quote("' || name || '")' FROM pragma_table_info('`+table+`')`)
			rows = append(rows, column(t, tx, fmt.Sprintf(`SELECT concat_ws(' ', '%s', %s) FROM %[1]s ORDER BY 1`, table, strings.Join(quoted, ", ")))...)
		}
		return nil
	}))
	return rows
}

type exportFunc func(context.Context, string, func(*sql.Tx) error) error

func move(ctx context.Context, export exportFunc, from string, to *store.Store, progress store.Progress) (move store.Move, err error) {
	err = export(ctx, from, func(tx *sql.Tx) error {
		move, err = to.Import(ctx, tx, progress)
		return err
	})
	return move, err
}

func quietly(string, int64, int64) {}

func openStore(t *testing.T, engine store.Engine) *store.Store {
	s, err := store.Open(t.Context(), engine)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestEveryTableMovesToPostgresAndBackUnchanged(t *testing.T) {
	t.Parallel()
	from, url, back := fullSQLite(t), testenv.PgBouncer(t, testenv.PostgresURL(t)), storetest.SQLite.New(t)
	target := openStore(t, openEngine(t, url))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := move(ctx, sqlite.Export, from, target, func(_ string, done, total int64) {
		if done > total/2 {
			interrupt()
		}
	}); err == nil {
		t.Fatal("an interrupted move succeeded")
	}
	for _, earlier := range []bool{false, true} {
		if got, err := move(t.Context(), sqlite.Export, from, target, quietly); err != nil || got.Earlier != earlier {
			t.Fatalf("got %+v and %v, want Earlier to be %v", got, err, earlier)
		}
	}

	engine, err := sqlite.Open(back)
	must(t, err)
	home := openStore(t, engine)
	_, err = move(t.Context(), postgres.Export, url, home, quietly)
	must(t, err)
	must(t, home.Close())
	if got, want := dump(t, back), dump(t, from); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestAMoveThatWouldLoseRowsIsRefused(t *testing.T) {
	t.Parallel()
	from := fullSQLite(t)
	for want, setup := range map[string]string{
		"queue has 3 rows in the source, and 2 arrived": `
			CREATE FUNCTION drop_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
			CREATE TRIGGER drop_row BEFORE INSERT ON queue FOR EACH ROW WHEN (NEW.id = 0) EXECUTE FUNCTION drop_row()`,
		"nothing is overwritten": `INSERT INTO bodies VALUES (5, '')`,
		"from another source":    `INSERT INTO counters VALUES ('moved', 5)`,
	} {
		engine := openEngine(t, testenv.PostgresURL(t))
		target := openStore(t, engine)
		_, err := engine.Reader().Exec(setup)
		must(t, err)
		if _, err := move(t.Context(), sqlite.Export, from, target, quietly); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		var events int
		if must(t, engine.Reader().QueryRow(`SELECT count(*) FROM events`).Scan(&events)); events > 0 {
			t.Errorf("%s: %d events were left in the target", want, events)
		}
	}
}
