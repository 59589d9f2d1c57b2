package postgres

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

var (
	//go:embed tuning.sql
	tuning string
	//go:embed cluster.sql
	clusterSchema string
	//go:embed batch.sql
	batchSQL string
)

// safeguards are selected first in every transaction. They make it durable whatever the server's default,
// and have the server end it, and so free its locks, if its node stops or vanishes.
const safeguards = `set_config('idle_in_transaction_session_timeout', '5s', true),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`

// indexesOnly has a transaction read tables through their indexes, in order. The costs that it gives other plans would turn JIT on.
const indexesOnly = `set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`

// lockAll takes the advisory locks in the array that follows it. Their first half spells "hook".
const lockAll = `pg_advisory_xact_lock(1752133483, key::int) FROM unnest`

// installLock is no resource's id.
const installLock model.ID = 2

// The functions carry their checksum in their names, so that two versions of HookLab can run side by side.
var functions, functionPrefix = func() (string, string) {
	epoch := model.ID(0).Time()
	text := strings.NewReplacer(
		"{safeguards}", safeguards, "{indexes only}", indexesOnly, "{lock all}", lockAll, "{micros}", nowMicros,
		"{now}", `floor(date_part('epoch', clock_timestamp()) * 1000)::bigint`,
		"{never}", strconv.FormatInt(store.Never, 10),
		"{time of lease}", fmt.Sprintf("lease / %d + %d", model.FirstIDAt(epoch.Add(time.Millisecond)), epoch.UnixMilli()),
	).Replace(batchSQL)
	prefix := fmt.Sprintf("hooklab_%08x_", crc32.ChecksumIEEE([]byte(text)))
	return strings.ReplaceAll(text, "hooklab_", prefix), prefix
}()

// install checks the database, and gives it this version's functions.
func (e *Engine) install(ctx context.Context) error {
	return e.Write(ctx, func(tx *sql.Tx) error {
		if err := e.Lock(ctx, tx, []model.ID{installLock}); err != nil {
			return err
		}
		var encoding string
		var installed bool
		if err := tx.QueryRowContext(ctx, `SELECT current_setting('server_encoding'),
			EXISTS (SELECT FROM pg_proc WHERE proname = $1 AND pg_function_is_visible(oid))`,
			functionPrefix+"begin").Scan(&encoding, &installed); err != nil || installed {
			return err
		}
		if encoding != "UTF8" && encoding != "SQL_ASCII" {
			return fmt.Errorf("the database's encoding is %s: make one with `createdb --encoding=UTF8 --template=template0`", encoding)
		}
		_, err := tx.ExecContext(ctx, functions)
		if code := errorCode(err); code == "42501" || code == "3F000" {
			return fmt.Errorf("%w: make the user the database's owner, or grant it CREATE on a schema in its search_path", err)
		}
		return err
	})
}

// Text sorts by its bytes, as in SQLite.
var types = strings.NewReplacer(" INTEGER", " BIGINT", " BLOB", " BYTEA", " TEXT ", ` TEXT COLLATE "C" `, " WITHOUT ROWID", "")

// Translate implements store.Engine.
func (*Engine) Translate(statement string) string {
	if strings.Contains(statement, "CREATE TABLE queue ") {
		return types.Replace(statement) + tuning + clusterSchema
	}
	return types.Replace(statement)
}
