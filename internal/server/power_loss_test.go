package server_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/vfsutil"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/sqlite"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestPowerLossTakesNoAcknowledgedEvent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		size int
		cut  func(syncs) bool
	}{
		"in the first commit":      {100, func(s syncs) bool { return s.log == 1 }},
		"in an early commit":       {100, func(s syncs) bool { return s.log == 7 }},
		"in a later commit":        {5000, func(s syncs) bool { return s.log == 30 }},
		"in a checkpoint":          {900_000, func(s syncs) bool { return s.file == 1 }},
		"as the log is used again": {900_000, func(s syncs) bool { return s.sinceRestart == 3 }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if lost := cutPower(t, &disk{cut: c.cut}, c.size); lost > 0 {
				t.Fatalf("%d acknowledged events are gone", lost)
			}
		})
	}
}

func TestPowerLossIsSeenOnADiskThatDoesNotSync(t *testing.T) {
	t.Parallel()
	if cutPower(t, &disk{lies: true, cut: func(s syncs) bool { return s.log == 30 }}, 100) == 0 {
		t.Fatal("nothing was lost, so the test above proves nothing")
	}
}

// cutPower publishes until the disk fails, starts a gateway on what the disk holds, and counts the events that this lacks.
func cutPower(t *testing.T, d *disk, size int) (lost int) {
	const config = `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints: [{name: out, url: "pull:", token_env: PROVIDER_SECRET}]
routes: [{name: all, from: app, to: out}]`
	db := storetest.SQLite.New(t)
	d.VFS, d.files = vfs.Find(""), map[string]*platter{}
	vfs.Register(db, d)
	defer vfs.Unregister(db)
	g := gatewaytest.Start(t, db, config, func(o *server.Options) {
		o.WrapEngine = func(plain store.Engine) store.Engine {
			closed := plain.Close()
			engine, err := sqlite.OpenOn(db, db, time.Now)
			if err := errors.Join(closed, err); err != nil {
				t.Fatal(err)
			}
			return engine
		}
	})
	d.arm()

	var (
		mu           sync.Mutex
		acknowledged = map[string]string{}
		publishers   sync.WaitGroup
	)
	for p := range 4 {
		publishers.Go(func() {
			for i := 0; ; i++ {
				body := fmt.Sprintf(`"%d %d %s"`, p, i, strings.Repeat("x", size))
				r := g.Publish("paid", body)
				if r.Status != http.StatusAccepted {
					return
				}
				mu.Lock()
				acknowledged[gatewaytest.Decode[struct{ ID string }](r).ID] = body
				mu.Unlock()
			}
		})
	}
	publishers.Wait()
	after := storetest.SQLite.New(t)
	d.restore(t, filepath.Dir(after))
	_ = g.Server.Stop(context.Background()) // its disk has gone

	g = gatewaytest.Start(t, after, config)
	var verdict string
	if err := sqliteValue(after, `PRAGMA integrity_check`, &verdict); err != nil || verdict != "ok" {
		t.Fatalf("the database is damaged: %s %v", verdict, err)
	}
	events := g.Events()
	if deliveries := g.Deliveries(model.Pending); len(deliveries) != len(events) {
		t.Fatalf("%d events have %d deliveries", len(events), len(deliveries))
	}
	for _, e := range events {
		id := e.ID.Text(model.EventPrefix)
		if body, err := g.Store.Body(t.Context(), e.ID); err == nil && string(body) == acknowledged[id] {
			delete(acknowledged, id)
		}
	}
	return len(acknowledged)
}

func sqliteValue(db, query string, value *string) error {
	conn, err := sqlite3.Open(db)
	if err != nil {
		return err
	}
	defer conn.Close()
	stmt, _, err := conn.Prepare(query)
	if err != nil {
		return err
	}
	if stmt.Step() {
		*value = stmt.ColumnText(0)
	}
	return stmt.Close()
}

// syncs counts those begun of the log, of the database's file, and of the log since it was started over.
type syncs struct{ log, file, sinceRestart int }

// disk is a file layer that knows what has reached the platters. The power fails as a sync begins.
type disk struct {
	vfs.VFS
	cut  func(syncs) bool
	lies bool // its syncs do nothing

	mu                    sync.Mutex
	files                 map[string]*platter
	syncs                 syncs
	armed, restarted, off bool
}

type platter struct {
	synced   []byte
	unsynced []write
}

type write struct {
	at   int64
	data []byte // nil cuts the file short
}

func (p *platter) apply(w write) {
	end := int(w.at) + len(w.data)
	if p.synced = append(p.synced, make([]byte, max(0, end-len(p.synced)))...); w.data == nil {
		p.synced = p.synced[:end]
	}
	copy(p.synced[w.at:], w.data)
}

func (d *disk) arm() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.armed = true
}

// restore writes out the synced files, with some of the sectors that were written since.
func (d *disk) restore(t *testing.T, dir string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.off {
		t.Fatal("publishing failed before the power did")
	}
	chance := rand.New(rand.NewPCG(uint64(d.syncs.log), 0))
	for name, p := range d.files {
		for _, w := range p.unsynced {
			for sector := range slices.Chunk(w.data, 512) {
				if chance.IntN(2) == 0 {
					p.apply(write{w.at, sector})
				}
				w.at += int64(len(sector))
			}
		}
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)), p.synced, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func (d *disk) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := vfsutil.WrapOpenFilename(d.VFS, name, flags)
	if err != nil || flags&(vfs.OPEN_MAIN_DB|vfs.OPEN_WAL) == 0 {
		return file, flags, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files[name.String()] == nil {
		held, err := os.ReadFile(name.String())
		if err != nil {
			return nil, flags, err
		}
		d.files[name.String()] = &platter{synced: held}
	}
	return &diskFile{file, d, d.files[name.String()], flags&vfs.OPEN_WAL != 0}, flags, nil
}

type diskFile struct {
	vfs.File
	disk    *disk
	platter *platter
	isLog   bool
}

func (f *diskFile) SharedMemory() vfs.SharedMemory { return vfsutil.WrapSharedMemory(f.File) }

func (f *diskFile) note(w write) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if !f.disk.off {
		f.platter.unsynced = append(f.platter.unsynced, w)
		f.disk.restarted = f.disk.restarted || f.isLog && w.at == 0 && f.disk.syncs.file > 0
	}
}

func (f *diskFile) WriteAt(p []byte, at int64) (int, error) {
	f.note(write{at, slices.Clone(p)})
	return f.File.WriteAt(p, at)
}

func (f *diskFile) Truncate(size int64) error {
	f.note(write{at: size})
	return f.File.Truncate(size)
}

func (f *diskFile) Sync(vfs.SyncFlag) error {
	d := f.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.armed {
		if !f.isLog {
			d.syncs.file++
		} else if d.syncs.log++; d.restarted {
			d.syncs.sinceRestart++
		}
		if d.off = d.off || d.cut(d.syncs); d.off {
			return sqlite3.IOERR_FSYNC
		}
		if d.lies {
			return nil
		}
	}
	for _, w := range f.platter.unsynced {
		f.platter.apply(w)
	}
	f.platter.unsynced = nil
	return nil
}
