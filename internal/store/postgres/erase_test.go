//go:build services

package postgres_test

import (
	"context"
	"database/sql"
	"testing"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/testenv"
)

// lingering runs beforeCommit at the end of each Write.
type lingering struct {
	store.Engine
	beforeCommit func()
}

func (e *lingering) Write(ctx context.Context, fn func(*sql.Tx) error) error {
	return e.Engine.Write(ctx, func(tx *sql.Tx) error {
		defer e.beforeCommit()
		return fn(tx)
	})
}

func TestErasingCancelsADeadLetterThatIsBeingRetried(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testenv.PostgresURL(t)
	engine := &lingering{openEngine(t, url), func() {}}
	retrier, eraser := openStore(t, engine), openStore(t, openEngine(t, url))
	event := &model.Event{ID: eraser.NextID(), Tenant: "acme", State: model.Accepted}
	job := &store.Job{ID: eraser.NextDeliveryID(), Endpoint: 1, Event: event, BodyID: event.ID, Lease: eraser.NextID()}
	accept, death := &store.Accept{Event: event, Jobs: []*store.Job{job}}, &store.Result{Job: job, State: model.Dead}
	eraser.Commit(ctx, &store.Batch{Accepts: []*store.Accept{accept}, LeaseFor: store.MaxPullLease})
	if eraser.Commit(ctx, &store.Batch{Results: []*store.Result{death}}); !death.Applied {
		t.Fatal("there is no dead letter:", accept.Err, death.Err)
	}

	erased := make(chan error, 1)
	engine.beforeCommit = func() {
		go func() {
			_, err := eraser.Erase(ctx, event.ID)
			erased <- err
		}()
		for waits := false; !waits && len(erased) == 0; {
			must(t, engine.Reader().QueryRowContext(ctx, `SELECT EXISTS (
				SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`).Scan(&waits))
		}
	}
	_, err := retrier.Retry(ctx, []model.ID{job.ID.ID}, true)
	must(t, err)
	must(t, <-erased)
	if d, err := eraser.Delivery(ctx, event.Tenant, job.ID); d.State != model.Cancelled {
		t.Errorf("the delivery is %s, and has no body to send: %v", d.State, err)
	}
}
