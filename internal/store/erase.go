package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/hooklab/hooklab/internal/model"
)

// Shredder is an Engine that can also overwrite, in its files, what a transaction deletes.
type Shredder interface {
	// Shred is Write that leaves nothing of what fn deletes.
	Shred(ctx context.Context, fn func(*sql.Tx) error) error
}

// Erase removes all that an event's sender wrote, and the replies, which may quote it. It cancels the event's
// open and dead deliveries, and gives the endpoints that may now have due work. The duplicate key, a hash, stays.
func (s *Store) Erase(ctx context.Context, event model.ID) (woken []model.ID, err error) {
	write := s.engine.Write
	if shredder, ok := s.engine.(Shredder); ok {
		write = shredder.Shred
	}
	err = write(ctx, func(raw *sql.Tx) error {
		tx := querier{s.engine, raw}
		// This comes first: a replay locks the same row, so none can add a delivery behind the reads below.
		if _, err := tx.exec(ctx, `UPDATE events SET state = 'erased', sender_key = '', refusal = '', forward = $1, kept = $1
			WHERE id = $2`, []byte{}, event); err != nil {
			return err
		}
		ids, err := column[model.ID](ctx, tx, `SELECT id FROM deliveries WHERE event_id = $1`, event)
		if err != nil {
			return err
		}
		if woken, err = s.keepingOrder(ctx, tx, ids, func() error {
			_, err := s.cancel(ctx, tx, ids)
			return err
		}); err != nil {
			return err
		}
		bodies, err := column[model.ID](ctx, tx, `UPDATE deliveries SET order_key = NULL WHERE event_id = $1 RETURNING body_id`, event)
		if err != nil {
			return err
		}
		return execAll(ctx, tx,
			`DELETE FROM bodies WHERE id IN `+idList(slices.Compact(append(bodies, event))),
			`UPDATE attempts SET detail = '', excerpt = '', location = '' WHERE delivery_id IN `+idList(ids))
	})
	return woken, err
}

func execAll(ctx context.Context, tx querier, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
