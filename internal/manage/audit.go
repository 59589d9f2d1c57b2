package manage

import (
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// AuditEntry says who changed what. It names fields, never their values.
type AuditEntry struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Actor   string    `json:"actor" doc:"A token's id, admin, config file, or a consumer."`
	Action  string    `json:"action" doc:"Such as endpoint.rotate."`
	Subject string    `json:"subject" doc:"The name or id of what was changed."`
	Detail  string    `json:"detail,omitempty"`
}

// Audit lists a tenant's audit log.
func (s *Service) Audit(ctx context.Context, c Caller, tenant string, p Paging) (List[AuditEntry], error) {
	return run(s, c, tenant, Viewer, func() (List[AuditEntry], error) {
		span, err := p.span(nil)
		if err != nil {
			return List[AuditEntry]{}, err
		}
		page, err := s.o.Store.Audit(ctx, tenant, span)
		return listOf(page.Items, page.Next, func(e model.AuditEntry) AuditEntry {
			return AuditEntry{e.ID.Text("aud_"), e.At, e.Actor, e.Action, e.Subject, e.Detail}
		}), err
	})
}
