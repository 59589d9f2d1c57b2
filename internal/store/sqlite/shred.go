package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/ncruces/go-sqlite3"
)

// Shred implements store.Shredder. If a long reader keeps the log from being emptied, later commits overwrite it.
func (e *Engine) Shred(ctx context.Context, fn func(*sql.Tx) error) error {
	err := e.Write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.Exec(`PRAGMA secure_delete = on`); err != nil {
			return err
		}
		err := fn(tx)
		_, undoErr := tx.Exec(`PRAGMA secure_delete = fast`)
		return errors.Join(err, undoErr)
	})
	if err != nil {
		return err
	}
	e.copyAhead()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.log.copying != nil {
		<-e.log.copying
	}
	if e.copyLog(sqlite3.CHECKPOINT_TRUNCATE) == nil {
		e.log = checkpointer{}
	}
	return nil
}
