package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// alertsLock is no resource's id.
const alertsLock model.ID = 102

// Alert is a spell of trouble at an endpoint or source, its subject. A subject has one of each kind open at most.
type Alert struct {
	ID                    model.ID
	Tenant, Kind          string
	Subject               model.ID
	Name, Consumer, Cause string
	// Silent records the state and no more: the alert is not announced or listed.
	Silent         bool
	Since, EndedAt time.Time
	// Told says that its start has been announced.
	Told bool
}

const alertColumns = `id, tenant, kind, subject, name, consumer, cause, silent, since, ended_at, told > 0`

func scanAlert(r *sql.Rows, a *Alert) error {
	return r.Scan(&a.ID, &a.Tenant, &a.Kind, &a.Subject, &a.Name, &a.Consumer, &a.Cause, &a.Silent, millis{&a.Since}, millis{&a.EndedAt}, &a.Told)
}

// ChangeAlerts ends some alerts, and then opens those that are not open. It is safe to repeat.
func (s *Store) ChangeAlerts(ctx context.Context, end []model.ID, open []Alert) error {
	return s.write(ctx, func(tx querier) error {
		if err := tx.lock(ctx, alertsLock); err != nil {
			return err
		}
		if _, err := tx.exec(ctx, `UPDATE alerts SET ended_at = $1 WHERE ended_at IS NULL AND id IN `+idList(end), s.now()); err != nil {
			return err
		}
		for _, a := range open {
			if _, err := tx.exec(ctx, `INSERT INTO alerts (id, tenant, kind, subject, name, consumer, cause, silent, since)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
				s.NextID(), a.Tenant, a.Kind, a.Subject, a.Name, a.Consumer, a.Cause, a.Silent, a.Since.UnixMilli()); err != nil {
				return err
			}
		}
		return nil
	})
}

// OpenAlerts gives every tenant's open alerts, silent ones too.
func (s *Store) OpenAlerts(ctx context.Context) ([]Alert, error) {
	return collect(ctx, s.read(), scanAlert, `SELECT `+alertColumns+` FROM alerts WHERE ended_at IS NULL`)
}

// AlertsOf is OpenAlerts for some subjects.
func (s *Store) AlertsOf(ctx context.Context, subjects []model.ID) ([]Alert, error) {
	return collect(ctx, s.read(), scanAlert, `SELECT `+alertColumns+` FROM alerts WHERE ended_at IS NULL AND subject IN `+idList(subjects))
}

// Alerts lists a tenant's open alerts.
func (s *Store) Alerts(ctx context.Context, tenant string, span Span) (Page[Alert], error) {
	l := listing[Alert]{table: "alerts", key: "id", columns: alertColumns, scan: scanAlert, id: func(a Alert) model.ID { return a.ID }}
	l.where.add("tenant = ? AND ended_at IS NULL AND NOT silent", tenant)
	return l.page(ctx, s.read(), span)
}

// UntoldAlerts gives the oldest alerts whose start or end has yet to be announced.
func (s *Store) UntoldAlerts(ctx context.Context, limit int) ([]Alert, error) {
	return collect(ctx, s.read(), scanAlert, `SELECT `+alertColumns+` FROM alerts WHERE told = 0 OR ended_at IS NOT NULL ORDER BY id LIMIT $1`, limit)
}

// AlertsTold notes which alerts' starts have been announced, and drops those whose ends have.
func (s *Store) AlertsTold(ctx context.Context, started, ended []model.ID) error {
	return s.write(ctx, func(tx querier) error {
		if err := tx.lock(ctx, alertsLock); err != nil {
			return err
		}
		if _, err := tx.exec(ctx, `UPDATE alerts SET told = 1 WHERE id IN `+idList(started)); err != nil {
			return err
		}
		_, err := tx.exec(ctx, `DELETE FROM alerts WHERE id IN `+idList(ended))
		return err
	})
}

// AlertCount is how many alerts of one sort are open.
type AlertCount struct {
	Kind   string
	Silent bool
	Count  int64
}

// CountAlerts counts every tenant's open alerts.
func (s *Store) CountAlerts(ctx context.Context) ([]AlertCount, error) {
	return collect(ctx, s.read(), func(r *sql.Rows, c *AlertCount) error { return r.Scan(&c.Kind, &c.Silent, &c.Count) },
		`SELECT kind, silent, count(*) FROM alerts WHERE ended_at IS NULL GROUP BY kind, silent`)
}
