// Package store keeps the gateway's data. Its queries are written once, in the
// SQL that SQLite and PostgreSQL share; an Engine supplies the rest.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// ErrNotFound says that no such row exists.
var ErrNotFound = errors.New("not found")

// Engine is what differs between the databases.
type Engine interface {
	// Commit applies a batch in one transaction that is on disk when it returns.
	// Its error wraps ErrRefused if the batch was certainly rolled back.
	Commit(ctx context.Context, b *Batch) error
	// Body reads a stored body, or gives ErrNotFound.
	Body(ctx context.Context, id model.ID) ([]byte, error)
	// Reader runs queries outside a transaction.
	Reader() *sql.DB
	// Walk runs queries that follow one index in its order and look the rest up, and holds the planner to that.
	// The transaction only reads, and is nil if the engine needs none.
	Walk(ctx context.Context, fn func(*sql.Tx) error) error
	// Write runs fn in a transaction that is on disk when it returns. It may roll back and run fn again.
	Write(ctx context.Context, fn func(*sql.Tx) error) error
	// Import runs fn once, in a transaction that has all Tables to itself and may take long.
	Import(ctx context.Context, fn func(*sql.Tx, Fill) error) error
	// Lock keeps out other transactions that lock the same id, until tx ends.
	// Whatever adds or removes an endpoint's ordered deliveries locks its id.
	Lock(ctx context.Context, tx *sql.Tx, ids []model.ID) error
	// Translate turns a shared statement, with $1 parameters and SQLite's types, into the engine's own.
	Translate(statement string) string
	// Now is the database's time.
	Now() time.Time
	Close() error
}

// Store is the gateway's data, in either database.
type Store struct {
	engine Engine
	ids    model.IDs
	salt   int32
}

// Open brings the engine's schema up to date and takes charge of closing it.
func Open(ctx context.Context, engine Engine) (*Store, error) {
	s := &Store{engine: engine, salt: rand.Int32()}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	if err := s.UseSlot(ctx, rand.IntN(model.NodeSlots)); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return s, nil
}

// UseSlot makes ids in the given node slot from now on, above every stored one.
// Nodes that share a database each call it, with a slot of their own, before any other use.
func (s *Store) UseSlot(ctx context.Context, slot int) error {
	newest, err := newestID(ctx, s.read())
	if err != nil {
		return fmt.Errorf("reading the newest id: %w", err)
	}
	s.ids.Move(slot, newest)
	return nil
}

func newestID(ctx context.Context, q querier) (model.ID, error) {
	return one[model.ID](ctx, q, `
		SELECT coalesce(max(id), 0) FROM (
			SELECT max(id) AS id FROM events UNION ALL SELECT max(id) FROM deliveries
			UNION ALL SELECT max(id) FROM bodies UNION ALL SELECT max(id) FROM records
			UNION ALL SELECT max(id) FROM audit) AS newest`)
}

// NextID gives an id that was never given before.
func (s *Store) NextID() model.ID { return s.ids.Next() }

// NextDeliveryID is NextID for a delivery.
func (s *Store) NextDeliveryID() model.DeliveryID {
	return model.DeliveryID{ID: s.ids.Next(), Salt: s.salt}
}

// Body reads a stored body, or gives ErrNotFound.
func (s *Store) Body(ctx context.Context, id model.ID) ([]byte, error) {
	return s.engine.Body(ctx, id)
}

// Ping reports whether the database can be read.
func (s *Store) Ping(ctx context.Context) error {
	_, err := one[int64](ctx, s.read(), `SELECT value FROM counters WHERE name = 'probe'`)
	return err
}

// Probe reports whether the database can be written.
func (s *Store) Probe(ctx context.Context) error {
	return s.write(ctx, func(tx querier) error {
		_, err := tx.exec(ctx, `UPDATE counters SET value = value + 1 WHERE name = 'probe'`)
		return err
	})
}

// Close closes the database.
func (s *Store) Close() error { return s.engine.Close() }

// Now is the database's time.
func (s *Store) Now() time.Time { return s.engine.Now() }

func (s *Store) now() int64 { return s.engine.Now().UnixMilli() }
