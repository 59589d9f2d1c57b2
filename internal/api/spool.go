package api

import (
	"log/slog"
	"os"
	"sync/atomic"
)

const (
	spoolBytes = 512 << 20
	// A body may grow only while what it has yet to bring fits in the spool spoolMargin times. So as
	// the spool fills, small bodies and nearly whole ones go on, and those with far to go are refused.
	spoolMargin = 4
)

// spool keeps bodies in temporary files while they arrive. It counts only the bytes that were really sent.
type spool struct {
	size    int64
	log     *slog.Logger
	used    atomic.Int64
	failing atomic.Bool
}

func (s *spool) crowded() bool { return s.used.Load() > s.size/2 }

// fail logs only the first of a run of failures.
func (s *spool) fail(err error) error {
	if !s.failing.Swap(true) {
		s.log.Error("large bodies cannot wait in the temporary folder: free some space, or set TMPDIR", "error", err)
	}
	return overloaded()
}

type spoolFile struct {
	spool *spool
	file  *os.File
	size  int64
	named bool
}

func (s *spool) create() (*spoolFile, error) {
	file, err := os.CreateTemp("", "hooklab-body-")
	if err != nil {
		return nil, s.fail(err)
	}
	// Without a name it cannot outlive a crash. Windows does not remove an open file.
	return &spoolFile{spool: s, file: file, named: os.Remove(file.Name()) != nil}, nil
}

func (f *spoolFile) add(piece []byte, toCome int64) error {
	f.size += int64(len(piece))
	if f.spool.used.Add(int64(len(piece)))+min(spoolMargin*toCome, f.spool.size/4) > f.spool.size {
		return overloaded()
	}
	if _, err := f.file.Write(piece); err != nil {
		return f.spool.fail(err)
	}
	return nil
}

func (f *spoolFile) load() ([]byte, error) {
	body := make([]byte, f.size)
	if _, err := f.file.ReadAt(body, 0); err != nil {
		return nil, f.spool.fail(err)
	}
	f.spool.failing.Store(false)
	return body, nil
}

func (f *spoolFile) discard() {
	f.spool.used.Add(-f.size)
	if _ = f.file.Close(); f.named {
		_ = os.Remove(f.file.Name())
	}
}
