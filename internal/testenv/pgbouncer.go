package testenv

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// PgBouncer puts a throwaway PgBouncer in transaction mode before a database, and gives the URL that goes through it.
// It has few connections and takes them in turn, so that whatever relies on a session soon fails.
func PgBouncer(tb testing.TB, db string) string {
	tb.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/pgbouncer"); err != nil {
			tb.Fatal("PgBouncer is not installed: run `apt-get install pgbouncer`")
		}
	}
	u, err := url.Parse(db)
	must(tb, err)
	var port int
	must(tb, pickBrokerPorts(&port))
	box, err := newSandbox(`kill "$(cat pid)"`)
	must(tb, err)
	tb.Cleanup(box.Close)

	password, _ := u.User.Password()
	must(tb, box.write("users", fmt.Sprintf("%q %q\n", u.User.Username(), password)))
	must(tb, box.write("pgbouncer.ini", fmt.Sprintf(`[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = md5
auth_file = %[4]s/users
pidfile = %[4]s/pid
logfile = %[4]s/log
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
`, u.Hostname(), u.Port(), port, box.dir)))
	must(tb, box.run(program, "-d", "pgbouncer.ini"))

	u.Host = fmt.Sprint("127.0.0.1:", port)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for {
		conn, err := pgx.Connect(ctx, u.String())
		if err == nil {
			must(tb, conn.Close(ctx))
			return u.String()
		}
		must(tb, context.Cause(ctx))
		time.Sleep(10 * time.Millisecond)
	}
}
