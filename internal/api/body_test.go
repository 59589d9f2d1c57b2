package api

import (
	"bytes"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hooklab/hooklab/internal/admit"
	"github.com/hooklab/hooklab/problem"
)

func readBody(b *bodyReader, body io.Reader, stated int) ([]byte, reservations, error) {
	r := httptest.NewRequest(http.MethodPost, "/", body)
	r.ContentLength = int64(stated)
	return b.read(httptest.NewRecorder(), r, "default", 25<<20)
}

func useTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir) // Windows
}

func TestABodyIsTheSameWhicheverWayItIsRead(t *testing.T) {
	dir := t.TempDir()
	useTempDir(t, dir)
	noise := make([]byte, 2*mediumBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, direct := range []int64{directRoom, 0} {
		b := newBodyReader(slog.New(slog.DiscardHandler))
		b.direct = semaphore.NewWeighted(direct)
		for _, edge := range []int{1, admit.FirstBytes, admit.FreeBytes, mediumBytes, 2 * mediumBytes} {
			for size := edge - 1; size <= edge+1; size++ {
				for _, stated := range []int{size, -1} {
					got, held, err := readBody(b, bytes.NewReader(noise[:size]), stated)
					if held.release(); err != nil || !bytes.Equal(got, noise[:size]) {
						t.Errorf("%d bytes, stated as %d, with direct room %d: got %d bytes, %v", size, stated, direct, len(got), err)
					}
				}
			}
		}
		left, _ := os.ReadDir(dir)
		if len(left) > 0 || b.spool.used.Load() != 0 || !b.direct.TryAcquire(direct) || !b.medium.all.TryAcquire(mediumRoom) || !b.large.all.TryAcquire(largeRoom) {
			t.Errorf("room was not given back, or files are left: %v", left)
		}
	}
}

func TestBodiesThatNeverEndHoldNoRoomThatOthersNeed(t *testing.T) {
	useTempDir(t, t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		b := newBodyReader(slog.New(slog.DiscardHandler))
		rest, sender := io.Pipe()
		defer sender.Close()
		for range 200 {
			go func() { _, _, _ = readBody(b, io.MultiReader(bytes.NewReader(make([]byte, 40<<10)), rest), 25<<20) }()
		}
		synctest.Wait()
		if _, _, err := readBody(b, bytes.NewReader(make([]byte, 8<<20)), 8<<20); err != nil {
			t.Error(err)
		}
	})
}

func TestPastTheBytesInFlightLargeBodiesAreRefusedAndSmallOnesAreNot(t *testing.T) {
	dir := t.TempDir()
	useTempDir(t, dir)
	for name, crowd := range map[string]func(*bodyReader){
		"in memory":    func(b *bodyReader) { b.large.all.TryAcquire(largeRoom) },
		"in the spool": func(b *bodyReader) { b.spool.used.Store(spoolBytes - 4<<20) },
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBodyReader(slog.New(slog.DiscardHandler))
			b.direct = semaphore.NewWeighted(0)
			crowd(b)
			if _, _, err := readBody(b, bytes.NewReader(make([]byte, 2<<20)), 2<<20); problem.Code(err) != "overloaded" {
				t.Errorf("%s: a large body got %v", name, err)
			}
			if _, _, err := readBody(b, bytes.NewReader(make([]byte, 100<<10)), 100<<10); err != nil {
				t.Errorf("%s: a small body got %v", name, err)
			}
		})
	}
}

func TestASpoolThatCannotBeWrittenIsLoggedOnce(t *testing.T) {
	useTempDir(t, filepath.Join(t.TempDir(), "absent"))
	var log strings.Builder
	b := newBodyReader(slog.New(slog.NewTextHandler(&log, nil)))
	for range 3 {
		if _, _, err := readBody(b, bytes.NewReader(make([]byte, 2<<20)), -1); problem.Code(err) != "overloaded" {
			t.Errorf("got %v", err)
		}
	}
	if strings.Count(log.String(), "TMPDIR") != 1 {
		t.Errorf("the log has:\n%s", &log)
	}
}

// pacedSender sends so many bytes a second, and heeds the deadline as a connection does.
type pacedSender struct {
	*httptest.ResponseRecorder
	perSecond int
	deadline  time.Time
}

func (s *pacedSender) SetReadDeadline(t time.Time) error { s.deadline = t; return nil }

func (s *pacedSender) Read(p []byte) (int, error) {
	n := min(len(p), 4<<10)
	if time.Sleep(time.Duration(n) * time.Second / time.Duration(s.perSecond)); !s.deadline.IsZero() && time.Now().After(s.deadline) {
		return 0, os.ErrDeadlineExceeded
	}
	return n, nil
}

func TestABodyMustKeepAPaceThatRisesWhenTheSpoolIsCrowded(t *testing.T) {
	for _, c := range []struct {
		perSecond int
		spooled   int64
		want      string
	}{
		{25 << 10, 0, "body_too_slow"}, {26 << 10, 0, ""},
		{800 << 10, spoolBytes * 2 / 3, "overloaded"}, {820 << 10, spoolBytes * 2 / 3, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			b, sender := newBodyReader(slog.New(slog.DiscardHandler)), &pacedSender{perSecond: c.perSecond}
			b.spool.used.Store(c.spooled)
			r := httptest.NewRequest(http.MethodPost, "/", sender)
			r.ContentLength = 5 << 20
			if _, _, err := b.read(sender, r, "default", r.ContentLength); problem.Code(err) != c.want {
				t.Errorf("%+v: got %v", c, err)
			}
		})
	}
}
