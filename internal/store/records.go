package store

import (
	"context"
	"database/sql"

	"github.com/hooklab/hooklab/internal/model"
)

// Records gives the catalog's records that changed after a version, oldest change first, and the version reached.
func (s *Store) Records(ctx context.Context, afterVersion int64) ([]model.Record, int64, error) {
	// Versions are committed in order, so all records up to this one are visible below.
	version, err := one[int64](ctx, s.read(), `SELECT value FROM counters WHERE name = 'catalog'`)
	if err != nil || version == afterVersion {
		return nil, version, err
	}
	var records []model.Record
	err = s.read().walk(ctx, func(q querier) error {
		records, err = collect(ctx, q, func(r *sql.Rows, v *model.Record) error {
			return r.Scan(&v.ID, &v.Tenant, &v.Kind, &v.Name, &v.Spec, &v.Secrets, &v.Deleted, &v.Version)
		}, `SELECT id, tenant, kind, name, spec, secrets, deleted, version FROM records
		WHERE version > $1 ORDER BY version, id`, afterVersion)
		return err
	})
	if len(records) > 0 {
		version = max(version, records[len(records)-1].Version)
	}
	return records, version, err
}

// SaveRecords saves a change as version Base+1, unless the catalog has moved past Base.
// It cancels a deleted endpoint's open deliveries; of a long backlog, CancelOrphans does the rest.
func (s *Store) SaveRecords(ctx context.Context, change model.CatalogChange) (saved bool, err error) {
	err = s.write(ctx, func(tx querier) error {
		n, err := tx.exec(ctx, `UPDATE counters SET value = value + 1 WHERE name = 'catalog' AND value = $1`, change.Base)
		if saved = n == 1; err != nil || !saved {
			return err
		}
		if err := insertAll(ctx, tx, `
			INSERT INTO records (id, tenant, kind, name, spec, secrets, deleted, version) VALUES %s
			ON CONFLICT (id) DO UPDATE SET name = excluded.name, spec = excluded.spec,
				secrets = excluded.secrets, deleted = excluded.deleted, version = excluded.version`,
			lastOfEach(change.Records), func(r model.Record) []any {
				return []any{r.ID, r.Tenant, r.Kind, r.Name, r.Spec, r.Secrets, r.Deleted, change.Base + 1}
			}); err != nil {
			return err
		}
		for _, r := range change.Records {
			if r.Deleted && r.Kind == "endpoint" {
				if _, err := s.cancelOrphans(ctx, tx, r.ID); err != nil {
					return err
				}
			}
		}
		return addAudit(ctx, tx, change.Audit)
	})
	return saved && err == nil, err
}

// lastOfEach drops the records that a later one replaces: PostgreSQL lets a statement write a row only once.
func lastOfEach(records []model.Record) (kept []model.Record) {
	last := map[model.ID]int{}
	for i, r := range records {
		last[r.ID] = i
	}
	for i, r := range records {
		if last[r.ID] == i {
			kept = append(kept, r)
		}
	}
	return kept
}
