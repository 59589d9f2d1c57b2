package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

// maxRunningJobs is for a tenant, and for each of its consumers.
const maxRunningJobs = 20

// Count says how much a Bulk would act on.
type Count struct {
	Count int64     `json:"count"`
	Of    string    `json:"of" enum:"dead letters,open deliveries,accepted events,rejected events"`
	AsOf  time.Time `json:"as_of" doc:"Give this to the job, and it takes nothing that was not counted."`
}

// Job is a Bulk that was started.
type Job struct {
	ID string `json:"id"`
	Bulk
	State     model.JobState `json:"state" enum:"running,finished,stopped"`
	Total     int64          `json:"total" doc:"The count when it started."`
	Done      int64          `json:"done" doc:"How many it has acted on. What is retried or replayed is then queued, and may not have arrived yet."`
	Skipped   int64          `json:"skipped" doc:"Once it has finished, how many it left: they had changed meanwhile, or could not be replayed."`
	Note      string         `json:"note,omitempty" doc:"Why the last event that could not be replayed was left."`
	Actor     string         `json:"actor" doc:"Who started it, as the audit log names them."`
	CreatedAt time.Time      `json:"created_at"`
	EndedAt   time.Time      `json:"ended_at,omitzero"`
}

// JobQuery selects jobs.
type JobQuery struct {
	Paging
	State model.JobState `query:"state" enum:"running,finished,stopped"`
}

func viewJob(j store.BulkJob) Job {
	view := Job{
		ID: j.ID.Text(model.JobPrefix), State: j.State, Total: max(j.Total, j.Done), Done: j.Done, Note: j.Note,
		Actor: j.Actor, CreatedAt: j.ID.Time().UTC(), EndedAt: j.EndedAt,
	}
	_ = json.Unmarshal(j.Request, &view.Bulk) // StartJob wrote it
	if j.State == model.JobFinished {
		view.Skipped = view.Total - view.Done
	}
	return view
}

// Count counts what a job would act on, and changes nothing.
func (s *Service) Count(ctx context.Context, c Caller, tenant string, b Bulk) (Count, error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (Count, error) {
		selection, err := s.selection(ctx, c, tenant, b)
		if err != nil {
			return Count{}, err
		}
		n, err := s.o.Store.Count(ctx, selection)
		return Count{n, string(selection.Stock), selection.AsOf}, err
	})
}

// StartJob stores a job, which then runs in the background.
func (s *Service) StartJob(ctx context.Context, c Caller, tenant string, b Bulk) (Job, error) {
	return run(s, c, tenant, Developer.OrConsumer(), func() (Job, error) {
		selection, err := s.selection(ctx, c, tenant, b)
		if err != nil {
			return Job{}, err
		}
		b.AsOf = selection.AsOf
		job := store.BulkJob{Owner: c.Consumer, BulkOrder: store.BulkOrder{Action: b.Action, Selection: selection, Actor: c.Actor}}
		if job.Request, err = json.Marshal(b); err != nil {
			return Job{}, err
		}
		if job.Total, err = s.o.Store.Count(ctx, selection); err != nil {
			return Job{}, err
		}
		ctx, cancel := outlasting(ctx)
		defer cancel()
		defer s.o.JobsChanged()
		if err := s.o.Store.AddBulkJob(ctx, &job, maxRunningJobs); errors.Is(err, store.ErrTooManyJobs) {
			return Job{}, problem.New(http.StatusConflict, "too_many_jobs", fmt.Sprintf("%d jobs are running already", maxRunningJobs),
				"Wait for one to finish, or stop one.")
		} else if err != nil {
			return Job{}, err
		}
		view := viewJob(job)
		s.audit(ctx, c, tenant, "job."+string(b.Action), view.ID, fmt.Sprintf("%s: %d", selection.Stock, job.Total))
		return view, nil
	})
}

// Jobs lists jobs. A consumer sees those that it started.
func (s *Service) Jobs(ctx context.Context, c Caller, tenant string, q JobQuery) (List[Job], error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (List[Job], error) {
		span, err := q.span(nil)
		if err = cmp.Or(err, oneOf("state", q.State, model.JobRunning, model.JobFinished, model.JobStopped)); err != nil {
			return List[Job]{}, err
		}
		page, err := s.o.Store.BulkJobs(ctx, tenant, c.Consumer, q.State, span)
		return listOf(page.Items, page.Next, viewJob), err
	})
}

// Job reads a job's progress.
func (s *Service) Job(ctx context.Context, c Caller, tenant, id string) (Job, error) {
	return run(s, c, tenant, Viewer.OrConsumer(), func() (Job, error) {
		job, err := s.findJob(ctx, c, tenant, id)
		return viewJob(job), err
	})
}

// StopJob stops a job if it is running. What it has done stays done.
func (s *Service) StopJob(ctx context.Context, c Caller, tenant, id string) (Job, error) {
	return run(s, c, tenant, Developer.OrConsumer(), func() (Job, error) {
		job, err := s.findJob(ctx, c, tenant, id)
		if err != nil || job.State != model.JobRunning {
			return viewJob(job), err
		}
		defer s.o.JobsChanged()
		if err := s.o.Store.EndBulkJob(ctx, job.ID, model.JobStopped); err != nil {
			return Job{}, err
		}
		s.audit(ctx, c, tenant, "job.stop", id, "")
		job, err = s.findJob(ctx, c, tenant, id)
		return viewJob(job), err
	})
}

func (s *Service) findJob(ctx context.Context, c Caller, tenant, text string) (store.BulkJob, error) {
	if id, ok := model.ParseID(model.JobPrefix, text); ok {
		job, err := s.o.Store.BulkJob(ctx, tenant, id)
		if err != nil && !errors.Is(err, store.ErrNotFound) || err == nil && (c.Consumer == "" || c.Consumer == job.Owner) {
			return job, err
		}
	}
	return store.BulkJob{}, notFound("job", "jobs")
}
