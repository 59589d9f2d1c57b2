package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// Every join is a LEFT JOIN so that both planners keep to the index that is walked first.
const (
	joinEvent    = ` LEFT JOIN events e ON e.id = d.event_id LEFT JOIN records r ON r.id = d.endpoint_id`
	joinQueue    = ` LEFT JOIN queue q ON q.id = d.id`
	joinDead     = ` LEFT JOIN dead_letters x ON x.id = d.id`
	joinAttempts = ` LEFT JOIN attempts a ON a.delivery_id = d.id
		AND a.number = (SELECT max(number) FROM attempts WHERE delivery_id = d.id)`
	deliveryJoins = joinEvent + joinQueue + joinDead + joinAttempts
)

func (s *Store) deliveryState() string {
	return fmt.Sprintf(`CASE WHEN q.lease <> 0 AND q.due > %d THEN 'in_flight' WHEN q.id IS NOT NULL THEN 'pending'
		WHEN x.id IS NOT NULL THEN 'dead' WHEN d.cancelled_at IS NOT NULL THEN 'cancelled' ELSE 'delivered' END`, s.now())
}

func (s *Store) deliveryColumns() string {
	return fmt.Sprintf(`d.id, d.salt, d.tenant, d.event_id, e.type, e.source, e.consumer, d.endpoint_id, coalesce(r.name, ''),
		d.body_id, %s, CASE WHEN q.due < q.queued_at THEN q.queued_at WHEN q.lease = 0 THEN nullif(q.due, %d) END,
		coalesce(a.number, 0), a.at, coalesce(a.micros, 0), coalesce(a.outcome, ''), coalesce(a.status, 0),
		coalesce(x.cause, a.cause, '')`, s.deliveryState(), int64(Never))
}

func scanDelivery(r *sql.Rows, d *model.Delivery) error {
	err := r.Scan(&d.ID.ID, &d.ID.Salt, &d.Tenant, &d.EventID, &d.EventType, &d.Source, &d.Consumer, &d.EndpointID,
		&d.Endpoint, &d.BodyID, &d.State, millis{&d.DueAt},
		&d.Last.Number, millis{&d.Last.At}, &d.Last.Duration, &d.Last.Outcome, &d.Last.Status, &d.Last.Cause)
	d.Attempts = d.Last.Number
	d.Last.Duration *= time.Microsecond
	return err
}

// Delivery reads one of a tenant's deliveries.
func (s *Store) Delivery(ctx context.Context, tenant string, id model.DeliveryID) (model.Delivery, error) {
	return first(collect(ctx, s.read(), scanDelivery, `SELECT `+s.deliveryColumns()+` FROM deliveries d`+deliveryJoins+`
		WHERE d.id = $1 AND d.salt = $2 AND d.tenant = $3`, id.ID, id.Salt, tenant))
}

// DeliveryFilter selects a tenant's deliveries. Empty fields select all.
type DeliveryFilter struct {
	Tenant, Source, Consumer string
	Type                     string // exact, or a pattern as in a route
	Cause                    string // of a dead letter
	State                    model.DeliveryState
	Event                    model.ID
	// Endpoint must be the tenant's own.
	Endpoint model.ID
	// FormerEndpoint is the name of endpoints that were deleted or have left the file.
	FormerEndpoint string
}

// Deliveries lists deliveries.
func (s *Store) Deliveries(ctx context.Context, f DeliveryFilter, span Span) (Page[model.Delivery], error) {
	l := listing[model.Delivery]{
		table: "deliveries d", key: "d.id", columns: s.deliveryColumns(), joins: deliveryJoins, scan: scanDelivery,
		id: func(d model.Delivery) model.ID { return d.ID.ID },
	}
	// Walk the narrowest index there is; what it settles is taken out of the filter.
	switch {
	case f.Event != 0:
		// The sum keeps PostgreSQL from walking every delivery by id, rather than sort an event's few.
		l.key = "d.id + 0"
		l.where.add("d.event_id = ?", f.Event)
	case f.State == model.Dead:
		l.table, l.key = "dead_letters x", "x.id"
		l.joins = ` LEFT JOIN deliveries d ON d.id = x.id` + joinEvent + joinQueue + joinAttempts
		f.State = ""
		f.narrow(&l.where, "x")
	case f.State == model.Pending || f.State == model.InFlight:
		l.table, l.key = "queue q", "q.id"
		l.joins = ` LEFT JOIN deliveries d ON d.id = q.id` + joinEvent + joinDead + joinAttempts
		if short, err := s.hasShortQueue(ctx, f.Endpoint); err != nil {
			return Page[model.Delivery]{}, err
		} else if short {
			// Sorting its few beats walking past other endpoints' many.
			l.key = "q.id + 0"
			f.narrow(&l.where, "q")
		}
	case f.State == model.Cancelled:
		l.where.add("d.cancelled_at IS NOT NULL AND d.tenant = ?", f.Tenant)
		f.State, f.Tenant = "", ""
	default:
		f.narrow(&l.where, "d")
	}
	l.filter = func(c *conditions) {
		// coalesce keeps the planner from choosing these columns' indexes, or from walking their tables first.
		c.equal("coalesce(d.tenant, '')", f.Tenant)
		if f.Endpoint != 0 {
			c.add("coalesce(d.endpoint_id, 0) = ?", f.Endpoint)
		}
		c.equal("coalesce(r.name, '')", f.FormerEndpoint)
		c.equal("coalesce(e.source, '')", f.Source)
		c.equal("coalesce(e.consumer, '')", f.Consumer)
		c.equal("coalesce(x.cause, '')", f.Cause)
		c.equal(s.deliveryState(), string(f.State))
		c.eventType(f.Type)
	}
	return l.page(ctx, s.read(), span)
}

// hasShortQueue is false for the endpoint 0, which stands for all.
func (s *Store) hasShortQueue(ctx context.Context, endpoint model.ID) (bool, error) {
	if endpoint == 0 {
		return false, nil
	}
	_, err := one[model.ID](ctx, s.read(), `SELECT id FROM queue WHERE endpoint_id = $1 ORDER BY due LIMIT 1 OFFSET 1000`, endpoint)
	if errors.Is(err, ErrNotFound) {
		return true, nil
	}
	return false, err
}

// narrow moves the endpoint, or else the tenant, from the filter to an index.
func (f *DeliveryFilter) narrow(indexed *conditions, table string) {
	if f.Endpoint != 0 {
		indexed.add(table+".endpoint_id = ?", f.Endpoint)
	} else {
		indexed.add(table+".tenant = ?", f.Tenant)
	}
	f.Endpoint, f.Tenant = 0, ""
}

// Attempts gives a delivery's attempts, newest first.
func (s *Store) Attempts(ctx context.Context, delivery model.ID) ([]model.Attempt, error) {
	return collect(ctx, s.read(), func(r *sql.Rows, a *model.Attempt) error {
		err := r.Scan(&a.Number, millis{&a.At}, &a.Duration, &a.Outcome, &a.Status, &a.Cause, &a.Detail, &a.Excerpt, &a.Location)
		a.Duration *= time.Microsecond
		return err
	}, `SELECT number, at, micros, outcome, status, cause, detail, excerpt, location FROM attempts
		WHERE delivery_id = $1 ORDER BY number DESC`, delivery)
}
