package store

import (
	"context"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// EndSession notes that a session was signed out of, until it would have expired anyway.
func (s *Store) EndSession(ctx context.Context, id model.ID, expires time.Time) error {
	return s.write(ctx, func(tx querier) error {
		if _, err := tx.exec(ctx, `DELETE FROM ended_sessions WHERE expires_at < $1`, s.now()); err != nil {
			return err
		}
		_, err := tx.exec(ctx, `INSERT INTO ended_sessions (id, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, expires.UnixMilli())
		return err
	})
}

// SessionEnded says whether a session was signed out of.
func (s *Store) SessionEnded(ctx context.Context, id model.ID) (bool, error) {
	found, err := column[model.ID](ctx, s.read(), `SELECT id FROM ended_sessions WHERE id = $1`, id)
	return len(found) > 0, err
}
