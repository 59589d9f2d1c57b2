package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

var (
	// ErrOvertaken says that a bulk job was stopped, or that another runner has moved it on.
	ErrOvertaken = errors.New("the job was stopped or taken over")
	// ErrTooManyJobs says that the owner has as many running as it may.
	ErrTooManyJobs = errors.New("too many jobs")
)

// BulkJob is an action on all that a selection picks.
type BulkJob struct {
	ID model.ID
	// Owner is the consumer who started it, or "".
	Owner string
	BulkOrder
	State       model.JobState
	Total, Done int64
	// Cursor is how far a replay has come. The other actions take what they have done out of the stock.
	Cursor model.ID
	// Note says why something was left out.
	Note    string
	EndedAt time.Time
}

// BulkOrder is the part of a job that never changes.
type BulkOrder struct {
	Action    model.Action
	Selection Selection
	Actor     string
	// Request is what was asked for, to show.
	Request json.RawMessage
}

const bulkColumns = `id, owner, spec, state, total, done, reached, note, ended_at`

func scanBulkJob(r *sql.Rows, j *BulkJob) error {
	var spec []byte
	if err := r.Scan(&j.ID, &j.Owner, &spec, &j.State, &j.Total, &j.Done, &j.Cursor, &j.Note, millis{&j.EndedAt}); err != nil {
		return err
	}
	return json.Unmarshal(spec, &j.BulkOrder)
}

// AddBulkJob stores a running job, unless its owner has most running already.
func (s *Store) AddBulkJob(ctx context.Context, j *BulkJob, most int) error {
	j.ID, j.State = s.NextID(), model.JobRunning
	spec, err := json.Marshal(j.BulkOrder)
	if err != nil {
		return err
	}
	return s.write(ctx, func(tx querier) error {
		running, err := one[int](ctx, tx, `SELECT count(*) FROM bulk_jobs WHERE state = 'running' AND tenant = $1 AND owner = $2`,
			j.Selection.Tenant, j.Owner)
		if err != nil {
			return err
		} else if running >= most {
			return ErrTooManyJobs
		}
		_, err = tx.exec(ctx, `INSERT INTO bulk_jobs (id, tenant, owner, spec, state, total, done, reached, note)
			VALUES ($1, $2, $3, $4, 'running', $5, 0, 0, '')`, j.ID, j.Selection.Tenant, j.Owner, string(spec), j.Total)
		return err
	})
}

// BulkJob reads one of a tenant's jobs.
func (s *Store) BulkJob(ctx context.Context, tenant string, id model.ID) (BulkJob, error) {
	return first(collect(ctx, s.read(), scanBulkJob, `SELECT `+bulkColumns+` FROM bulk_jobs WHERE id = $1 AND tenant = $2`, id, tenant))
}

// BulkJobs lists a tenant's jobs, or only those that one consumer started.
func (s *Store) BulkJobs(ctx context.Context, tenant, owner string, state model.JobState, span Span) (Page[BulkJob], error) {
	l := listing[BulkJob]{
		table: "bulk_jobs", key: "id", columns: bulkColumns, scan: scanBulkJob, id: func(j BulkJob) model.ID { return j.ID },
		filter: func(c *conditions) {
			c.equal("owner", owner)
			c.equal("state", string(state))
		},
	}
	l.where.add("tenant = ?", tenant)
	return l.page(ctx, s.read(), span)
}

// RunningBulkJobs gives every tenant's running jobs.
func (s *Store) RunningBulkJobs(ctx context.Context) ([]BulkJob, error) {
	return collect(ctx, s.read(), scanBulkJob, `SELECT `+bulkColumns+` FROM bulk_jobs WHERE state = 'running'`)
}

// EndBulkJob ends a job, unless it has ended.
func (s *Store) EndBulkJob(ctx context.Context, id model.ID, state model.JobState) error {
	return s.write(ctx, func(tx querier) error {
		_, err := tx.exec(ctx, `UPDATE bulk_jobs SET state = $1, ended_at = $2 WHERE id = $3 AND state = 'running'`, state, s.now(), id)
		return err
	})
}

// ApplyBulk does a job's action to ids, unless that is a replay, and counts them in the same transaction.
// It gives the endpoints that may now have due work.
func (s *Store) ApplyBulk(ctx context.Context, j *BulkJob, ids []model.ID) (woken []model.ID, err error) {
	err = s.write(ctx, func(tx querier) (err error) {
		var n int64
		if j.Selection.Stock == RejectedEvents {
			n, err = discardEvents(ctx, tx, ids)
		} else {
			woken, err = s.keepingOrder(ctx, tx, ids, func() (err error) {
				n, err = s.applyToDeliveries(ctx, tx, j.Action, ids)
				return err
			})
		}
		if err != nil {
			return err
		}
		return overtaken(tx.exec(ctx, `UPDATE bulk_jobs SET done = done + $1 WHERE id = $2 AND state = 'running'`, n, j.ID))
	})
	return woken, err
}

func (s *Store) applyToDeliveries(ctx context.Context, tx querier, action model.Action, ids []model.ID) (int64, error) {
	switch action {
	case model.Retry:
		return s.revive(ctx, tx, ids, s.now())
	case model.Discard:
		return s.cancelFrom(ctx, tx, ids, deadRows)
	}
	return s.cancelFrom(ctx, tx, ids, s.waitingRows())
}

// AdvanceReplay moves a replay's cursor on from j.Cursor, and counts the events that it has done.
func (s *Store) AdvanceReplay(ctx context.Context, j *BulkJob, to model.ID, done int) error {
	return s.write(ctx, func(tx querier) error {
		return overtaken(tx.exec(ctx, `UPDATE bulk_jobs SET done = done + $1, reached = $2, note = $3 WHERE id = $4 AND reached = $5`,
			done, to, j.Note, j.ID, j.Cursor))
	})
}

func overtaken(changed int64, err error) error {
	if err == nil && changed == 0 {
		return ErrOvertaken
	}
	return err
}

// StillQueued reports whether any of these deliveries has yet to get its turn. One that waits
// behind a failing delivery of its order key does not count, since that may take days.
func (s *Store) StillQueued(ctx context.Context, ids []model.ID) (bool, error) {
	found, err := column[model.ID](ctx, s.read(), `SELECT id FROM queue q WHERE id IN `+idList(ids)+`
		AND lease = 0 AND failures = 0 AND (order_key IS NULL OR 0 = (
			SELECT failures FROM queue WHERE endpoint_id = q.endpoint_id AND order_key = q.order_key ORDER BY position, id LIMIT 1))
		LIMIT 1`)
	return len(found) > 0, err
}

// Discard lets retention have a rejected event, and reports whether it was one.
func (s *Store) Discard(ctx context.Context, event model.ID) (was bool, err error) {
	err = s.write(ctx, func(tx querier) error {
		n, err := discardEvents(ctx, tx, []model.ID{event})
		was = n > 0
		return err
	})
	return was, err
}

func discardEvents(ctx context.Context, tx querier, ids []model.ID) (int64, error) {
	return tx.exec(ctx, `UPDATE events SET state = 'discarded' WHERE id IN `+idList(ids)+` AND state || '' = 'rejected'`)
}

// EventsByID reads the events that still exist, oldest first.
func (s *Store) EventsByID(ctx context.Context, ids []model.ID) ([]model.Event, error) {
	return collect(ctx, s.read(), scanEvent, `SELECT `+eventColumns+` FROM events e WHERE e.id IN `+idList(ids)+` ORDER BY e.id`)
}
