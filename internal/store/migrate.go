package store

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/hooklab/hooklab/internal/model"
)

//go:embed schema.sql
var firstSchema string

// migrations[n] takes the schema from version n to n+1. A released one never changes.
var migrations = []string{firstSchema}

// migrationLock is no resource's id.
const migrationLock model.ID = 1

func newerSchema(version int) error {
	return fmt.Errorf("the database has schema version %d, and this hooklab knows only up to %d: run a newer hooklab", version, len(migrations))
}

// migrate is one transaction under a lock, so nodes may start together and a failure changes nothing.
func (s *Store) migrate(ctx context.Context) error {
	return s.write(ctx, func(tx querier) error {
		if err := tx.lock(ctx, migrationLock); err != nil {
			return err
		}
		if _, err := tx.exec(ctx, `
			CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
			INSERT INTO counters (name, value) VALUES ('schema', 0) ON CONFLICT DO NOTHING`); err != nil {
			return fmt.Errorf("preparing the schema: %w", err)
		}
		version, err := one[int](ctx, tx, `SELECT value FROM counters WHERE name = 'schema'`)
		if err != nil {
			return err
		}
		if version > len(migrations) {
			return newerSchema(version)
		}
		for ; version < len(migrations); version++ {
			if _, err := tx.exec(ctx, migrations[version]); err != nil {
				return fmt.Errorf("migrating to schema version %d: %w", version+1, err)
			}
			if _, err := tx.exec(ctx, `UPDATE counters SET value = $1 WHERE name = 'schema'`, version+1); err != nil {
				return err
			}
		}
		return nil
	})
}
