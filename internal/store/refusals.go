package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/signature"
)

// refusalsLock is no resource's id.
const refusalsLock model.ID = 103

// RefusalsPerCode is how many records a source keeps of each code, so that a flood of one kind hides no other.
const RefusalsPerCode = 10

// Refusal describes one refused request, at the time of its id.
type Refusal struct {
	Source, ID        model.ID
	Status            int
	Code, Detail, Fix string
	Size              int64
	Digest            string
	Finding           signature.Finding
	// Count includes those with the same code that followed too closely for a record of their own, until LastAt.
	Count  int64
	LastAt time.Time
}

// SaveRefusals adds or updates records, and drops those that they displace.
func (s *Store) SaveRefusals(ctx context.Context, refusals []Refusal) error {
	return s.write(ctx, func(tx querier) error {
		if err := tx.lock(ctx, refusalsLock); err != nil {
			return err
		}
		for _, r := range refusals {
			if _, err := tx.exec(ctx, `INSERT INTO refusals
				(source_id, code, id, last_at, count, status, detail, fix, size, digest, finding_code, finding_detail, finding_fix)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
				ON CONFLICT (source_id, code, id) DO UPDATE SET last_at = excluded.last_at, count = excluded.count, digest = excluded.digest,
					finding_code = excluded.finding_code, finding_detail = excluded.finding_detail, finding_fix = excluded.finding_fix`,
				r.Source, r.Code, r.ID, r.LastAt.UnixMilli(), r.Count, r.Status, r.Detail, r.Fix, r.Size, r.Digest,
				r.Finding.Code, r.Finding.Detail, r.Finding.Fix); err != nil {
				return err
			}
			if _, err := tx.exec(ctx, `DELETE FROM refusals WHERE source_id = $1 AND code = $2 AND id <= (
				SELECT id FROM refusals WHERE source_id = $1 AND code = $2 ORDER BY id DESC LIMIT 1 OFFSET $3)`,
				r.Source, r.Code, RefusalsPerCode); err != nil {
				return err
			}
		}
		return nil
	})
}

// Refusals gives a source's records.
func (s *Store) Refusals(ctx context.Context, source model.ID) ([]Refusal, error) {
	return collect(ctx, s.read(), func(rows *sql.Rows, r *Refusal) error {
		return rows.Scan(&r.Source, &r.Code, &r.ID, millis{&r.LastAt}, &r.Count, &r.Status, &r.Detail, &r.Fix, &r.Size, &r.Digest,
			&r.Finding.Code, &r.Finding.Detail, &r.Finding.Fix)
	}, `SELECT source_id, code, id, last_at, count, status, detail, fix, size, digest, finding_code, finding_detail, finding_fix
		FROM refusals WHERE source_id = $1`, source)
}

// PruneRefusals deletes some records from before a time, and reports whether it found any.
func (s *Store) PruneRefusals(ctx context.Context, before time.Time) (found bool, err error) {
	sources, err := column[model.ID](ctx, s.read(), `SELECT DISTINCT source_id FROM refusals WHERE last_at < $1 LIMIT 50`, before.UnixMilli())
	if err != nil || len(sources) == 0 {
		return false, err
	}
	return true, s.write(ctx, func(tx querier) error {
		_, err := tx.exec(ctx, `DELETE FROM refusals WHERE last_at < $1 AND source_id IN `+idList(sources), before.UnixMilli())
		return err
	})
}
