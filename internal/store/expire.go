package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// One step of retention looks at no more than these.
const (
	expiryEvents     = 250
	expiryDeliveries = 1000
	expiryBytes      = 8 << 20
	expiryKeys       = 2000
)

// Expiry is what one step of retention did.
type Expiry struct {
	Removed, Kept int
	// Soonest is the earliest time that something kept counts from, or zero if all of it is held.
	Soonest time.Time
	// Reached is the next step's cursor, and More says whether there is any point in one.
	Reached int64
	More    bool
}

func (e *Expiry) keep(from int64) {
	e.Kept++
	if at := time.UnixMilli(from); from != Never && (e.Soonest.IsZero() || at.Before(e.Soonest)) {
		e.Soonest = at
	}
}

// age is an event with its deliveries, as retention sees it.
type age struct {
	id                model.ID
	ended             int64 // Never while it is rejected, or has an open or dead delivery
	deliveries, bytes int64
}

var errReplayed = errors.New("an event gained a delivery")

// ExpireEvents looks at the next few events after a cursor, which starts at 0, and removes those that ended before a time.
func (s *Store) ExpireEvents(ctx context.Context, cursor int64, before time.Time) (Expiry, error) {
	ages, more, err := s.ages(ctx, model.ID(cursor), model.FirstIDAt(before)-1)
	result := Expiry{Reached: cursor, More: more}
	var ids []model.ID
	var deliveries, bytes int64
	for _, a := range ages {
		if bytes >= expiryBytes {
			result.More = true
			break
		}
		if result.Reached = int64(a.id); a.ended >= before.UnixMilli() {
			result.keep(a.ended)
			continue
		}
		ids, deliveries, bytes = append(ids, a.id), deliveries+a.deliveries, bytes+a.bytes
	}
	if result.Removed = len(ids); err != nil || len(ids) == 0 {
		return result, err
	}
	err = s.write(ctx, func(tx querier) error { return removeEvents(ctx, tx, ids, deliveries) })
	if errors.Is(err, errReplayed) {
		return Expiry{Reached: cursor, More: true}, nil
	}
	return result, err
}

// ages reads the next events after one id and up to another, and reports whether it stopped short.
func (s *Store) ages(ctx context.Context, after, last model.ID) (ages []age, more bool, err error) {
	crowded, err := column[model.ID](ctx, s.read(),
		`SELECT event_id FROM deliveries WHERE event_id > $1 AND event_id <= $2 ORDER BY event_id LIMIT 1 OFFSET $3`, after, last, expiryDeliveries)
	if err != nil {
		return nil, false, err
	} else if len(crowded) > 0 {
		last = crowded[0]
	}
	ages, err = collect(ctx, s.read(), func(r *sql.Rows, a *age) error { return r.Scan(&a.id, &a.ended, &a.bytes) },
		`SELECT id, CASE state WHEN 'rejected' THEN $3 ELSE received_at END, size FROM events
		WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $4`, after, last, int64(Never), expiryEvents)
	if err != nil || len(ages) == 0 {
		return nil, false, err
	}
	byID := make(map[model.ID]*age, len(ages))
	for i := range ages {
		byID[ages[i].id] = &ages[i]
	}
	// One statement, so that a delivery cannot slip from the queue to the dead letters unseen.
	_, err = collect(ctx, s.read(), func(r *sql.Rows, d *age) error {
		err := r.Scan(&d.id, &d.bytes, &d.ended)
		if a := byID[d.id]; a != nil {
			a.ended, a.deliveries, a.bytes = max(a.ended, d.ended), a.deliveries+1, a.bytes+d.bytes
		}
		return err
	}, `SELECT event_id, CASE body_id WHEN event_id THEN 0 ELSE size END, CASE
			WHEN coalesce((SELECT id FROM dead_letters WHERE id = d.id), (SELECT id FROM queue WHERE id = d.id)) IS NOT NULL THEN $3
			ELSE coalesce(cancelled_at, (SELECT at + micros / 1000 FROM attempts WHERE delivery_id = d.id ORDER BY number DESC LIMIT 1), 0) END
		FROM deliveries d WHERE event_id > $1 AND event_id <= $2`, after, ages[len(ages)-1].id, int64(Never))
	if err != nil {
		return nil, false, err
	}
	return ages, len(crowded) > 0 || len(ages) == expiryEvents, nil
}

// removeEvents fails with errReplayed unless the events still have as many deliveries. One that has ended
// never opens again, and a replay locks its event's row, so that is the only change to look out for.
func removeEvents(ctx context.Context, tx querier, events []model.ID, deliveries int64) error {
	list := idList(events)
	if _, err := tx.exec(ctx, `DELETE FROM events WHERE id IN `+list); err != nil {
		return err
	}
	var copies []model.ID
	ids, err := collect(ctx, tx, func(r *sql.Rows, id *model.ID) error {
		var event, body model.ID
		err := r.Scan(id, &event, &body)
		if body != event {
			copies = append(copies, body)
		}
		return err
	}, `DELETE FROM deliveries WHERE event_id IN `+list+` RETURNING id, event_id, body_id`)
	if err != nil {
		return err
	} else if int64(len(ids)) != deliveries {
		return errReplayed
	}
	return execAll(ctx, tx,
		`DELETE FROM bodies WHERE id IN `+idList(append(copies, events...)),
		`DELETE FROM attempts WHERE delivery_id IN `+idList(ids))
}

// FirstKey is the cursor before every duplicate key.
const FirstKey = math.MinInt64

// ExpireKeys looks at the next few duplicate keys from a cursor, and removes those that had expired by a time.
// They come in the order of their hashes: an index by time would cost every event another page.
func (s *Store) ExpireKeys(ctx context.Context, cursor int64, by time.Time) (Expiry, error) {
	var seen int
	result, err := first(collect(ctx, s.read(), func(r *sql.Rows, e *Expiry) error {
		return r.Scan(&seen, &e.Reached, &e.Kept, millis{&e.Soonest})
	}, `SELECT count(*), coalesce(max(high), 0), count(living), min(living) FROM (
			SELECT high, CASE WHEN expires_at > $2 THEN expires_at END AS living FROM duplicate_keys
			WHERE high >= $1 ORDER BY high LIMIT $3) chunk`, cursor, by.UnixMilli(), expiryKeys))
	if result.Removed = seen - result.Kept; err == nil && result.Removed > 0 {
		err = s.write(ctx, func(tx querier) error {
			_, err := tx.exec(ctx, `DELETE FROM duplicate_keys WHERE high BETWEEN $1 AND $2 AND expires_at <= $3`,
				cursor, result.Reached, by.UnixMilli())
			return err
		})
	}
	result.More = seen == expiryKeys && result.Reached < math.MaxInt64
	result.Reached++
	return result, err
}

// ExpireBulkJobs removes the next few jobs that ended before a time. It needs no cursor.
func (s *Store) ExpireBulkJobs(ctx context.Context, _ int64, before time.Time) (Expiry, error) {
	ids, err := column[model.ID](ctx, s.read(), `SELECT id FROM bulk_jobs WHERE id < $1 AND ended_at < $2 ORDER BY id LIMIT $3`,
		model.FirstIDAt(before), before.UnixMilli(), expiryEvents)
	if err == nil && len(ids) > 0 {
		err = s.write(ctx, func(tx querier) error { return execAll(ctx, tx, `DELETE FROM bulk_jobs WHERE id IN `+idList(ids)) })
	}
	return Expiry{Removed: len(ids), More: len(ids) == expiryEvents}, err
}
