package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// Stock is a kind of row that is worked on in bulk.
type Stock string

// The stocks.
const (
	DeadLetters    Stock = "dead letters"
	OpenDeliveries Stock = "open deliveries"
	AcceptedEvents Stock = "accepted events"
	RejectedEvents Stock = "rejected events"
)

// rejoinable says that a row may come back with its old id, which so does not tell when it joined.
func (s Stock) rejoinable() bool { return s == DeadLetters || s == OpenDeliveries }

// Selection picks from one of a tenant's stocks. Empty fields select all.
type Selection struct {
	Stock                                 Stock
	Tenant, Source, Consumer, Type, Cause string
	ExceptSource                          string
	// Endpoint must be the tenant's own. It does not narrow events.
	Endpoint model.ID
	// EndpointName and Deleted select by the endpoint's record, which outlasts it.
	EndpointName string
	Deleted      *bool
	Since, Until time.Time
	// AsOf leaves out what joined the stock later, such as a dead letter that was retried, or has then died again.
	AsOf time.Time
}

// AsOf is the present, by the clock that a stock's rows are stamped with.
func (s *Store) AsOf(stock Stock) time.Time {
	if stock.rejoinable() {
		return time.UnixMilli(s.now()).UTC()
	}
	return s.NextID().Time().UTC()
}

// HadEndpoint reports whether a tenant ever had an endpoint of that name.
func (s *Store) HadEndpoint(ctx context.Context, tenant, name string) (bool, error) {
	return one[bool](ctx, s.read(), `SELECT EXISTS (SELECT 1 FROM records WHERE tenant = $1 AND kind = 'endpoint' AND name = $2)`, tenant, name)
}

// walk is a selection as a query that follows one index, a window at a time, so that no read takes long.
type walk struct {
	table, key, joins string
	indexed           conditions
	filter            func(*conditions)
	from, to          model.ID // both included
}

func (f Selection) walk() walk {
	w := walk{from: model.FirstIDAt(f.Since), to: math.MaxInt64 - 1}
	if !f.Until.IsZero() {
		w.to = model.FirstIDAt(f.Until) - 1
	}
	if !f.Stock.rejoinable() {
		w.to = min(w.to, model.FirstIDAt(f.AsOf.Add(time.Millisecond))-1)
	}
	switch f.Stock {
	case DeadLetters:
		w.table, w.key = "dead_letters x", "x.id"
		w.joins = ` LEFT JOIN deliveries d ON d.id = x.id` + joinEvent
		(&DeliveryFilter{Tenant: f.Tenant, Endpoint: f.Endpoint}).narrow(&w.indexed, "x")
	case OpenDeliveries:
		w.table, w.key = "queue q", "q.id"
		w.joins = ` LEFT JOIN deliveries d ON d.id = q.id` + joinEvent
	default:
		w.table, w.key = "events e", "e.id"
		if w.indexed.add("e.tenant = ?", f.Tenant); f.Stock == RejectedEvents {
			w.indexed.add("e.state = 'rejected'")
		}
	}
	w.filter = f.filter
	return w
}

// filter compares expressions, which keeps the planner to the index that is walked.
func (f Selection) filter(c *conditions) {
	switch f.Stock {
	case DeadLetters:
		c.add("x.died_at <= ?", f.AsOf.UnixMilli())
		c.equal("x.cause", f.Cause)
	case OpenDeliveries:
		c.add("q.queued_at <= ?", f.AsOf.UnixMilli())
		if c.add("d.tenant || '' = ?", f.Tenant); f.Endpoint != 0 {
			c.add("q.endpoint_id + 0 = ?", f.Endpoint)
		}
	case AcceptedEvents:
		c.add("e.state = 'accepted'")
	}
	c.equal("r.name || ''", f.EndpointName)
	if f.Deleted != nil {
		c.add("r.deleted = ?", *f.Deleted)
	}
	c.equal("e.source || ''", f.Source)
	if f.ExceptSource != "" {
		c.add("e.source <> ?", f.ExceptSource)
	}
	c.equal("e.consumer || ''", f.Consumer)
	c.eventType(f.Type)
}

func (w walk) within(from, to model.ID) *conditions {
	c := w.indexed.clone()
	c.add(w.key+" BETWEEN ? AND ?", from, to)
	return c
}

