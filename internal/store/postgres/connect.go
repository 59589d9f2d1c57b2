package postgres

import (
	"cmp"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	connectTimeout = 5 * time.Second
	maxIdleTime    = time.Minute
	readOnly       = "25006"
)

// IsURL reports whether db names a PostgreSQL database, and not a file.
func IsURL(db string) bool {
	return strings.HasPrefix(db, "postgres://") || strings.HasPrefix(db, "postgresql://")
}

// parseURL gives settings that leave nothing in a session, so that they work through PgBouncer.
func parseURL(url string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	// A password with a bare @ or / is read as a host or a database, which errors would then show.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return nil, errors.New("the PostgreSQL URL is not valid, or names a certificate that cannot be read: " +
			"write postgres://user:password@host:5432/database?sslmode=…, and percent-encode any @ / : ? # % in the password")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "hooklab")
	// A server that has become a standby is left, so that the next connection finds the new primary.
	keep := config.OnPgError
	config.OnPgError = func(c *pgconn.PgConn, e *pgconn.PgError) bool { return e.Code != readOnly && keep(c, e) }
	return config, nil
}

// pool opens up to size connections, as they are needed.
func (e *Engine) pool(size int) *sql.DB {
	db := stdlib.OpenDB(*e.config)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(maxIdleTime)
	return db
}

func errorCode(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// retried runs a transaction again if it was rolled back only to let another through.
func retried(transaction func() error) (err error) {
	for range 4 {
		if err = transaction(); errorCode(err) != "40P01" && errorCode(err) != "40001" {
			break
		}
	}
	return err
}
