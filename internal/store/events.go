package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/hooklab/hooklab/internal/model"
)

const eventColumns = `e.id, e.tenant, e.source, e.consumer, e.type, e.sender_key, e.state, e.refusal,
	e.received_at, e.size, e.forward, e.kept`

func scanEvent(r *sql.Rows, e *model.Event) error {
	return r.Scan(&e.ID, &e.Tenant, &e.Source, &e.Consumer, &e.Type, &e.Key, &e.State, &e.Refusal,
		millis{&e.ReceivedAt}, &e.Size, &e.Forward, &e.Kept)
}

// Event reads one of a tenant's events.
func (s *Store) Event(ctx context.Context, tenant string, id model.ID) (model.Event, error) {
	return first(collect(ctx, s.read(), scanEvent,
		`SELECT `+eventColumns+` FROM events e WHERE e.id = $1 AND e.tenant = $2`, id, tenant))
}

// EventFilter selects a tenant's events. Empty fields select all.
type EventFilter struct {
	Tenant, Source, Consumer, Key string
	Type                          string // exact, or a pattern as in a route
	State                         model.EventState
}

// Events lists events.
func (s *Store) Events(ctx context.Context, f EventFilter, span Span) (Page[model.Event], error) {
	l := listing[model.Event]{
		table: "events e", key: "e.id", columns: eventColumns, scan: scanEvent,
		id: func(e model.Event) model.ID { return e.ID },
	}
	l.where.add("e.tenant = ?", f.Tenant)
	// A partial index is used only when its own condition is spelled out.
	if f.State == model.Rejected {
		l.where.add("e.state = 'rejected'")
		f.State = ""
	} else if f.Consumer != "" {
		l.where.add("e.consumer <> '' AND e.consumer = ?", f.Consumer)
		f.Consumer = ""
	}
	l.filter = func(c *conditions) {
		c.equal("e.source", f.Source)
		c.equal("e.consumer", f.Consumer)
		c.equal("e.sender_key", f.Key)
		c.equal("e.state", string(f.State))
		c.eventType(f.Type)
	}
	return l.page(ctx, s.read(), span)
}

func (c *conditions) eventType(pattern string) {
	if parent, ok := strings.CutSuffix(pattern, ".*"); ok {
		c.add("(coalesce(e.type, '') = ? OR substr(e.type, 1, ?) = ?)", parent, utf8.RuneCountInString(parent)+1, parent+".")
	} else if pattern != "*" {
		c.equal("coalesce(e.type, '')", pattern)
	}
}

// Original gives the event that holds a key, or nil.
func (s *Store) Original(ctx context.Context, key *Key) (*Original, error) {
	original, err := first(collect(ctx, s.read(),
		func(r *sql.Rows, o *Original) error { return r.Scan(&o.EventID, &o.Fingerprint) },
		`SELECT event_id, fingerprint FROM duplicate_keys WHERE high = $1 AND low = $2 AND expires_at > $3`,
		key.High, key.Low, s.now()))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return &original, err
}

// SmallBodies reads several bodies at once, each of at most SmallBody bytes. One that is gone is left out.
func (s *Store) SmallBodies(ctx context.Context, ids []model.ID) (map[model.ID][]byte, error) {
	bodies := make(map[model.ID][]byte, len(ids))
	_, err := collect(ctx, s.read(), func(r *sql.Rows, id *model.ID) error {
		var data []byte
		err := r.Scan(id, &data)
		bodies[*id] = data
		return err
	}, `SELECT id, data FROM bodies WHERE id IN `+idList(ids))
	return bodies, err
}
