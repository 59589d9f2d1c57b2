package console

import (
	"cmp"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

// groupsShown is the largest groups, of up to a thousand.
const groupsShown = 100

func showDeadLetters(r *request) error {
	dead, deadErr := r.service.DeadLetters(r.ctx, r.Caller, r.Tenant, manage.DeadLetterQuery{Endpoint: r.Param("endpoint")})
	rejected, rejectedErr := r.service.RejectedEvents(r.ctx, r.Caller, r.Tenant)
	jobs, jobsErr := r.service.Jobs(r.ctx, r.Caller, r.Tenant, manage.JobQuery{Paging: recent})
	if err := cmp.Or(deadErr, rejectedErr, jobsErr); err != nil {
		return err
	}
	return r.show("dead_letters", "Dead letters", struct {
		Groups   []manage.DeadLetterGroup
		Rejected []manage.RejectedGroup
		Jobs     []manage.Job
		Partial  bool
	}{
		dead.Items[:min(len(dead.Items), groupsShown)], rejected.Items[:min(len(rejected.Items), groupsShown)],
		jobs.Items, len(dead.Items) > groupsShown,
	})
}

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
	counted, err := r.service.Count(r.ctx, r.Caller, r.Tenant, b)
	if err != nil {
		return err
	}
	return r.show("bulk", verb(b.Action)+" "+counted.Of, struct {
		manage.Bulk
		Counted manage.Count
	}{b, counted})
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
