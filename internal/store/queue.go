package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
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

// ExpireLeases ends the leases that have at most longest to run, but for some endpoints'. It is for a process that knows it is alone.
func (s *Store) ExpireLeases(ctx context.Context, longest time.Duration, except ...model.ID) error {
	now := s.now()
	return s.write(ctx, func(tx querier) error {
		_, err := tx.exec(ctx, lanesSQL+` UPDATE queue SET due = 0
			WHERE endpoint_id IN (SELECT id FROM lanes WHERE id NOT IN `+idList(append(except, 0))+`)
				AND due > $1 AND due <= $2 AND lease <> 0`, now, now+longest.Milliseconds())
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
		dead, err := s.revive(ctx, tx, ids, due)
		n = pending + dead
		return err
	})
	return n, err
}

// revive queues the dead ones among ids again. Those with one order key share a position, and so go by their ids.
func (s *Store) revive(ctx context.Context, tx querier, ids []model.ID, due int64) (int64, error) {
	dead, err := column[model.ID](ctx, tx, `DELETE FROM dead_letters WHERE id IN `+idList(ids)+` RETURNING id`)
	if err != nil {
		return 0, err
	}
	return tx.exec(ctx, fmt.Sprintf(`
		INSERT INTO queue (id, endpoint_id, order_key, position, queued_at, due, lease, attempts)
		SELECT d.id, d.endpoint_id, d.order_key,
			1 + coalesce((SELECT max(position) FROM queue WHERE endpoint_id = d.endpoint_id AND order_key = d.order_key), 0),
			$1, CASE WHEN d.order_key IS NULL THEN $2 ELSE %d END, 0,
			coalesce((SELECT max(number) FROM attempts WHERE delivery_id = d.id), 0)
		FROM deliveries d WHERE d.id IN %s`, int64(Never), idList(dead)), s.now(), due)
}

// Cancel ends open deliveries and discards dead ones, and gives how many there were.
func (s *Store) Cancel(ctx context.Context, ids []model.ID) (n int64, err error) {
	err = s.changeQueue(ctx, ids, func(tx querier) error {
		n, err = s.cancel(ctx, tx, ids)
		return err
	})
	return n, err
}

// CancelUnsent is Cancel for one delivery, unless it is being sent.
func (s *Store) CancelUnsent(ctx context.Context, id model.ID) (n int64, err error) {
	ids := []model.ID{id}
	err = s.changeQueue(ctx, ids, func(tx querier) error {
		n, err = s.cancelFrom(ctx, tx, ids, s.waitingRows(), deadRows)
		return err
	})
	return n, err
}

// The rows that a delivery is cancelled from, as SQL that a condition completes.
const (
	openRows = `queue WHERE`
	deadRows = `dead_letters WHERE`
)

func (s *Store) waitingRows() string {
	return fmt.Sprintf(`queue WHERE (lease = 0 OR due <= %d) AND`, s.now())
}

// cancel looks in the queue again for a dead letter that another transaction was retrying meanwhile.
func (s *Store) cancel(ctx context.Context, tx querier, ids []model.ID) (int64, error) {
	return s.cancelFrom(ctx, tx, ids, openRows, deadRows, openRows)
}

func (s *Store) cancelFrom(ctx context.Context, tx querier, ids []model.ID, from ...string) (int64, error) {
	var ended []model.ID
	for _, rows := range from {
		removed, err := column[model.ID](ctx, tx, `DELETE FROM `+rows+` id IN `+idList(ids)+` RETURNING id`)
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

// changeQueue runs keepingOrder in a transaction of its own.
func (s *Store) changeQueue(ctx context.Context, ids []model.ID, change func(tx querier) error) error {
	return s.write(ctx, func(tx querier) error {
		_, err := s.keepingOrder(ctx, tx, ids, func() error { return change(tx) })
		return err
	})
}

// keepingOrder runs a change to the given deliveries, and then leaves each of their order keys with one that is due.
// One that follows a delivery taken from its worker waits out that lease. It gives the endpoints of those keys.
func (s *Store) keepingOrder(ctx context.Context, tx querier, ids []model.ID, change func() error) ([]model.ID, error) {
	type orderKey struct {
		endpoint    model.ID
		key         []byte
		leasedUntil int64
	}
	keys, err := collect(ctx, tx, func(r *sql.Rows, k *orderKey) error { return r.Scan(&k.endpoint, &k.key, &k.leasedUntil) },
		`SELECT endpoint_id, order_key, coalesce(max((SELECT due FROM queue WHERE id = d.id AND lease <> 0)), 0)
		FROM deliveries d WHERE id IN `+idList(ids)+` AND order_key IS NOT NULL GROUP BY endpoint_id, order_key ORDER BY endpoint_id`)
	if err != nil {
		return nil, err
	}
	endpoints := make([]model.ID, len(keys))
	for i, k := range keys {
		endpoints[i] = k.endpoint
	}
	if err := tx.lock(ctx, endpoints...); err != nil {
		return nil, err
	}
	if err := change(); err != nil {
		return nil, err
	}
	for _, k := range keys {
		if _, err := tx.exec(ctx, PromoteSQL, k.endpoint, k.key, max(s.now(), k.leasedUntil)); err != nil {
			return nil, err
		}
	}
	return slices.Compact(endpoints), nil
}
