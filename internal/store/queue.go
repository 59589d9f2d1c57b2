package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// cancelChunk bounds how long cancelling a backlog keeps other writers waiting.
const cancelChunk = 2000

// PromoteSQL makes the first delivery of order key $2 at endpoint $1 due at $3, unless it already is.
var PromoteSQL = fmt.Sprintf(`UPDATE queue SET due = $3 WHERE due = %d AND id = (
	SELECT id FROM queue WHERE endpoint_id = $1 AND order_key = $2 ORDER BY position, id LIMIT 1)`, int64(Never))

// lanesSQL steps from one endpoint in the queue to the next, without reading their backlogs.
const lanesSQL = `WITH RECURSIVE lanes (id) AS (
	SELECT min(endpoint_id) FROM queue
	UNION ALL
	SELECT (SELECT min(endpoint_id) FROM queue WHERE endpoint_id > lanes.id) FROM lanes WHERE lanes.id IS NOT NULL)`

// Lane is an endpoint with open deliveries.
type Lane struct {
	Endpoint model.ID
	NextIn   time.Duration // until the first is due
}

// Lanes gives every endpoint that has open deliveries.
func (s *Store) Lanes(ctx context.Context) ([]Lane, error) {
	now := s.engine.Now()
	return collect(ctx, s.read(), func(r *sql.Rows, l *Lane) error {
		var due time.Time
		err := r.Scan(&l.Endpoint, millis{&due})
		l.NextIn = due.Sub(now)
		return err
	}, lanesSQL+` SELECT id, (SELECT min(due) FROM queue WHERE endpoint_id = lanes.id AND due < $1)
		FROM lanes WHERE id IS NOT NULL`, int64(Never))
}

// ExpireLeases ends the leases that have at most longest to run. It is for a process that knows it is alone.
func (s *Store) ExpireLeases(ctx context.Context, longest time.Duration) error {
	now := s.now()
	return s.write(ctx, func(tx querier) error {
		_, err := tx.exec(ctx, lanesSQL+` UPDATE queue SET due = 0
			WHERE endpoint_id IN (SELECT id FROM lanes) AND due > $1 AND due <= $2 AND lease <> 0`, now, now+longest.Milliseconds())
		return err
	})
}

// Retry makes dead and pending deliveries due, and gives how many there were. Dead ones start their
// retries afresh, at the tail of their order key. Urgent ones go ahead of their endpoint's backlog.
func (s *Store) Retry(ctx context.Context, ids []model.ID, urgent bool) (n int64, err error) {
	now := s.now()
	due := now
	if urgent {
		due = 0
	}
	err = s.changeQueue(ctx, ids, func(tx querier) error {
		pending, err := tx.exec(ctx, `UPDATE queue SET due = $1
			WHERE id IN `+idList(ids)+` AND due <> $2 AND (lease = 0 OR due <= $3)`, due, int64(Never), now)
		if err != nil {
			return err
		}
		dead, err := column[model.ID](ctx, tx, `DELETE FROM dead_letters WHERE id IN `+idList(ids)+` RETURNING id`)
		if err != nil {
			return err
		}
		n = pending + int64(len(dead))
		_, err = tx.exec(ctx, fmt.Sprintf(`
			INSERT INTO queue (id, endpoint_id, order_key, position, queued_at, due, lease, attempts)
			SELECT d.id, d.endpoint_id, d.order_key,
				1 + coalesce((SELECT max(position) FROM queue WHERE endpoint_id = d.endpoint_id AND order_key = d.order_key), 0),
				$1, CASE WHEN d.order_key IS NULL THEN $2 ELSE %d END, 0,
				coalesce((SELECT max(number) FROM attempts WHERE delivery_id = d.id), 0)
			FROM deliveries d WHERE d.id IN %s`, int64(Never), idList(dead)), now, due)
		return err
	})
	return n, err
}

// Cancel ends open deliveries and discards dead ones, and gives how many there were.
func (s *Store) Cancel(ctx context.Context, ids []model.ID) (n int64, err error) {
	err = s.changeQueue(ctx, ids, func(tx querier) error {
		n, err = s.cancel(ctx, tx, ids)
		return err
	})
	return n, err
}

func (s *Store) cancel(ctx context.Context, tx querier, ids []model.ID) (int64, error) {
	var ended []model.ID
	for _, table := range []string{"queue", "dead_letters"} {
		removed, err := column[model.ID](ctx, tx, `DELETE FROM `+table+` WHERE id IN `+idList(ids)+` RETURNING id`)
		if err != nil {
			return 0, err
		}
		ended = append(ended, removed...)
	}
	return tx.exec(ctx, `UPDATE deliveries SET cancelled_at = $1 WHERE id IN `+idList(ended), s.now())
}

// CancelOrphans cancels some of an endpoint's open deliveries if it was deleted, and gives how many.
func (s *Store) CancelOrphans(ctx context.Context, endpoint model.ID) (n int64, err error) {
	err = s.write(ctx, func(tx querier) error {
		n, err = s.cancelOrphans(ctx, tx, endpoint)
		return err
	})
	return n, err
}

func (s *Store) cancelOrphans(ctx context.Context, tx querier, endpoint model.ID) (int64, error) {
	ids, err := column[model.ID](ctx, tx, `SELECT id FROM queue
		WHERE endpoint_id = (SELECT id FROM records WHERE id = $1 AND deleted) LIMIT $2`, endpoint, cancelChunk)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	return s.cancel(ctx, tx, ids)
}

// changeQueue runs a change to the given deliveries, and then leaves each of their order keys with one that is due.
func (s *Store) changeQueue(ctx context.Context, ids []model.ID, change func(tx querier) error) error {
	type orderKey struct {
		endpoint model.ID
		key      []byte
	}
	return s.write(ctx, func(tx querier) error {
		keys, err := collect(ctx, tx, func(r *sql.Rows, k *orderKey) error { return r.Scan(&k.endpoint, &k.key) },
			`SELECT DISTINCT endpoint_id, order_key FROM deliveries WHERE id IN `+idList(ids)+` AND order_key IS NOT NULL`)
		if err != nil {
			return err
		}
		endpoints := make([]model.ID, len(keys))
		for i, k := range keys {
			endpoints[i] = k.endpoint
		}
		if err := tx.lock(ctx, endpoints...); err != nil {
			return err
		}
		if err := change(tx); err != nil {
			return err
		}
		for _, k := range keys {
			if _, err := tx.exec(ctx, PromoteSQL, k.endpoint, k.key, s.now()); err != nil {
				return err
			}
		}
		return nil
	})
}
