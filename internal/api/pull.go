package api

import (
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
)

func (m *management) pulling() {
	const tag = "Pull"
	addJSON(m, operation{
		ID: "pull-deliveries", Route: "POST endpoints/{name}/pull", Access: manage.Puller, OptionalBody: true,
		Tag: tag, Summary: "Take a batch of deliveries",
		Description: "Waits until some are due, then leases and signs them. One that is not settled in time is given out again, which uses no retry.",
	}, func(r *request, ask manage.PullRequest) (manage.PulledBatch, error) {
		batch, err := m.service.Pull(r, r.Caller, r.Tenant, r.Param("name"), ask)
		if len(batch.Items) > 0 {
			// A consumer that has stopped reading must not keep the bodies in memory.
			_ = http.NewResponseController(r.w).SetWriteDeadline(batch.ExpiresAt.Add(time.Second))
		}
		return batch, err
	})
	addJSON(m, operation{
		ID: "settle-deliveries", Route: "POST endpoints/{name}/settle", Access: manage.Puller,
		Tag: tag, Summary: "Report the outcomes of pulled deliveries", Description: "Safe to repeat.",
	}, func(r *request, ask manage.Settlement) (manage.Settled, error) {
		return m.service.Settle(r, r.Caller, r.Tenant, r.Param("name"), ask)
	})
}
