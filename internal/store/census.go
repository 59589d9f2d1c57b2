package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// censusChunk keeps each read short: a long one would hold back SQLite's checkpoints and PostgreSQL's vacuum.
const censusChunk = 5000

// Pile is some of an endpoint's open deliveries or dead letters.
type Pile struct {
	Count int64
	// Since is when the first of them was queued, or died, in Unix milliseconds.
	Since int64
}

// Plus joins two piles.
func (p Pile) Plus(other Pile) Pile {
	if p.Count == 0 || other.Count > 0 && other.Since < p.Since {
		p.Since = other.Since
	}
	p.Count += other.Count
	return p
}

// Backlogs gives each endpoint's open deliveries. It reads all of them.
func (s *Store) Backlogs(ctx context.Context) (map[model.ID]Pile, error) {
	return s.piles(ctx, "queue", "queued_at")
}

// DeadLetterPiles gives each endpoint's dead letters. It reads all of them.
func (s *Store) DeadLetterPiles(ctx context.Context) (map[model.ID]Pile, error) {
	return s.piles(ctx, "dead_letters", "died_at")
}

func (s *Store) piles(ctx context.Context, table, timeColumn string) (map[model.ID]Pile, error) {
	type part struct {
		endpoint, last model.ID
		Pile
	}
	query := fmt.Sprintf(`SELECT endpoint_id, max(id), count(*), min(%[1]s) FROM (
		SELECT id, endpoint_id, %[1]s FROM %s WHERE id > $1 ORDER BY id LIMIT %d) chunk GROUP BY endpoint_id`, timeColumn, table, censusChunk)
	piles := map[model.ID]Pile{}
	for after := model.ID(0); ; {
		parts, err := collect(ctx, s.read(), func(r *sql.Rows, p *part) error { return r.Scan(&p.endpoint, &p.last, &p.Count, &p.Since) }, query, after)
		var rows int64
		for _, p := range parts {
			piles[p.endpoint], after, rows = piles[p.endpoint].Plus(p.Pile), max(after, p.last), rows+p.Count
		}
		if err != nil || rows < censusChunk {
			return piles, err
		}
	}
}

// notFrom is a condition on the delivery t: its event has another source than $2.
const notFrom = `(SELECT source FROM events WHERE id = (SELECT event_id FROM deliveries WHERE id = t.id)) <> $2`

// DeadCause gives why one of an endpoint's dead letters died, leaving a source's out, or ErrNotFound.
func (s *Store) DeadCause(ctx context.Context, endpoint model.ID, except string) (string, error) {
	return one[string](ctx, s.read(), `SELECT cause FROM dead_letters t WHERE endpoint_id = $1 AND `+notFrom+` ORDER BY id DESC LIMIT 1`, endpoint, except)
}

// QueuedBefore reports whether an endpoint has an open delivery from before a time, leaving a source's out.
func (s *Store) QueuedBefore(ctx context.Context, endpoint model.ID, except string, before time.Time) (bool, error) {
	return one[bool](ctx, s.read(), `SELECT EXISTS (SELECT 1 FROM queue t WHERE endpoint_id = $1 AND queued_at < $3 AND `+notFrom+`)`,
		endpoint, except, before.UnixMilli())
}

// FailedSince reports whether one of an endpoint's newest deliveries has failed since a time, leaving a source's out.
func (s *Store) FailedSince(ctx context.Context, endpoint model.ID, except string, since time.Time) (bool, error) {
	return one[bool](ctx, s.read(), `SELECT EXISTS (
		SELECT 1 FROM (SELECT id FROM deliveries WHERE endpoint_id = $1 ORDER BY id DESC LIMIT 200) t
		WHERE (SELECT max(at) FROM attempts WHERE delivery_id = t.id AND outcome = 'failed') >= $3 AND `+notFrom+`)`,
		endpoint, except, since.UnixMilli())
}
