package api

import (
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

func (m *management) recovery() {
	const tag = "Recovery"
	read, change := manage.Viewer.OrConsumer(), manage.Developer.OrConsumer()
	add(m, operation{
		ID: "list-dead-letters", Route: "GET dead-letters", Access: read, Tag: tag,
		Summary: "Sum up dead letters by endpoint and cause", Description: "The 1000 largest groups, largest first.",
	}, func(r *request, q manage.DeadLetterQuery) (manage.List[manage.DeadLetterGroup], error) {
		return m.service.DeadLetters(r, r.Caller, r.Tenant, q)
	})
	add(m, operation{
		ID: "list-rejected-events", Route: "GET rejected-events", Access: manage.Viewer, Tag: tag,
		Summary: "Sum up rejected events by source and type", Description: "The 1000 largest groups, largest first.",
	}, func(r *request, _ none) (manage.List[manage.RejectedGroup], error) {
		return m.service.RejectedEvents(r, r.Caller, r.Tenant)
	})
	addJSON(m, operation{ID: "count-job", Route: "POST job-counts", Access: read, Tag: tag, Summary: "Count what a job would act on"},
		func(r *request, b manage.Bulk) (manage.Count, error) {
			if err := refuseBlanks(r.Body); err != nil {
				return manage.Count{}, err
			}
			return m.service.Count(r, r.Caller, r.Tenant, b)
		})
	addJSON(m, operation{
		ID: "create-job", Route: "POST jobs", Access: change, Status: http.StatusAccepted, Tag: tag,
		Summary: "Retry, discard, cancel or replay in bulk", Description: "The job survives a restart, and yields to live traffic.",
	}, func(r *request, b manage.Bulk) (manage.Job, error) {
		if err := refuseBlanks(r.Body); err != nil {
			return manage.Job{}, err
		}
		return m.service.StartJob(r, r.Caller, r.Tenant, b)
	})
	add(m, operation{ID: "list-jobs", Route: "GET jobs", Access: read, Tag: tag, Summary: "List jobs"},
		func(r *request, q manage.JobQuery) (manage.List[manage.Job], error) {
			return m.service.Jobs(r, r.Caller, r.Tenant, q)
		})
	add(m, operation{ID: "get-job", Route: "GET jobs/{id}", Access: read, Tag: tag, Summary: "Read a job's progress"},
		func(r *request, _ none) (manage.Job, error) {
			return m.service.Job(r, r.Caller, r.Tenant, r.Param("id"))
		})
	add(m, operation{
		ID: "stop-job", Route: "POST jobs/{id}/stop", Access: change, Tag: tag, Summary: "Stop a job", Description: "What it has done stays done.",
	}, func(r *request, _ none) (manage.Job, error) {
		return m.service.StopJob(r, r.Caller, r.Tenant, r.Param("id"))
	})
	add(m, operation{
		ID: "cancel-delivery", Route: "POST deliveries/{id}/cancel", Access: manage.Developer, Tag: tag,
		Summary: "Cancel a pending delivery, or discard a dead one",
	}, func(r *request, _ none) (manage.Delivery, error) {
		return m.service.Cancel(r, r.Caller, r.Tenant, r.Param("id"))
	})
	add(m, operation{ID: "discard-event", Route: "POST events/{id}/discard", Access: manage.Developer, Tag: tag, Summary: "Discard a rejected event"},
		func(r *request, _ none) (manage.Event, error) {
			return m.service.Discard(r, r.Caller, r.Tenant, r.Param("id"))
		})
	add(m, operation{
		ID: "erase-event", Route: "POST events/{id}/erase", Access: manage.Owner, Tag: tag, Summary: "Erase an event",
		Description: "Removes its body, headers and transformed copies for good, and cancels its open and dead deliveries.",
	}, func(r *request, _ none) (manage.Event, error) {
		return m.service.Erase(r, r.Caller, r.Tenant, r.Param("id"))
	})
}

// refuseBlanks keeps a script's unset variable from widening a job to everything.
func refuseBlanks(body []byte) error {
	for name, value := range gjson.ParseBytes(body).ForEach {
		if value.Raw == `""` || value.Raw == "null" {
			return manage.InvalidParameters(problem.Mistake{Path: name.Str, Detail: "is empty: give it a value, or leave it out"})
		}
	}
	return nil
}
