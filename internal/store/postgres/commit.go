package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// contentFaults are the classes of error that a batch's own values cause: bad data, a broken constraint, a limit passed.
var contentFaults = []string{"22", "23", "54"}

// transaction is a batch as one statement, which calls the functions in batch.sql in order.
type transaction struct {
	statement
	calls []string
	// readers take what the calls give, once that is committed.
	readers []func([]int64)
}

// Commit implements store.Engine. It takes one round trip, and one more to read what it has claimed.
func (e *Engine) Commit(ctx context.Context, b *store.Batch) error {
	var t transaction
	t.call("begin", nil, numbers(keysOf(orderedEndpoints(b)), itself))
	t.results(b.Results)
	t.renewals(b)
	t.hurries(b.Hurries)
	t.accepts(b)
	t.claims(b, &e.cursors)
	return withConn(ctx, e.commits, func(conn *pgx.Conn) error {
		err := retried(func() error { return e.setClock(func() (int64, error) { return t.run(ctx, conn) }) })
		if code := errorCode(err); code != "" && slices.Contains(contentFaults, code[:2]) {
			return fmt.Errorf("%w: %w", store.ErrRefused, err)
		} else if err != nil {
			return err
		}
		return readJobs(ctx, conn, b.Claims)
	})
}

// orderedEndpoints gives the endpoints that gain or lose an ordered delivery.
func orderedEndpoints(b *store.Batch) (ids []model.ID) {
	for _, r := range b.Results {
		if r.Job.OrderKey != nil && r.State != model.Pending {
			ids = append(ids, r.Job.Endpoint)
		}
	}
	for _, a := range b.Accepts {
		for _, job := range a.Jobs {
			if job.OrderKey != nil {
				ids = append(ids, job.Endpoint)
			}
		}
	}
	return ids
}

func (t *transaction) call(function string, read func([]int64), args ...param) {
	t.calls = append(t.calls, functionPrefix+function+"("+strings.Join(each(args, t.add), ",")+")")
	t.readers = append(t.readers, read)
}

// run gives the database's time. Its answer is small enough for the sockets' buffers,
// so the server commits even if this process stops before reading it.
func (t *transaction) run(ctx context.Context, conn *pgx.Conn) (now int64, err error) {
	var pipeline pgconn.Batch
	pipeline.ExecParams(`BEGIN ISOLATION LEVEL READ COMMITTED`, nil, nil, nil, nil)
	if err := t.queue(ctx, conn, &pipeline, `SELECT `+strings.Join(t.calls, ",")); err != nil {
		return 0, err
	}
	pipeline.ExecParams(`COMMIT`, nil, nil, nil, nil)
	results, err := conn.PgConn().ExecBatch(ctx, &pipeline).ReadAll()
	if err != nil {
		if !conn.IsClosed() {
			_ = conn.PgConn().Exec(ctx, `ROLLBACK`).Close() // if this fails, the pool drops the connection
		}
		return 0, err
	}
	row, types := results[1].Rows[0], conn.TypeMap()
	for i, read := range t.readers {
		var outcomes []int64
		if read == nil {
			continue
		}
		if err := types.Scan(pgtype.Int8ArrayOID, pgtype.BinaryFormatCode, row[i], &outcomes); err != nil {
			return 0, err
		}
		read(outcomes)
	}
	err = types.Scan(pgtype.Int8OID, pgtype.BinaryFormatCode, row[0], &now)
	return now, err
}
