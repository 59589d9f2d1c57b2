package store

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/tally"
)

// talliesLock is no resource's id.
const talliesLock model.ID = 101

// pruneChunk bounds how long pruning keeps other writers waiting.
const pruneChunk = 1000

// Period is a span of time that starts At, in Unix milliseconds.
type Period struct {
	Span time.Duration
	At   int64
}

// Tallies are by subject.
type Tallies map[model.ID]*tally.Tally

// StoredTally is a subject's tally for one period, encoded.
type StoredTally struct {
	At      int64
	Subject model.ID
	Data    []byte
}

// AddTallies adds to what is stored, in one transaction. It takes a few hundred subjects at a time.
func (s *Store) AddTallies(ctx context.Context, periods map[Period]Tallies) error {
	return s.write(ctx, func(tx querier) error {
		if err := tx.lock(ctx, talliesLock); err != nil {
			return err
		}
		for period, tallies := range periods {
			if err := addTallies(ctx, tx, period, tallies); err != nil {
				return err
			}
		}
		return nil
	})
}

func addTallies(ctx context.Context, tx querier, p Period, tallies Tallies) error {
	subjects := slices.Sorted(maps.Keys(tallies))
	stored, err := readTallies(ctx, tx, p.Span, []int64{p.At}, subjects)
	if err != nil {
		return err
	}
	sums := make([]tally.Tally, len(subjects))
	for _, old := range stored {
		i, _ := slices.BinarySearch(subjects, old.Subject)
		if err := sums[i].AddEncoded(old.Data); err != nil {
			return err
		}
	}
	rows, args := make([]string, len(subjects)), make([]any, len(subjects))
	for i, subject := range subjects {
		sums[i].Add(tallies[subject])
		rows[i], args[i] = fmt.Sprintf("(%d,%d,%d,$%d)", p.Span.Milliseconds(), p.At, subject, i+1), sums[i].Encode()
	}
	_, err = tx.exec(ctx, `INSERT INTO tallies (span, at, subject, data) VALUES `+strings.Join(rows, ",")+`
		ON CONFLICT (span, at, subject) DO UPDATE SET data = excluded.data`, args...)
	return err
}

// Tallies gives the subjects' tallies for the periods of one span that start at the given times.
func (s *Store) Tallies(ctx context.Context, span time.Duration, starts []int64, subjects []model.ID) ([]StoredTally, error) {
	return readTallies(ctx, s.read(), span, starts, subjects)
}

// readTallies names each time, since a range would read every other subject's rows in it.
func readTallies(ctx context.Context, q querier, span time.Duration, starts []int64, subjects []model.ID) ([]StoredTally, error) {
	return collect(ctx, q, func(r *sql.Rows, t *StoredTally) error { return r.Scan(&t.At, &t.Subject, &t.Data) },
		`SELECT at, subject, data FROM tallies WHERE span = $1 AND at IN `+idList(starts)+` AND subject IN `+idList(subjects), span.Milliseconds())
}

// PruneTallies deletes some of a span's tallies that start before a time, and reports whether it found any.
func (s *Store) PruneTallies(ctx context.Context, span time.Duration, before time.Time) (found bool, err error) {
	old, err := collect(ctx, s.read(), func(r *sql.Rows, t *StoredTally) error { return r.Scan(&t.At, &t.Subject) },
		`SELECT at, subject FROM tallies WHERE span = $1 AND at < $2 ORDER BY at, subject LIMIT $3`, span.Milliseconds(), before.UnixMilli(), pruneChunk)
	if err != nil || len(old) == 0 {
		return false, err
	}
	last := old[len(old)-1]
	return true, s.write(ctx, func(tx querier) error {
		_, err := tx.exec(ctx, `DELETE FROM tallies WHERE span = $1 AND at <= $2 AND (at, subject) <= ($2, $3)`, span.Milliseconds(), last.At, last.Subject)
		return err
	})
}