// window gives the terms for the next size rows of the index, and the id at its far end, or 0 if nothing lies beyond.
func (w walk) window(ctx context.Context, q querier, order string, size int) (*conditions, model.ID, error) {
	c := w.within(w.from, w.to)
	edge, err := one[model.ID](ctx, q, fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY %[1]s %[4]s LIMIT 1 OFFSET %[5]d`,
		w.key, w.table, c, order, size-1), c.args...)
	switch {
	case errors.Is(err, ErrNotFound):
		err = nil
	case order == "DESC":
		c = w.within(edge, w.to)
	default:
		c = w.within(w.from, edge)
	}
	w.filter(c)
	return c, edge, err
}

// Count counts what a selection picks.
func (s *Store) Count(ctx context.Context, f Selection) (total int64, err error) {
	for w := f.walk(); ; {
		where, edge, err := w.window(ctx, s.read(), "ASC", scanLimit)
		if err != nil {
			return 0, err
		}
		n, err := one[int64](ctx, s.read(), `SELECT count(*) FROM `+w.table+w.joins+` WHERE `+where.String(), where.args...)
		if total, w.from = total+n, edge+1; err != nil || edge == 0 {
			return total, err
		}
	}
}

// pickWindow is how many rows one Pick looks at.
const pickWindow = 2000

// Pick gives up to limit ids that follow a cursor, which starts at 0. A page may be empty and still have a Next.
// The oldest come first, but for open deliveries: cancelling the first of an order key would release the second.
func (s *Store) Pick(ctx context.Context, f Selection, cursor model.ID, limit int) (Page[model.ID], error) {
	w, order := f.walk(), "ASC"
	if f.Stock != OpenDeliveries {
		w.from = max(w.from, cursor+1)
	} else if order = "DESC"; cursor != 0 {
		w.to = cursor - 1
	}
	where, edge, err := w.window(ctx, s.read(), order, pickWindow)
	if err != nil {
		return Page[model.ID]{}, err
	}
	ids, err := column[model.ID](ctx, s.read(), fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY %[1]s %[4]s LIMIT %[5]d`,
		w.key, w.table+w.joins, where, order, limit+1), where.args...)
	if len(ids) > limit {
		ids, edge = ids[:limit], ids[limit-1]
	}
	return Page[model.ID]{ids, edge}, err
}

// DeadGroup is the dead letters of one endpoint that have one cause.
type DeadGroup struct {
	Endpoint    model.ID
	Name, Cause string
	Deleted     bool
	Count       int64
	First, Last time.Time // when they died
}

// DeadGroups sums up a tenant's dead letters, or unless endpoints is nil only theirs. The largest group comes first.
func (s *Store) DeadGroups(ctx context.Context, tenant string, endpoints []model.ID) ([]DeadGroup, error) {
	where := `tenant = $1`
	if endpoints != nil {
		where = `tenant || '' = $1 AND endpoint_id IN ` + idList(endpoints)
	}
	return collect(ctx, s.read(), func(r *sql.Rows, g *DeadGroup) error {
		return r.Scan(&g.Endpoint, &g.Name, &g.Deleted, &g.Cause, &g.Count, millis{&g.First}, millis{&g.Last})
	}, `SELECT g.endpoint_id, coalesce(r.name, ''), coalesce(r.deleted, true), g.cause, g.n, g.oldest, g.newest FROM (
			SELECT endpoint_id, cause, count(*) AS n, min(died_at) AS oldest, max(died_at) AS newest
			FROM dead_letters WHERE `+where+` GROUP BY endpoint_id, cause) g
		LEFT JOIN records r ON r.id = g.endpoint_id ORDER BY g.n DESC, g.endpoint_id, g.cause`, tenant)
}

// RejectedGroup is the rejected events of one source that have one type.
type RejectedGroup struct {
	Source, Type string
	Count        int64
	First, Last  time.Time
}

// RejectedGroups sums up a tenant's rejected events. The largest group comes first.
func (s *Store) RejectedGroups(ctx context.Context, tenant string, limit int) ([]RejectedGroup, error) {
	return collect(ctx, s.read(), func(r *sql.Rows, g *RejectedGroup) error {
		return r.Scan(&g.Source, &g.Type, &g.Count, millis{&g.First}, millis{&g.Last})
	}, `SELECT source, type, count(*), min(received_at), max(received_at) FROM events
		WHERE tenant = $1 AND state = 'rejected' GROUP BY source, type ORDER BY 3 DESC, 1, 2 LIMIT $2`, tenant, limit)
}
