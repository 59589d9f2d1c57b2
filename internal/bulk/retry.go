package bulk

import (
	"context"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// feed is one endpoint's share of a retry. Each has its own pace, so that a slow one delays no other.
type feed struct {
	pace
	selection store.Selection
	cursor    model.ID
	ended     bool
}

func (r *Runner) retry(ctx context.Context, job *store.BulkJob) error {
	feeds, err := r.feeds(ctx, job.Selection)
	for err == nil && len(feeds) > 0 {
		soonest := slices.MinFunc(feeds, func(a, b *feed) int { return a.lookAt.Compare(b.lookAt) })
		sleep(ctx, time.Until(soonest.lookAt))
		for _, f := range feeds {
			if err := r.refill(ctx, job, f); err != nil {
				return err
			}
		}
		feeds, err = slices.DeleteFunc(feeds, func(f *feed) bool { return f.ended }), ctx.Err()
	}
	return err
}

func (r *Runner) feeds(ctx context.Context, selection store.Selection) (feeds []*feed, err error) {
	if selection.Endpoint != 0 {
		return []*feed{{selection: selection}}, nil
	}
	groups, err := r.Store.DeadGroups(ctx, selection.Tenant, nil)
	seen := map[model.ID]bool{}
	for _, g := range groups {
		if selection.Endpoint = g.Endpoint; !seen[g.Endpoint] && !g.Deleted {
			seen[g.Endpoint], feeds = true, append(feeds, &feed{selection: selection})
		}
	}
	return feeds, err
}

// refill queues an endpoint's next batch, if it is ready for one.
func (r *Runner) refill(ctx context.Context, job *store.BulkJob, f *feed) error {
	endpoint := r.Catalog.EndpointByID(f.selection.Endpoint)
	if f.least = smallestBatch(endpoint); endpoint == nil {
		f.queued = nil // it has left the file, and gets no live events
	}
	if ready, err := f.ready(ctx, r.Store); !ready {
		return err
	}
	var page store.Page[model.ID]
	took, err := r.step(ctx, func(ctx context.Context) (err error) {
		defer r.Dispatcher.Wake(f.selection.Endpoint)
		page, err = r.apply(ctx, job, f.selection, f.cursor, f.size)
		return err
	})
	f.cursor, f.ended = page.Next, page.Next == 0
	f.follow(page.Items, took)
	return err
}

// apply does a job's action to the next batch of a selection.
func (r *Runner) apply(
	ctx context.Context, job *store.BulkJob, selection store.Selection, cursor model.ID, size int,
) (store.Page[model.ID], error) {
	page, err := r.Store.Pick(ctx, selection, cursor, size)
	if err != nil || len(page.Items) == 0 {
		return page, err
	}
	woken, err := r.Store.ApplyBulk(ctx, job, page.Items)
	for _, endpoint := range woken {
		r.Dispatcher.Wake(endpoint)
	}
	return page, err
}
