package bulk

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

const (
	// A batch ends early at this many bytes of bodies, or this many deliveries.
	replayBytes      = 4 << 20
	replayDeliveries = 1000
	// replayWindow is the longest outage after which a replay's last batch is still known to be done.
	replayWindow = 30 * 24 * time.Hour
)

func (r *Runner) replay(ctx context.Context, job *store.BulkJob) error {
	var p pace
	for ended := false; !ended; {
		sleep(ctx, time.Until(p.lookAt))
		if ready, err := p.ready(ctx, r.Store); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		} else if !ready {
			continue
		}
		var accepts []*store.Accept
		took, err := r.step(ctx, func(ctx context.Context) (err error) {
			var reached model.ID
			if accepts, reached, err = r.plan(ctx, job, p.size); err == nil {
				ended = reached == 0
				err = r.commit(ctx, job, accepts, reached)
			}
			return err
		})
		if err != nil {
			return err
		}
		var awaited []model.ID
		awaited, p.least = r.awaited(job, accepts)
		p.follow(awaited, took)
	}
	return nil
}

// plan routes the next events. It gives the id that it reached, or 0 at the end.
func (r *Runner) plan(ctx context.Context, job *store.BulkJob, size int) (accepts []*store.Accept, reached model.ID, err error) {
	page, err := r.Store.Pick(ctx, job.Selection, job.Cursor, size)
	if err != nil {
		return nil, 0, err
	}
	events, err := r.Store.EventsByID(ctx, page.Items)
	var bytes, deliveries int64
	for i := range events {
		if bytes >= replayBytes || deliveries >= replayDeliveries {
			return accepts, events[i-1].ID, nil
		}
		event := &events[i]
		if job.Selection.Stock == store.RejectedEvents && event.State != model.Rejected {
			continue
		}
		bytes += event.Size
		a, err := r.Intake.PlanReplay(ctx, event, job.Selection.Endpoint)
		if p, refused := errors.AsType[*problem.Error](err); refused {
			job.Note = store.Text(event.ID.Text(model.EventPrefix) + ": " + p.Error())
			continue
		} else if err != nil {
			return nil, 0, err
		}
		if len(a.Jobs) > 0 || event.State == model.Rejected {
			// The cursor is saved in another transaction. This key keeps a crash between the two from sending twice.
			a.Key = &store.Key{High: int64(event.ID), Low: int64(job.ID), Window: replayWindow}
			accepts, deliveries = append(accepts, a), deliveries+int64(len(a.Jobs))
		}
		for _, body := range a.Bodies {
			bytes += int64(len(body.Data))
		}
	}
	return accepts, page.Next, err
}

// commit stores the replays as one batch, which keeps their order, and then the job's progress.
func (r *Runner) commit(ctx context.Context, job *store.BulkJob, accepts []*store.Accept, reached model.ID) (err error) {
	if len(accepts) > 0 {
		r.Store.Commit(ctx, &store.Batch{Accepts: accepts})
	}
	done, woken := 0, map[model.ID]bool{}
	for _, a := range accepts {
		if err = cmp.Or(err, a.Err); !a.Gone {
			done++
		}
		if a.Stored() {
			r.Intake.TellStored(a)
		}
		for _, delivery := range a.Jobs {
			woken[delivery.Endpoint] = true
		}
	}
	for endpoint := range woken {
		r.Dispatcher.Wake(endpoint)
	}
	if reached == 0 {
		reached = model.FirstIDAt(job.Selection.AsOf.Add(time.Millisecond))
	}
	if err == nil {
		err = r.Store.AdvanceReplay(ctx, job, reached, done)
	}
	job.Cursor = reached
	return err
}

// awaited gives the deliveries that set a replay's pace, and the smallest batch that their endpoints want.
// Unless the replay is for it alone, an endpoint that may take nothing for days is not waited for.
func (r *Runner) awaited(job *store.BulkJob, accepts []*store.Accept) (ids []model.ID, least int) {
	for _, a := range accepts {
		for _, delivery := range a.Jobs {
			e := r.Catalog.EndpointByID(delivery.Endpoint)
			if e == nil || job.Selection.Endpoint == 0 && (e.Paused || e.Kind == catalog.KindPull || r.Dispatcher.CircuitOpen(e.ID)) {
				continue
			}
			ids, least = append(ids, delivery.ID.ID), min(cmp.Or(least, maxBatch), smallestBatch(e))
		}
	}
	return ids, least
}
