package store

import (
	"context"
	"database/sql"

	"github.com/hooklab/hooklab/internal/model"
)

// Usage is what a tenant sent in during one minute, counted from the Unix epoch.
type Usage struct {
	Tenant        string
	Minute        int64
	Events, Bytes int64
}

// SaveUsage stores a process's own totals, so it is safe to repeat. It drops those tenants' minutes before oldest.
func (s *Store) SaveUsage(ctx context.Context, process model.ID, totals []Usage, oldest int64) error {
	return s.write(ctx, func(tx querier) error {
		for _, u := range totals {
			if _, err := tx.exec(ctx, `
				INSERT INTO quota_usage (tenant, minute, process, events, bytes) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (tenant, minute, process) DO UPDATE SET events = excluded.events, bytes = excluded.bytes`,
				u.Tenant, u.Minute, process, u.Events, u.Bytes); err != nil {
				return err
			}
			if _, err := tx.exec(ctx, `DELETE FROM quota_usage WHERE tenant = $1 AND minute < $2`, u.Tenant, oldest); err != nil {
				return err
			}
		}
		return nil
	})
}

// OthersUsage gives what all processes but one, past and present, took in for a tenant from a minute on.
func (s *Store) OthersUsage(ctx context.Context, process model.ID, tenant string, oldest int64) ([]Usage, error) {
	return collect(ctx, s.read(), func(r *sql.Rows, u *Usage) error { return r.Scan(&u.Tenant, &u.Minute, &u.Events, &u.Bytes) }, `
		SELECT tenant, minute, CAST(sum(events) AS BIGINT), CAST(sum(bytes) AS BIGINT) FROM quota_usage
		WHERE tenant = $1 AND minute >= $2 AND process <> $3 GROUP BY tenant, minute`, tenant, oldest, process)
}

// OpenDeliveries counts a tenant's pending and in-flight deliveries, without reading other tenants' backlogs.
func (s *Store) OpenDeliveries(ctx context.Context, tenant string) (int64, error) {
	return one[int64](ctx, s.read(), lanesSQL+`
		SELECT CAST(coalesce(sum((SELECT count(*) FROM queue WHERE endpoint_id = lanes.id)), 0) AS BIGINT)
		FROM lanes WHERE (SELECT tenant FROM records WHERE id = lanes.id) = $1`, tenant)
}
