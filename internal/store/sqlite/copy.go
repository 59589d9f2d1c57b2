package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
)

// copyPages is how much is copied between syncs. One sync of it all would hold up the gateway's commits on the same disk.
const copyPages = 2048

// Copy fills an empty file with the database at path as it is at one moment, and checks the copy.
// A gateway may be running on it, and is never locked out. The caller syncs the file.
func Copy(ctx context.Context, path, to string) error {
	path, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such database: give --db what `hooklab serve` has")
	} else if err != nil {
		return err
	}
	if _, stray, err := findLog(path); err != nil {
		return err
	} else if stray {
		return fmt.Errorf("%s is a restored backup, and %[1]s-wal is the log of the database that it replaced: move that away first", path)
	}
	// The copy counts for nothing until it is whole, so it needs no journal.
	target := uri(to, "", "journal_mode(off)", "synchronous(off)")
	file, err := os.OpenFile(to, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := copySnapshot(path, target, func() error { return cmp.Or(ctx.Err(), file.Sync()) }); err != nil {
		return err
	}
	conn, err := sqlite3.OpenContext(ctx, target)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.SetInterrupt(ctx)
	// Setting the mode above has also marked the copy as having no log, which setStrayLogAside relies on.
	verdict, err := firstText(conn, `PRAGMA quick_check(1)`)
	if err == nil && verdict != "ok" {
		return fmt.Errorf("the database is damaged, so keep your earlier backups: %s", verdict)
	}
	return err
}

// copySnapshot does no more than it must: until it returns, the gateway's log cannot start afresh.
func copySnapshot(path, target string, between func() error) error {
	conn, err := sqlite3.OpenFlags(uri(path, "", "busy_timeout(10000)", "query_only(on)"), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Outside a transaction, the copy would start again after each of the gateway's commits.
	if err := conn.Exec(`BEGIN`); err != nil {
		return err
	}
	if _, err := firstText(conn, `SELECT value FROM counters WHERE name = 'schema'`); errors.Is(err, sqlite3.ERROR) {
		return errors.New("it is not a HookLab database: give --db what `hooklab serve` has")
	} else if err != nil {
		return err
	}
	backup, err := conn.BackupInit("main", target)
	if err != nil {
		return err
	}
	for done := false; !done && err == nil; {
		if err = between(); err == nil {
			done, err = backup.Step(copyPages)
		}
	}
	return cmp.Or(err, backup.Close())
}

func firstText(conn *sqlite3.Conn, query string) (string, error) {
	stmt, _, err := conn.Prepare(query)
	if err != nil {
		return "", err
	}
	defer stmt.Close()
	if !stmt.Step() {
		return "", stmt.Err()
	}
	return stmt.ColumnText(0), nil
}

// setStrayLogAside saves a backup that was put in the place of a database from that one's log, which SQLite would apply to it.
func setStrayLogAside(path string) error {
	if _, stray, err := findLog(path); !stray {
		return err
	}
	return os.Rename(path+"-wal", path+"-wal.replaced")
}

// findLog reports whether a log with something in it lies beside a database, and whether that is another's.
func findLog(path string) (found, stray bool, err error) {
	// The header's byte at this offset is 1 in a file that has no log, and 2 in one that has.
	const versionAt = 18
	if log, err := os.Stat(path + "-wal"); err != nil || log.Size() == 0 {
		return false, false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return true, false, err
	}
	defer file.Close()
	var header [versionAt + 1]byte
	_, err = io.ReadFull(file, header[:])
	return true, err == nil && header[versionAt] == 1, nil
}
