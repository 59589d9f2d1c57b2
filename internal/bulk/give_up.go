package bulk

import (
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// giveUp discards or cancels. A delivery that is being sent may yet arrive, so it is left alone;
// if it fails and is pending again, a later pass cancels it.
func (r *Runner) giveUp(ctx context.Context, job *store.BulkJob) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, maxLookPause/4) {
		found, err := r.pass(ctx, job)
		if err != nil || !found || job.Action != model.Cancel {
			return err
		}
		sleep(ctx, pause)
	}
}

// pass goes through a job's selection once, and reports whether anything was in it.
func (r *Runner) pass(ctx context.Context, job *store.BulkJob) (found bool, err error) {
	for page := (store.Page[model.ID]{}); ; {
		_, err := r.step(ctx, func(ctx context.Context) (err error) {
			page, err = r.apply(ctx, job, job.Selection, page.Next, maxBatch)
			return err
		})
		if found = found || len(page.Items) > 0; err != nil || page.Next == 0 {
			return found, err
		}
	}
}
