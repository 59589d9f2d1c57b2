package sqlite

import (
	"context"
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	pageSize = 4096
	// A checkpoint starts at checkpointPages. At twice that, writers wait for it.
	checkpointPages = 8192
	// lastStepPages is the most that writers wait for, unless the log is that long.
	lastStepPages = 512
	// readerGrace is how long a checkpoint waits for readers, and so delays the next commit.
	readerGrace = 50 * time.Millisecond
)

// checkpointer keeps the write-ahead log short. SQLite's own checkpoints stop the writer
// throughout, and never wait for readers, so that overlapping ones let the log grow without end.
//
// Its fields are guarded by Engine.mu.
type checkpointer struct {
	pages int // in the log
	// tolerated is how long the log may be, on top of the usual, after a checkpoint has failed.
	tolerated int
	// copying is closed when the copy in the background ends. It is nil when there is none.
	copying chan struct{}
	copied  int // the pages in the log when that copy began
}

func (c *checkpointer) watch(conn *sqlite3.Conn) error {
	conn.WALHook(func(_ *sqlite3.Conn, _ string, pages int) error {
		if c.pages = pages; pages < c.tolerated {
			c.tolerated = 0
		}
		return nil
	})
	return nil
}

// checkpoint runs before a write. It copies the log to the file in the background
// until little has been added meanwhile, and only that with writers waiting.
func (e *Engine) checkpoint() {
	c := &e.log
	excess := c.pages - c.tolerated - checkpointPages
	if c.copying == nil {
		if excess >= 0 {
			e.startCopy()
		}
		return
	}
	overdue := excess >= checkpointPages
	if overdue {
		<-c.copying
	}
	select {
	case <-c.copying:
	default:
		return
	}
	if !overdue && c.pages-c.copied > lastStepPages {
		e.startCopy()
		return
	}
	c.copying = nil
	// Commits are safe in the log, so a failure only means trying again later.
	if e.copyLog(sqlite3.CHECKPOINT_RESTART) != nil {
		c.tolerated = c.pages - checkpointPages*3/4
	} else {
		c.pages, c.tolerated = 0, 0
	}
}

func (e *Engine) startCopy() {
	done := make(chan struct{})
	e.log.copying, e.log.copied = done, e.log.pages
	go func() {
		defer close(done)
		e.copyAhead()
	}()
}

// copyAhead does the bulk of a checkpoint while others write. The last step takes what this leaves, and meets its errors again.
func (e *Engine) copyAhead() {
	_ = e.copyLog(sqlite3.CHECKPOINT_PASSIVE)
	_ = e.file.Sync() // SQLite would leave this to the last step
}

func (e *Engine) copyLog(mode sqlite3.CheckpointMode) error {
	return withConn(context.Background(), e.copier, func(conn *sqlite3.Conn) error {
		_, _, err := conn.WALCheckpoint("main", mode)
		return err
	})
}
