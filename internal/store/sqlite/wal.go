package sqlite

import (
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	pageSize        = 4096
	checkpointPages = 8192
	// readerGrace is how long a checkpoint waits for readers, and so delays the next commit.
	readerGrace = 50 * time.Millisecond
	busyTimeout = 10 * time.Second
)

// writeAheadLog keeps the log short. SQLite's own checkpoints never wait, so
// under readers that overlap they let it grow without end.
type writeAheadLog struct {
	// failedAt is the log's length when a checkpoint last failed.
	failedAt int
}

func (l *writeAheadLog) watch(c *sqlite3.Conn) error {
	c.WALHook(l.committed)
	return c.BusyTimeout(busyTimeout)
}

func (l *writeAheadLog) committed(c *sqlite3.Conn, schema string, pages int) error {
	if pages < l.failedAt {
		l.failedAt = 0
	}
	if pages < l.failedAt+checkpointPages {
		return nil
	}
	if err := c.BusyTimeout(readerGrace); err != nil {
		return err
	}
	// The commit is already safe, so a failed checkpoint only means trying again later.
	if _, _, err := c.WALCheckpoint(schema, sqlite3.CHECKPOINT_RESTART); err != nil {
		l.failedAt = pages - checkpointPages*3/4
	} else {
		l.failedAt = 0
	}
	return c.BusyTimeout(busyTimeout)
}
