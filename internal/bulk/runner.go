// Package bulk runs the jobs that retry, discard, cancel or replay many things.
//
// A job works in small transactions, and keeps all its progress in the database. One that
// queues deliveries has only one batch waiting at a time, so live events never queue behind more.
package bulk

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	failurePause = time.Second
	stepTimeout  = 30 * time.Second
)

// Options are what a Runner works with.
type Options struct {
	Store      *store.Store
	Catalog    *catalog.Catalog
	Intake     *intake.Intake
	Dispatcher *dispatch.Dispatcher
	Log        *slog.Logger
	// Poll is how often to look for jobs that other nodes were given. It is zero if there are no others.
	Poll time.Duration
}

// Runner runs every tenant's jobs.
type Runner struct {
	Options
	changed chan struct{}
	turn    chan struct{} // full while a job has its turn at the database
}

// New makes a Runner.
func New(o Options) *Runner {
	return &Runner{Options: o, changed: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
}

// Changed says that a job was started or stopped.
func (r *Runner) Changed() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

// Run runs jobs until ctx ends. Two nodes that both run it for a moment do nothing twice.
func (r *Runner) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	for running := map[model.ID]context.CancelFunc{}; ctx.Err() == nil; {
		var again <-chan time.Time
		if jobs, err := r.Store.RunningBulkJobs(ctx); err != nil {
			again = time.After(failurePause)
		} else if running = r.follow(ctx, &workers, running, jobs); r.Poll > 0 {
			again = time.After(r.Poll)
		}
		select {
		case <-ctx.Done():
		case <-r.changed:
		case <-again:
		}
	}
}

// follow starts the jobs that have no worker, and stops the workers that have no job.
func (r *Runner) follow(
	ctx context.Context, workers *sync.WaitGroup, before map[model.ID]context.CancelFunc, jobs []store.BulkJob,
) map[model.ID]context.CancelFunc {
	now := make(map[model.ID]context.CancelFunc, len(jobs))
	for _, job := range jobs {
		if now[job.ID] = before[job.ID]; now[job.ID] == nil {
			ctx, stop := context.WithCancel(ctx)
			now[job.ID] = stop
			workers.Go(func() { r.persist(ctx, job.Selection.Tenant, job.ID) })
		}
		delete(before, job.ID)
	}
	for _, stop := range before {
		stop()
	}
	return now
}

// persist runs a job to its end. After a failure it goes on from what the database has.
func (r *Runner) persist(ctx context.Context, tenant string, id model.ID) {
	log := r.Log.With("tenant", tenant, "job", id.Text(model.JobPrefix))
	for logged := false; ; sleep(ctx, failurePause) {
		job, err := r.Store.BulkJob(ctx, tenant, id)
		if ctx.Err() != nil || err == nil && job.State != model.JobRunning {
			return
		}
		if err == nil {
			err = r.work(ctx, &job)
		}
		if err == nil {
			err = r.Store.EndBulkJob(ctx, id, model.JobFinished)
		}
		if err == nil {
			log.Info("a job has finished", "action", job.Action)
			return
		}
		if !logged && ctx.Err() == nil && !errors.Is(err, store.ErrOvertaken) {
			log.Error("a job is failing, and will keep trying", "error", err)
			logged = true
		}
	}
}

func (r *Runner) work(ctx context.Context, job *store.BulkJob) error {
	switch job.Action {
	case model.Retry:
		return r.retry(ctx, job)
	case model.Replay:
		return r.replay(ctx, job)
	}
	return r.giveUp(ctx, job)
}

// step does one batch, which a stop does not cut short. Then all jobs rest for as long as it took.
func (r *Runner) step(ctx context.Context, batch func(context.Context) error) (time.Duration, error) {
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	began := time.Now()
	whole, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout)
	defer cancel()
	err := batch(whole)
	took := time.Since(began)
	time.AfterFunc(min(took, failurePause), func() { <-r.turn })
	return took, errors.Join(err, ctx.Err())
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
