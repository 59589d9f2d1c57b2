package admit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener without a network, so that time can be faked.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if c, open := <-p; open {
		return c, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return new(net.TCPAddr) }

type fixture struct {
	*Listener
	t       *testing.T
	pipes   pipes
	release chan struct{} // ends the requests to /wait
}

func run(t *testing.T, limits Limits, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, pipes: make(pipes), release: make(chan struct{})}
		f.Listener = Listen(f.pipes, limits, slog.New(slog.DiscardHandler))
		server := f.Server(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, err := io.Copy(io.Discard, r.Body); err != nil {
				w.WriteHeader(http.StatusRequestTimeout)
			}
			switch r.URL.Path {
			case "/wait":
				<-f.release
			case "/medium":
				_, _ = w.Write(make([]byte, 64<<10))
			case "/large":
				_, _ = w.Write(make([]byte, 1<<20))
			}
		}))
		go func() { _ = server.Serve(f) }()
		test(t, f)
		server.Close()
		f.CloseAll()
		synctest.Wait()
		if waiting, served := f.waiting.Load(), f.served.Load(); waiting != 0 || served != 0 || len(f.all()) != 0 {
			t.Errorf("%d and %d bytes and %d connections are left on the books", waiting, served, len(f.all()))
		}
	})
}

// open connects, sends the text, and lets a moment pass.
func (f *fixture) open(text string) net.Conn {
	client, server := net.Pipe()
	f.t.Cleanup(func() { client.Close() })
	f.pipes <- server
	go func() { _, _ = io.WriteString(client, text) }()
	time.Sleep(time.Millisecond)
	return client
}

func request(path string, headers ...string) string {
	return "POST " + path + " HTTP/1.1\r\nHost: test\r\n" + strings.Join(append(headers, "\r\n"), "\r\n")
}

func (f *fixture) expect(c net.Conn, status int, text string) {
	f.t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		f.t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != status || !strings.Contains(string(body), text) {
		f.t.Errorf("got %d %s, want %d with %s", resp.StatusCode, body, status, text)
	}
}

func isOpen(c net.Conn) bool {
	_ = c.SetReadDeadline(time.Now().Add(time.Microsecond))
	defer func() { _ = c.SetReadDeadline(time.Time{}) }()
	_, err := c.Read(make([]byte, 1))
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

var small = Limits{Waiting: 1 << 20, Served: 64 << 10, Each: 16 << 10}

func TestSlowClientsMakeWayForOthers(t *testing.T) {
	for name, text := range map[string]string{
		"silent":         "",
		"in its headers": "POST / HTTP/1.1\r\nHo",
		"many headers":   "POST / HTTP/1.1\r\n" + strings.Repeat("a:\r\n", 2000),
		"in its body":    request("/", "Content-Length: 100") + "{",
		"not reading":    request("/medium"),
	} {
		t.Run(name, func(t *testing.T) {
			run(t, small, func(t *testing.T, f *fixture) {
				working := f.open(request("/wait", "Content-Length: 2") + "{}")
				const pieces = 200
				uploading := f.open(request("/", fmt.Sprint("Content-Length: ", pieces*FreeBytes)))
				first := f.open(text)
				for range pieces {
					if _, err := uploading.Write(make([]byte, FreeBytes)); err != nil {
						t.Fatalf("an upload that kept its pace was closed: %v", err)
					}
					if f.open(text); f.waiting.Load() > small.Waiting {
						t.Fatalf("slow connections hold %d bytes", f.waiting.Load())
					}
				}
				if isOpen(first) {
					t.Error("the quietest connection is still open")
				}
				f.expect(uploading, http.StatusOK, "")
				f.expect(f.open(request("/")), http.StatusOK, "")
				close(f.release)
				f.expect(working, http.StatusOK, "")
			})
		})
	}
}

func TestUnreadAnswersCountAgainstTheRoom(t *testing.T) {
	run(t, Limits{Waiting: 4 << 20, Served: 1 << 20, Each: 16 << 10}, func(t *testing.T, f *fixture) {
		var last net.Conn
		for range 20 {
			last = f.open(request("/large"))
		}
		if n := len(f.all()); n != 3 {
			t.Errorf("%d answers of 1 MiB are held in a room of 4 MiB, want 3", n)
		}
		resp, err := http.ReadResponse(bufio.NewReader(last), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if n, err := io.Copy(io.Discard, resp.Body); n != 1<<20 || err != nil {
			t.Errorf("the newest answer has %d bytes, and the error %v", n, err)
		}
	})
}

func TestTooManyOpenRequestsAreRefusedAtOnce(t *testing.T) {
	run(t, small, func(t *testing.T, f *fixture) {
		open := []net.Conn{f.open(request("/wait")), f.open(request("/wait")), f.open(request("/wait"))}
		f.expect(f.open(request("/")), http.StatusServiceUnavailable, "overloaded")
		close(f.release)
		for _, c := range open {
			f.expect(c, http.StatusOK, "")
		}
		f.expect(f.open(request("/")), http.StatusOK, "")
	})
}

func TestHeadersPastTheLimitsAreRefused(t *testing.T) {
	run(t, DefaultLimits(), func(t *testing.T, f *fixture) {
		lines := func(n int) string { return request("/", strings.Split(strings.Repeat(",A: b", n), ",")[1:]...) }
		long := func(n int) string { return request("/", "A: "+strings.Repeat("b", n-len("/testA"))) }
		f.expect(f.open(lines(maxHeaderLines)), http.StatusOK, "")
		f.expect(f.open(long(maxHeaderBytes)), http.StatusOK, "")
		f.expect(f.open(lines(maxHeaderLines+1)), http.StatusRequestHeaderFieldsTooLarge, "headers_too_large")
		f.expect(f.open(long(maxHeaderBytes+1)), http.StatusRequestHeaderFieldsTooLarge, "headers_too_large")
		f.expect(f.open(long(1<<20)), http.StatusRequestHeaderFieldsTooLarge, "")
	})
}

func TestAQuietConnectionIsClosedInTime(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		answer int
		after  time.Duration
	}{
		"silent":         {"", 0, readTimeout},
		"in its headers": {"POST / HTTP/1.1\r\n", 0, readTimeout},
		"idle":           {request("/"), http.StatusOK, idleTimeout},
		"not reading":    {request("/large"), 0, writeWait},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, small, func(t *testing.T, f *fixture) {
				if client := f.open(c.text); c.answer != 0 {
					f.expect(client, c.answer, "")
				}
				time.Sleep(c.after - time.Second)
				before := len(f.all())
				time.Sleep(2 * time.Second)
				if after := len(f.all()); before != 1 || after != 0 {
					t.Errorf("%d connections just before %v and %d just after, want 1 and 0", before, c.after, after)
				}
			})
		})
	}
}
