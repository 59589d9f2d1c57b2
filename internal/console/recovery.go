package console

import (
	"cmp"
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

// groupsShown is the largest groups, of up to a thousand.
const groupsShown = 100

// troubles is what waits for a decision, summed up.
type troubles struct {
	Groups   []manage.DeadLetterGroup
	Rejected []manage.RejectedGroup
	Partial  bool
}

func showDeadLetters(r *request) error {
	endpoint := r.Param("endpoint")
	found, at, countErr := patiently(r, func(ctx context.Context) (troubles, error) {
		dead, deadErr := r.service.DeadLetters(ctx, r.Caller, r.Tenant, manage.DeadLetterQuery{Endpoint: endpoint})
		rejected, rejectedErr := r.service.RejectedEvents(ctx, r.Caller, r.Tenant)
		return troubles{upTo(groupsShown, dead.Items), upTo(groupsShown, rejected.Items), len(dead.Items) > groupsShown}, cmp.Or(deadErr, rejectedErr)
	})
	newest, newestErr := r.service.Deliveries(r.ctx, r.Caller, r.Tenant, manage.DeliveryQuery{Paging: recent, State: model.Dead, Endpoint: endpoint})
	jobs, jobsErr := r.service.Jobs(r.ctx, r.Caller, r.Tenant, manage.JobQuery{Paging: recent})
	if err := cmp.Or(countErr, newestErr, jobsErr); err != nil {
		return err
	}
	return r.show("dead_letters", "Dead letters", struct {
		troubles
		CountedAt time.Time
		Stale     bool
		Newest    []manage.Delivery
		Jobs      []manage.Job
	}{found, at, time.Since(at) > time.Second, newest.Items, jobs.Items})
}

func upTo[T any](n int, items []T) []T { return items[:min(n, len(items))] }

// bulk is what the URL selects. The form that starts it adds the moment of the count, and a period ends there.
func (r *request) bulk(asOf time.Time) manage.Bulk {
	b := manage.Bulk{
		Action: model.Action(r.Param("action")), Endpoint: r.Param("endpoint"), Cause: r.Param("cause"), Type: r.Param("type"),
		Source: r.Param("source"), Consumer: r.Param("consumer"), Rejected: r.Param("rejected") != "", Deleted: r.Param("deleted") != "", AsOf: asOf,
	}
	if period, ok := periods[r.Param("last")]; ok {
		b.Since = cmp.Or(asOf, time.Now()).Add(-period)
	}
	return b
}

var verbs = map[model.Action]string{model.Retry: "Recover", model.Discard: "Discard", model.Cancel: "Cancel", model.Replay: "Replay"}

func verb(action model.Action) string { return verbs[action] }

func showBulk(r *request) error {
	b := r.bulk(time.Time{})
	if r.Portal != nil && b.Endpoint != "" {
		if _, err := r.subscriptions().Get(b.Endpoint); err != nil {
			return err
		}
	}
	counted, at, err := patiently(r, func(ctx context.Context) (manage.Count, error) { return r.service.Count(ctx, r.Caller, r.Tenant, b) })
	if !at.IsZero() {
		r.counts.forget(func(key countKey) bool { return key == r.countKey() }) // a decision rests on a count of its own
	}
	if err != nil {
		return err
	}
	return r.show("bulk", verb(b.Action)+" in bulk", struct {
		manage.Bulk
		Counted  manage.Count
		Counting bool
	}{b, counted, at.IsZero()})
}

func startJob(r *request) error {
	asOf, err := time.Parse(time.RFC3339Nano, r.Sent("as_of"))
	if err != nil {
		return manage.InvalidParameters(problem.Mistake{Path: "as_of", Detail: "must be the time of the count"})
	}
	job, err := r.service.StartJob(r.ctx, r.Caller, r.Tenant, r.bulk(asOf))
	if err != nil {
		return err
	}
	return r.redirect(r.Base + "/jobs/" + job.ID)
}

func showJob(r *request) error {
	job, err := r.service.Job(r.ctx, r.Caller, r.Tenant, r.PathValue("id"))
	if err != nil {
		return err
	}
	return r.show("job", verb(job.Action)+" in bulk", job)
}

func stopJob(r *request) error {
	_, err := r.service.StopJob(r.ctx, r.Caller, r.Tenant, r.PathValue("id"))
	return r.doneUnless(err, "stopped")
}
