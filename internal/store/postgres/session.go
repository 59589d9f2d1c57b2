package postgres

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pooled reports whether a connection leads to a pooler, whose next client would get what we leave in a session.
// A pooler makes up the process id.
func pooled(ctx context.Context, conn *pgx.Conn) (bool, error) {
	var pid uint32
	err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}

// session is what is known of one connection.
type session struct {
	pooled   bool
	prepared map[string]*pgconn.StatementDescription
}

func sessionOf(ctx context.Context, conn *pgx.Conn) (s *session, err error) {
	const key = "hooklab"
	data := conn.PgConn().CustomData()
	if s, known := data[key].(*session); known {
		return s, nil
	}
	s = &session{prepared: map[string]*pgconn.StatementDescription{}}
	if s.pooled, err = pooled(ctx, conn); err == nil {
		data[key] = s
	}
	return s, err
}

// queue adds a statement to a pipeline. Unless a pooler is in between, the server parses and plans it only once.
func (s *statement) queue(ctx context.Context, conn *pgx.Conn, pipeline *pgconn.Batch, sql string) error {
	session, err := sessionOf(ctx, conn)
	if err != nil {
		return err
	}
	if session.pooled {
		pipeline.ExecParams(sql, s.values, s.oids, binaryFormat, binaryFormat)
		return nil
	}
	prepared := session.prepared[sql]
	if prepared == nil {
		if prepared, err = conn.PgConn().Prepare(ctx, "hooklab_"+strconv.Itoa(len(session.prepared)), sql, s.oids); err != nil {
			return err
		}
		session.prepared[sql] = prepared
	}
	pipeline.ExecStatement(prepared, s.values, binaryFormat, binaryFormat)
	return nil
}
