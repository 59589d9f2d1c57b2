// Package sqlite is the store's engine for a single process.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	readers = 4
	// blobChunk is how much of a large body SQLite holds at once. Its memory never shrinks.
	blobChunk = 256 << 10
)

// Engine is an open SQLite database, with one writer and a few readers.
type Engine struct {
	lock    *flock.Flock
	readers *sql.DB
	copier  *sql.DB // for checkpoints
	// file is the database, for syncing. A failed write is reported once to each open file, so this is not the copier's.
	file    *os.File
	vfsName string
	clock   func() time.Time

	mu         sync.Mutex // held while writing
	writer     *sql.DB
	statements *statements
	files      gatheringVFS
	log        checkpointer
}

// Open opens or creates the database at path. It refuses one that another Engine has open.
func Open(path string) (*Engine, error) { return OpenOn(path, "", time.Now) }

// OpenOn is Open with the named file layer and a clock, for injecting faults.
func OpenOn(path, layer string, clock func() time.Time) (_ *Engine, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	if path, err = createPrivate(path); err != nil {
		return nil, err
	}
	e := &Engine{clock: clock}
	if e.lock, err = lockFile(path); err != nil {
		return nil, err
	}
	defer func() {
		if errors.Is(err, sqlite3.CORRUPT) {
			err = fmt.Errorf("%w: the file is damaged or cut short, so restore a backup", err)
		}
		if err != nil {
			err = errors.Join(fmt.Errorf("opening %s: %w", path, err), e.Close())
		}
	}()

	if err := setStrayLogAside(path); err != nil {
		return nil, err
	}
	if e.file, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return nil, err
	}
	// The driver gives the log the database's mode, but not the log's index.
	if _, err := createPrivate(path + "-shm"); err != nil {
		return nil, err
	}
	e.files.VFS, e.vfsName = vfs.Find(layer), fmt.Sprintf("hooklab-%p", e)
	vfs.Register(e.vfsName, &e.files)
	// secure_delete(fast) leaves no copy of a row that moves, where Shred would miss it.
	// fullfsync matters on macOS only, where a plain sync stops at the drive's cache.
	e.writer, err = driver.Open(uri(path, e.vfsName, "journal_mode(wal)", "synchronous(full)", "fullfsync(on)",
		"foreign_keys(off)", "secure_delete(fast)", "cache_size(-4096)", fmt.Sprintf("journal_size_limit(%d)", 2*checkpointPages*pageSize)),
		e.log.watch, e.closeStatements)
	if err != nil {
		return nil, err
	}
	e.writer.SetMaxOpenConns(1)
	if err := e.writer.Ping(); err != nil {
		return nil, err
	}
	// A connection learns that there is a log only when it reads, which table_list does.
	if e.copier, err = driver.Open(uri(path, layer, "synchronous(full)", "checkpoint_fullfsync(on)", "table_list",
		fmt.Sprintf("busy_timeout(%d)", readerGrace.Milliseconds()))); err != nil {
		return nil, err
	}
	if e.readers, err = driver.Open(uri(path, layer, "query_only(on)")); err != nil {
		return nil, err
	}
	e.readers.SetMaxOpenConns(readers)
	e.readers.SetMaxIdleConns(readers)
	return e, nil
}

// lockFile keeps other processes from the database at path.
func lockFile(path string) (*flock.Flock, error) {
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another hooklab: stop that one first. Only PostgreSQL serves several at once", path)
	}
	return lock, nil
}

// createPrivate makes sure the file exists, for its owner only, and gives its real path, so that links share one lock.
func createPrivate(path string) (string, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", fmt.Errorf("opening the database: %w", err)
	}
	if err := f.Close(); err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func uri(path, layer string, pragmas ...string) string {
	query := url.Values{"_pragma": pragmas, "modeof": {path}}
	if layer != "" {
		query.Set("vfs", layer)
	}
	// SQLite decodes %20 but not +.
	u := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20")}
	return u.String()
}

// Reader implements store.Engine.
func (e *Engine) Reader() *sql.DB { return e.readers }

// Walk implements store.Engine. Without statistics, SQLite plans a query as it is written.
func (*Engine) Walk(_ context.Context, fn func(*sql.Tx) error) error { return fn(nil) }

// Write implements store.Engine.
func (e *Engine) Write(ctx context.Context, fn func(*sql.Tx) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.checkpoint()
	tx, err := e.writer.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	if err := fn(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already
		return err
	}
	return tx.Commit()
}

// Lock implements store.Engine. There is one writer, so there is nobody to keep out.
func (*Engine) Lock(context.Context, *sql.Tx, []model.ID) error { return nil }

// Translate implements store.Engine.
func (*Engine) Translate(statement string) string { return strings.ReplaceAll(statement, "$", "?") }

// Now implements store.Engine.
func (e *Engine) Now() time.Time { return e.clock() }

// Body implements store.Engine.
func (e *Engine) Body(ctx context.Context, id model.ID) (body []byte, err error) {
	err = withConn(ctx, e.readers, func(c *sqlite3.Conn) error {
		blob, err := c.OpenBlob("main", "bodies", "data", int64(id), false)
		if errors.Is(err, sqlite3.ERROR) { // "no such rowid" has no code of its own
			return store.ErrNotFound
		} else if err != nil {
			return err
		}
		defer blob.Close()
		body = make([]byte, blob.Size())
		for rest := body; len(rest) > 0 && err == nil; rest = rest[min(len(rest), blobChunk):] {
			_, err = io.ReadFull(blob, rest[:min(len(rest), blobChunk)])
		}
		return err
	})
	return body, err
}

// withConn runs fn on the driver's own connection, which is much quicker than database/sql.
func withConn(ctx context.Context, db *sql.DB, fn func(*sqlite3.Conn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error { return fn(raw.(driver.Conn).Raw()) })
}

// Close implements store.Engine.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer vfs.Unregister(e.vfsName)
	if e.log.copying != nil {
		<-e.log.copying
	}
	var errs []error
	for _, db := range []*sql.DB{e.readers, e.copier, e.writer} { // the last one to close folds the log into the file
		if db != nil {
			errs = append(errs, db.Close())
		}
	}
	if e.file != nil {
		errs = append(errs, e.file.Close())
	}
	return errors.Join(append(errs, e.lock.Unlock())...)
}
