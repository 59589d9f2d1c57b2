package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// AddAudit records something done outside the catalog, now.
func (s *Store) AddAudit(ctx context.Context, entry model.AuditEntry) error {
	entry.ID, entry.At = s.NextID(), time.Now()
	return s.write(ctx, func(tx querier) error { return addAudit(ctx, tx, []model.AuditEntry{entry}) })
}

func addAudit(ctx context.Context, tx querier, entries []model.AuditEntry) error {
	return insertAll(ctx, tx, `INSERT INTO audit (id, tenant, at, actor, action, subject, detail) VALUES %s`, entries, func(e model.AuditEntry) []any {
		return []any{e.ID, e.Tenant, e.At.UnixMilli(), e.Actor, e.Action, e.Subject, e.Detail}
	})
}

// Audit lists a tenant's audit log.
func (s *Store) Audit(ctx context.Context, tenant string, span Span) (Page[model.AuditEntry], error) {
	l := listing[model.AuditEntry]{
		table: "audit", key: "id", columns: "id, tenant, at, actor, action, subject, detail",
		id: func(e model.AuditEntry) model.ID { return e.ID },
		scan: func(r *sql.Rows, e *model.AuditEntry) error {
			return r.Scan(&e.ID, &e.Tenant, millis{&e.At}, &e.Actor, &e.Action, &e.Subject, &e.Detail)
		},
	}
	l.where.add("tenant = ?", tenant)
	return l.page(ctx, s.read(), span)
}
