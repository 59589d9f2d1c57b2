package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// MaxPullLease is the longest that a consumer holds a delivery.
const MaxPullLease = 10 * time.Minute

// PullGate is a pull endpoint's gate at one time.
type PullGate struct {
	Now   time.Time // the database's
	State string    // "" if none was saved
	// Leased counts the deliveries that consumers hold, and FirstExpiry is when one of those leases ends.
	Leased      int
	FirstExpiry time.Time
}

// PullGate reads an endpoint's gate, and leaves one lease out of the count.
func (s *Store) PullGate(ctx context.Context, endpoint, except model.ID) (PullGate, error) {
	now := s.engine.Now()
	return first(collect(ctx, s.read(), func(r *sql.Rows, g *PullGate) error {
		g.Now = now
		return r.Scan(&g.State, &g.Leased, millis{&g.FirstExpiry})
	}, `SELECT coalesce((SELECT state FROM pull_gates WHERE endpoint_id = $1), ''), count(*), min(due)
		FROM queue WHERE endpoint_id = $1 AND due > $2 AND due <= $3 AND lease <> 0 AND lease <> $4`,
		endpoint, now.UnixMilli(), now.Add(MaxPullLease+time.Second).UnixMilli(), except))
}

// SwapPullGate saves a gate's state, unless another has been saved since the old one was read.
func (s *Store) SwapPullGate(ctx context.Context, endpoint model.ID, old, state string) (swapped bool, err error) {
	err = s.write(ctx, func(tx querier) error {
		n, err := tx.exec(ctx, `INSERT INTO pull_gates (endpoint_id, state) VALUES ($1, $2)
			ON CONFLICT (endpoint_id) DO UPDATE SET state = excluded.state WHERE pull_gates.state = $3`, endpoint, state, old)
		swapped = n > 0
		return err
	})
	return swapped, err
}

// Leased gives those of the deliveries that are an endpoint's and under a lease, without their bodies and headers.
func (s *Store) Leased(ctx context.Context, endpoint model.ID, ids []model.ID) ([]Job, error) {
	// The sums keep the planner to the ids, and off the endpoint's backlog.
	return collect(ctx, s.read(), func(r *sql.Rows, j *Job) error {
		j.Endpoint, j.Event = endpoint, new(model.Event)
		return r.Scan(&j.ID.ID, &j.ID.Salt, &j.BodyID, &j.Size, &j.OrderKey, &j.Lease, &j.Attempts, &j.Failures, &j.Interruptions,
			&j.Event.ID, &j.Event.Tenant, &j.Event.Type, millis{&j.Event.ReceivedAt})
	}, `SELECT q.id, d.salt, d.body_id, d.size, q.order_key, q.lease, q.attempts, q.failures, q.interruptions,
			e.id, e.tenant, e.type, e.received_at
		FROM queue q LEFT JOIN deliveries d ON d.id = q.id LEFT JOIN events e ON e.id = d.event_id
		WHERE q.id IN `+idList(ids)+` AND q.endpoint_id + 0 = $1 AND q.lease <> 0 AND q.due + 0 > $2`, endpoint, s.now())
}
