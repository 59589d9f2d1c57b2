package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

const postgresUser = "hooklab"

// QuickPostgres are settings for tests that are not about durability.
var QuickPostgres = []string{"fsync=off", "full_page_writes=off", "shared_buffers=32MB", "max_connections=400"}

// Postgres is a throwaway PostgreSQL server on loopback. It ends with this process at the latest.
type Postgres struct {
	*sandbox
	bin, password string
	port          int
}

var sharedPostgres = sync.OnceValues(func() (*Postgres, error) { return StartPostgres(QuickPostgres...) })

// PostgresURL makes an empty database for a test, on a server that the whole test binary shares.
func PostgresURL(tb testing.TB) string {
	tb.Helper()
	p, err := sharedPostgres()
	must(tb, err)
	db, err := p.NewDatabase()
	must(tb, err)
	tb.Cleanup(func() {
		must(tb, p.exec(`DROP DATABASE `+db[strings.LastIndex(db, "/")+1:strings.Index(db, "?")]+` WITH (FORCE)`))
	})
	return db
}

// OwnPostgres starts a server for a test that stops it, and gives an empty database on it.
func OwnPostgres(tb testing.TB, settings ...string) (p *Postgres, db string) {
	tb.Helper()
	p, err := StartPostgres(settings...)
	must(tb, err)
	tb.Cleanup(p.Close)
	db, err = p.NewDatabase()
	must(tb, err)
	return p, db
}

// StartPostgres starts a server with PostgreSQL's defaults, apart from settings given as name=value.
func StartPostgres(settings ...string) (_ *Postgres, err error) {
	p := &Postgres{password: rand.Text()}
	if p.bin, err = postgresPrograms(); err != nil {
		return nil, err
	}
	if err := pickBrokerPorts(&p.port); err != nil {
		return nil, err
	}
	if p.sandbox, err = newSandbox(`"$1/pg_ctl" stop -D data -m immediate`, p.bin); err != nil {
		return nil, err
	}
	if err := p.create(settings); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// postgresPrograms finds the server's programs, which Debian keeps off the PATH.
func postgresPrograms() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path), nil
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	return "", errors.New("PostgreSQL is not installed: run `apt-get install postgresql`, or put its initdb on the PATH")
}

func (p *Postgres) create(settings []string) error {
	if err := p.write("password", p.password); err != nil {
		return err
	}
	if err := p.run(filepath.Join(p.bin, "initdb"), "-D", "data", "-U", postgresUser, "--pwfile=password",
		"--auth=md5", "--encoding=UTF8", "--no-locale", "--no-sync"); err != nil {
		return err
	}
	if err := p.write("data/postgresql.auto.conf", fmt.Sprintf(
		"listen_addresses='127.0.0.1'\nport=%d\nunix_socket_directories=''\n%s\n", p.port, strings.Join(settings, "\n"))); err != nil {
		return err
	}
	return p.control("start", "-l", "log")
}

func (p *Postgres) control(args ...string) error {
	err := p.run(filepath.Join(p.bin, "pg_ctl"), append(args, "-D", "data")...)
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(p.dir, "log"))
		return fmt.Errorf("%w\n%s", err, log[max(0, len(log)-2000):])
	}
	return nil
}

// NewDatabase makes an empty database and gives its URL.
func (p *Postgres) NewDatabase() (string, error) {
	name := "hooklab_" + strings.ToLower(rand.Text()[:10])
	return p.url(name), p.exec(`CREATE DATABASE ` + name)
}

func (p *Postgres) url(database string) string {
	u := url.URL{
		Scheme: "postgres", User: url.UserPassword(postgresUser, p.password),
		Host: fmt.Sprint("127.0.0.1:", p.port), Path: database, RawQuery: "sslmode=disable",
	}
	return u.String()
}

func (p *Postgres) exec(sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// Stop shuts the server down cleanly, cutting off its clients.
func (p *Postgres) Stop(tb testing.TB) { tb.Helper(); must(tb, p.control("stop", "-m", "fast")) }

// Crash ends the server with no checkpoint, so that it has to recover from its log.
func (p *Postgres) Crash(tb testing.TB) { tb.Helper(); must(tb, p.control("stop", "-m", "immediate")) }

// Restart stops the server if it runs, starts it on the same port and data, and waits until it takes connections.
func (p *Postgres) Restart(tb testing.TB) {
	tb.Helper()
	must(tb, p.control("restart", "-m", "fast", "-l", "log"))
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
