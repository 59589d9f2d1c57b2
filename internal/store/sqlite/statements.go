package sqlite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// statements are those of a batch, prepared once on the writer's connection.
type statements struct {
	conn *sqlite3.Conn
	// err is the batch's first error. Once it is set, no statement runs.
	err error

	begin, commit                                         *statement
	takeKey, original, addEvent, readmit                  *statement
	addBody, addBlank, addDelivery, lastPosition, enqueue *statement
	dequeue, postpone, promote, bury                      *statement
	addAttempt, addSuccess, renew, hurry                  *statement
	due, lease, nextDue                                   *statement
}

// fenced is the condition on every write under a lease.
const fenced = `id = ? AND lease = ? AND due > ?`

func (e *Engine) prepare(conn *sqlite3.Conn) (*statements, error) {
	s := &statements{conn: conn}
	prepare := func(sql string) *statement {
		stmt, _, err := conn.PrepareFlags(sql, sqlite3.PREPARE_PERSISTENT)
		s.fail(err)
		return &statement{Stmt: stmt, all: s}
	}
	s.begin = prepare(`BEGIN IMMEDIATE`)
	s.commit = prepare(`COMMIT`)

	// OR FAIL spares SQLite a journal for undoing each statement: any error rolls back the whole batch.
	s.takeKey = prepare(`INSERT OR FAIL INTO duplicate_keys (high, low, event_id, fingerprint, expires_at) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET event_id = excluded.event_id, fingerprint = excluded.fingerprint,
			expires_at = excluded.expires_at WHERE expires_at <= ?`)
	s.original = prepare(`SELECT event_id, fingerprint FROM duplicate_keys WHERE high = ? AND low = ?`)
	s.addEvent = prepare(`INSERT OR FAIL INTO events
		(id, tenant, source, consumer, type, sender_key, state, refusal, received_at, size, forward, kept)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	s.readmit = prepare(`UPDATE events SET state = 'accepted', refusal = '' WHERE id = ? AND state <> 'erased'`)
	s.addBody = prepare(`INSERT OR FAIL INTO bodies (id, data) VALUES (?, ?)`)
	s.addBlank = prepare(`INSERT OR FAIL INTO bodies (id, data) VALUES (?, zeroblob(?))`)
	s.addDelivery = prepare(`INSERT OR FAIL INTO deliveries (id, salt, tenant, event_id, endpoint_id, body_id, size, order_key)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?)`)
	s.lastPosition = prepare(`SELECT position FROM queue WHERE endpoint_id = ? AND order_key = ? ORDER BY position DESC LIMIT 1`)
	s.enqueue = prepare(`INSERT OR FAIL INTO queue (id, endpoint_id, order_key, position, queued_at, due, lease)
		VALUES (?, ?, ?, ?, ?, ?, ?)`)

	s.dequeue = prepare(`DELETE FROM queue WHERE ` + fenced)
	s.postpone = prepare(`UPDATE OR FAIL queue SET due = coalesce(nullif(?, 0), min(queued_at, ?)), lease = 0,
		attempts = ?, failures = ?, interruptions = ? WHERE ` + fenced)
	s.promote = prepare(e.Translate(store.PromoteSQL))
	s.bury = prepare(`INSERT OR FAIL INTO dead_letters (id, tenant, endpoint_id, cause, died_at) VALUES (?, ?, ?, ?, ?)`)
	s.addAttempt = prepare(`INSERT OR FAIL INTO attempts
		(delivery_id, number, at, micros, status, excerpt, outcome, cause, detail, location) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	s.addSuccess = prepare(`INSERT OR FAIL INTO attempts (delivery_id, number, at, micros, status, excerpt, outcome)
		VALUES (?, ?, ?, ?, ?, ?, 'delivered')`)
	s.renew = prepare(`UPDATE OR FAIL queue SET due = ? WHERE ` + fenced)
	s.hurry = prepare(`UPDATE queue INDEXED BY queue_failed SET due = min(queued_at, ?)
		WHERE endpoint_id = ? AND failures > 0 AND lease = 0`)

	s.due = prepare(fmt.Sprintf(`SELECT q.id, d.salt, d.body_id, d.size, q.order_key, q.lease, q.attempts, q.failures,
			q.interruptions, e.id, e.tenant, e.type, e.received_at, e.forward,
			CASE WHEN d.size <= %d THEN (SELECT data FROM bodies WHERE id = d.body_id) END
		FROM queue q CROSS JOIN deliveries d ON d.id = q.id CROSS JOIN events e ON e.id = d.event_id
		WHERE q.endpoint_id = ? AND q.due <= ? ORDER BY q.due, q.id`, store.SmallBody))
	s.lease = prepare(`UPDATE OR FAIL queue SET due = ?, lease = ?, attempts = ?, interruptions = ? WHERE id = ?`)
	s.nextDue = prepare(`SELECT due FROM queue WHERE endpoint_id = ? ORDER BY due LIMIT 1`)

	if s.err != nil {
		return nil, errors.Join(s.err, e.closeStatements(conn))
	}
	return s, nil
}

func (*Engine) closeStatements(conn *sqlite3.Conn) error {
	var errs []error
	for _, stmt := range slices.Collect(conn.Stmts()) {
		errs = append(errs, stmt.Close())
	}
	return errors.Join(errs...)
}

func (s *statements) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// statement takes its parameters in order, and leaves errors with the batch.
type statement struct {
	*sqlite3.Stmt
	all   *statements
	bound int
}

func (s *statement) next() int {
	s.bound++
	return s.bound
}

func (s *statement) int(v int64) *statement {
	s.all.fail(s.BindInt64(s.next(), v))
	return s
}

func (s *statement) id(v model.ID) *statement { return s.int(int64(v)) }

func (s *statement) count(v int) *statement { return s.int(int64(v)) }

func (s *statement) text(v string) *statement {
	s.all.fail(s.BindText(s.next(), v))
	return s
}

// blob binds nil as NULL.
func (s *statement) blob(v []byte) *statement {
	s.all.fail(s.BindBlob(s.next(), v))
	return s
}

func (s *statement) fence(job *store.Job, now int64) *statement {
	return s.id(job.ID.ID).id(job.Lease).int(now)
}

// run runs the statement and reports whether it changed a row.
func (s *statement) run() bool {
	s.bound = 0
	if s.all.err == nil {
		s.all.err = s.Exec()
	}
	return s.all.err == nil && s.all.conn.Changes() > 0
}

// rows steps through the statement's rows.
func (s *statement) rows(yield func(*sqlite3.Stmt) bool) {
	s.bound = 0
	for s.all.err == nil && s.Step() && yield(s.Stmt) {
	}
	s.all.fail(s.Reset())
}
