package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/hooklab/hooklab/internal/store"
)

// Export lets read see the database at path, which it never writes. It refuses one that is in use, and keeps gateways out meanwhile.
func Export(ctx context.Context, path string, read func(*sql.Tx) error) error {
	path, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such database: give --from what `hooklab serve` has as --db")
	} else if err != nil {
		return err
	}
	lock, err := lockFile(path)
	if err != nil {
		return err
	}
	defer lock.Close()
	// After a crash the last commits are in the log. Otherwise immutable spares the folder an empty one.
	mode := "&immutable=1"
	if found, stray, err := findLog(path); err != nil {
		return err
	} else if found && !stray {
		mode = "&mode=ro"
	}
	db, err := driver.Open(uri(path, "") + mode)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("%s cannot be read as a HookLab database: %w", path, err)
	}
	defer tx.Rollback() //nolint:errcheck // it has only read
	return read(tx)
}

// Import implements store.Engine.
func (e *Engine) Import(ctx context.Context, fn func(*sql.Tx, store.Fill) error) error {
	return e.Write(ctx, func(tx *sql.Tx) error {
		return fn(tx, func(table string, columns []string, next func() ([]any, error)) error {
			if _, err := tx.ExecContext(ctx, `DELETE FROM `+table); err != nil {
				return err
			}
			insert, err := tx.PrepareContext(ctx, fmt.Sprintf(`INSERT INTO %s ("%s") VALUES (?%s)`,
				table, strings.Join(columns, `", "`), strings.Repeat(", ?", len(columns)-1)))
			if err != nil {
				return err
			}
			defer insert.Close()
			for {
				row, err := next()
				if row == nil {
					return err
				}
				if _, err := insert.ExecContext(ctx, row...); err != nil {
					return err
				}
			}
		})
	})
}
