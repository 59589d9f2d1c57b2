package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hooklab/hooklab/internal/model"
)

// SignalsKept is how many signals a reader may fall behind before it misses some.
const SignalsKept = 1000

// ErrPooled says that the URL leads to a pooler, which cannot be relied on to pass notifications on.
var ErrPooled = errors.New("connected through a pooler")

// Roster is the tables through which nodes know of each other. It has connections of its own, so that load
// cannot hold up a heartbeat. Each method is one statement, so a node that freezes holds no lock.
type Roster struct {
	config *pgx.ConnConfig
	db     *sql.DB
}

// Roster opens the roster, which the caller closes.
func (e *Engine) Roster() *Roster { return &Roster{e.config, e.pool(2)} }

// Close closes the roster's connections.
func (r *Roster) Close() error { return r.db.Close() }

// Join adds a node in the given slot or, if that is negative, in the one used longest ago. It reports false if the slot is taken.
func (r *Roster) Join(ctx context.Context, node int64, slot int, ttl time.Duration) (taken int, ok bool, err error) {
	err = r.db.QueryRowContext(ctx, `INSERT INTO nodes (node, slot, expires_at)
		VALUES ($1, CASE WHEN $2::bigint < 0 THEN nextval('node_slots') % $3 ELSE $2 END, `+nowMicros+` + $4)
		ON CONFLICT DO NOTHING RETURNING slot`, node, slot, model.NodeSlots, ttl.Microseconds()).Scan(&taken)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, false, nil
	}
	return taken, err == nil, err
}

// Renew keeps a node, with all that it owns, for ttl more. It reports false if the node has been removed.
func (r *Roster) Renew(ctx context.Context, node int64, ttl time.Duration) (bool, error) {
	result, err := r.db.ExecContext(ctx, `UPDATE nodes SET expires_at = `+nowMicros+` + $2 WHERE node = $1`, node, ttl.Microseconds())
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n == 1, err
}

// Remove removes a node and all expired ones, which frees what they own.
func (r *Roster) Remove(ctx context.Context, node int64) error {
	_, err := r.db.ExecContext(ctx, `DELETE FROM nodes WHERE node = $1 OR expires_at <= `+nowMicros, node)
	return err
}

// Acquire takes those of ids that have no owner, and gives those that the node then owns.
func (r *Roster) Acquire(ctx context.Context, node int64, ids []model.ID) (owned []model.ID, err error) {
	err = withConn(ctx, r.db, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, `INSERT INTO owners (id, node) SELECT id, $1 FROM unnest($2::bigint[]) id ORDER BY id
			ON CONFLICT (id) DO UPDATE SET node = $1 WHERE owners.node = $1 RETURNING id`,
			node, each(ids, func(id model.ID) int64 { return int64(id) }))
		owned, err = pgx.CollectRows(rows, pgx.RowTo[model.ID])
		return err
	})
	return owned, err
}

// Signal leaves a message for the other nodes. It does not wait for the disk: a crash may lose it.
func (r *Roster) Signal(ctx context.Context, node int64, body string) error {
	_, err := r.db.ExecContext(ctx, fmt.Sprintf(`WITH
		added AS (INSERT INTO signals (node, body) SELECT $1, $2
			FROM (SELECT set_config('synchronous_commit', 'off', true), %s('{-1}'::int[]) key) in_order RETURNING n),
		dropped AS (DELETE FROM signals WHERE n BETWEEN (SELECT n - %[2]d - 100 FROM added) AND (SELECT n - %[2]d FROM added))
		SELECT pg_notify('hooklab', '')`, lockAll, SignalsKept), node, body)
	return err
}

// News is what a node asks for several times a second.
type News struct {
	Nodes   []int64 // sorted
	Expired bool    // one of them has
	Catalog int64   // its version
	Latest  int64   // the last signal's number
	Signals []string
}

// News gives the state of the cluster, with the other nodes' signals after the given number.
func (r *Roster) News(ctx context.Context, node, after int64) (n News, err error) {
	err = withConn(ctx, r.db, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT array_agg(node ORDER BY node), coalesce(min(expires_at) <= `+nowMicros+`, false),
			(SELECT value FROM counters WHERE name = 'catalog'), (SELECT coalesce(max(n), 0) FROM signals),
			ARRAY(SELECT body FROM signals WHERE n > $2 AND node <> $1 ORDER BY n)
			FROM nodes`, node, after).Scan(&n.Nodes, &n.Expired, &n.Catalog, &n.Latest, &n.Signals)
	})
	return n, err
}

// Listen calls heard once it listens and after each signal, until ctx ends or the connection breaks.
func (r *Roster) Listen(ctx context.Context, heard func()) error {
	conn, err := pgx.ConnectConfig(ctx, r.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if pooled, err := pooled(ctx, conn); err != nil {
		return err
	} else if pooled {
		return ErrPooled
	}
	for _, err = conn.Exec(ctx, `LISTEN hooklab`); err == nil; _, err = conn.WaitForNotification(ctx) {
		heard()
	}
	return err
}
