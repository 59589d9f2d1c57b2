package postgres

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// lockedPause is how soon to look again at due rows that another transaction has locked.
const lockedPause = 25 * time.Millisecond

func (t *transaction) claims(b *store.Batch, cursors *cursors) {
	if len(b.Claims) == 0 {
		return
	}
	type claim = *store.Claim
	from := each(b.Claims, func(c claim) int64 { return cursors.from(c.Endpoint) })
	t.call("claims", func(outcomes []int64) {
		for i, c := range b.Claims {
			count, full, now, next, took := outcomes[0], outcomes[1] > 0, outcomes[2], outcomes[3], outcomes[4]
			c.Jobs = each(outcomes[5:5+count], func(id int64) *store.Job {
				return &store.Job{ID: model.DeliveryID{ID: model.ID(id)}, Endpoint: c.Endpoint, Lease: b.Lease}
			})
			outcomes = outcomes[5+count:]

			c.More, c.NextIn = next != store.Never, 0
			if c.More {
				c.NextIn = time.Duration(next-now) * time.Millisecond
			}
			if c.More && c.NextIn <= 0 && !full {
				c.NextIn = lockedPause
			}
			cursors.advance(c, from[i], min(next, now), time.Duration(took)*time.Microsecond)
		}
	},
		number(b.Lease),
		numbers(b.Claims, func(c claim) model.ID { return c.Endpoint }),
		numbers(from, itself),
		numbers(from, reach),
		numbers(b.Claims, func(c claim) int { return c.Limit }),
		numbers(b.Claims, func(c claim) int64 { return c.MaxBytes }),
		numbers(b.Claims, func(c claim) int64 { return after(c.LeaseFor) }))
}

// OFFSET keeps each lookup apart from the others, and so on its table's primary key.
var jobsSQL = fmt.Sprintf(`SELECT claimed.n, d.salt, d.body_id, d.size, q.order_key, q.attempts, q.failures, q.interruptions,
		d.event_id, e.tenant, e.type, e.received_at, e.forward,
		CASE WHEN d.size <= %d THEN (SELECT data FROM bodies WHERE id = d.body_id) END
	FROM unnest($1) WITH ORDINALITY claimed (id, n),
		LATERAL (SELECT order_key, attempts, failures, interruptions FROM queue WHERE id = claimed.id OFFSET 0) q,
		LATERAL (SELECT salt, body_id, size, event_id FROM deliveries WHERE id = claimed.id OFFSET 0) d,
		LATERAL (SELECT tenant, type, received_at, forward FROM events WHERE id = d.event_id OFFSET 0) e`, store.SmallBody)

// readJobs fills in the jobs that were claimed, and drops those cancelled since. It follows
// the commit, because a node that stopped while reading all those bodies would keep its locks.
func readJobs(ctx context.Context, conn *pgx.Conn, claims []*store.Claim) error {
	var jobs []*store.Job
	for _, c := range claims {
		jobs = append(jobs, c.Jobs...)
	}
	if len(jobs) == 0 {
		return nil
	}
	var s statement
	s.add(numbers(jobs, func(j *store.Job) model.ID { return j.ID.ID }))
	err := s.query(ctx, conn, jobsSQL, func(row pgx.Rows) error {
		var (
			n, received int64
			forward     []byte
			j           store.Job
			e           model.Event
		)
		if err := row.Scan(&n, &j.ID.Salt, (*int64)(&j.BodyID), &j.Size, &j.OrderKey, &j.Attempts, &j.Failures, &j.Interruptions,
			(*int64)(&e.ID), &e.Tenant, &e.Type, &received, &forward, &j.Body); err != nil {
			return err
		}
		claimed := jobs[n-1]
		e.ReceivedAt, e.Forward = time.UnixMilli(received), model.Headers(forward)
		j.ID.ID, j.Endpoint, j.Lease, j.Event = claimed.ID.ID, claimed.Endpoint, claimed.Lease, &e
		*claimed = j
		return nil
	})
	for _, c := range claims {
		c.Jobs = slices.DeleteFunc(c.Jobs, func(j *store.Job) bool { return j.Event == nil })
	}
	return err
}
