package sqlite

import (
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"
)

// gatherBytes bounds one gathered write.
const gatherBytes = 512 << 10

// gatheringVFS joins a commit's writes to the log, of which SQLite makes two for each page.
// It serves the writer's connection alone.
type gatheringVFS struct {
	vfs.VFS
	// on is set only while a commit runs, which ends with a sync before any reader can see it.
	on  bool
	log *gatheringFile
}

// gather runs a commit.
func (g *gatheringVFS) gather(commit func()) {
	g.on = true
	commit()
	if g.on = false; g.log != nil {
		g.log.pending = g.log.pending[:0] // any that are left belong to a commit that failed
	}
}

func (g *gatheringVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := vfsutil.WrapOpenFilename(g.VFS, name, flags)
	if err != nil || flags&vfs.OPEN_WAL == 0 {
		return file, flags, err
	}
	g.log = &gatheringFile{File: file, vfs: g}
	return g.log, flags, nil
}

type gatheringFile struct {
	vfs.File
	vfs     *gatheringVFS
	pending []byte
	offset  int64
}

func (f *gatheringFile) WriteAt(p []byte, offset int64) (int, error) {
	if !f.vfs.on {
		return f.File.WriteAt(p, offset)
	}
	if offset != f.offset+int64(len(f.pending)) || len(f.pending)+len(p) > gatherBytes {
		if err := f.flush(); err != nil {
			return 0, err
		}
		f.offset = offset
	}
	f.pending = append(f.pending, p...)
	return len(p), nil
}

func (f *gatheringFile) flush() error {
	if len(f.pending) == 0 {
		return nil
	}
	n, err := f.File.WriteAt(f.pending, f.offset)
	f.pending, f.offset = f.pending[:0], f.offset+int64(n)
	return err
}

func (f *gatheringFile) Sync(flags vfs.SyncFlag) error {
	if err := f.flush(); err != nil {
		return err
	}
	return f.File.Sync(flags)
}

func (f *gatheringFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.flush(); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

func (f *gatheringFile) Size() (int64, error) {
	if err := f.flush(); err != nil {
		return 0, err
	}
	return f.File.Size()
}

func (f *gatheringFile) Truncate(size int64) error {
	if err := f.flush(); err != nil {
		return err
	}
	return f.File.Truncate(size)
}
