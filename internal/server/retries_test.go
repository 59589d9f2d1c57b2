package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestTheStatusDecidesWhetherToRetry(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, _ := startOne(t, db, func(w http.ResponseWriter, r *http.Request) {
			status, _ := strconv.Atoi(r.Header.Get("Hooklab-Event-Type"))
			w.WriteHeader(status)
		}, "retry: [0s, 0s]", "retry_on: [409]")
		attempts := map[string]int{
			"200": 1, "204": 1, "299": 1,
			"301": 1, "400": 1, "401": 1, "404": 1, "410": 1, "422": 1,
			"408": 3, "409": 3, "425": 3, "429": 3, "500": 3, "503": 3,
		}
		for status := range attempts {
			g.Publish(status, `{}`).Expect(http.StatusAccepted)
		}
		for _, d := range append(g.AwaitDeliveries(model.Delivered, 3), g.AwaitDeliveries(model.Dead, len(attempts)-3)...) {
			if d.Attempts != attempts[d.EventType] || (d.State == model.Delivered) != (d.Last.Status/100 == 2) || fmt.Sprint(d.Last.Status) != d.EventType {
				t.Errorf("%s ended %s after %d attempts, want %d", d.EventType, d.State, d.Attempts, attempts[d.EventType])
			}
		}
	})
}

func TestRetryOnMayBeOneClassWithoutAList(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, _ := startOne(t, db, gatewaytest.InTurn(gatewaytest.Status(http.StatusNotFound)), "retry: [0s]", "retry_on: 4xx")
		publish(t, g, `{}`)
		if d := g.AwaitDeliveries(model.Delivered, 1)[0]; d.Attempts != 2 {
			t.Errorf("got %d attempts, want 2", d.Attempts)
		}
	})
}

func TestRestartsNeitherAddNorLoseAttempts(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, receiver := startOne(t, db, gatewaytest.Status(http.StatusInternalServerError), "retry: [50ms, 100ms, 150ms]")
		publish(t, g, `{}`)
		var last gatewaytest.Received
		for n := range 4 {
			got := expectDelivery(t, receiver, `{}`, "Hooklab-Attempt", fmt.Sprint(n+1))
			if wait := time.Duration(n)*50*time.Millisecond - time.Millisecond; got.At.Sub(last.At) < wait { // the store rounds to milliseconds
				t.Errorf("attempt %d came after %v, want %v", n+1, got.At.Sub(last.At), wait)
			}
			last = got
			g.Await("the attempt to be stored", func() bool { return g.Deliveries("")[0].Attempts > n })
			g.Restart()
		}
		dead := g.AwaitDeliveries(model.Dead, 1)[0]
		if len(g.Attempts(dead)) != 4 || receiver.Waiting() != 0 {
			t.Errorf("got attempts %+v and %d more requests, want 4 and none", g.Attempts(dead), receiver.Waiting())
		}

		retryNow(t, g, dead)
		expectDelivery(t, receiver, `{}`, "Hooklab-Attempt", "5", "Webhook-Id", last.Header.Get("Webhook-Id"))
	})
}

func TestRetryAfterIsObeyedUpToAnHourAndSlowsTheEndpoint(t *testing.T) {
	t.Parallel()
	const planned = 30 * time.Second
	for name, c := range map[string]struct {
		header func() string
		wait   time.Duration
	}{
		"seconds":  {func() string { return "120" }, 2 * time.Minute},
		"date":     {func() string { return time.Now().Add(10 * time.Minute).UTC().Format(http.TimeFormat) }, 10 * time.Minute},
		"huge":     {func() string { return "99999999999999999999" }, time.Hour + planned},
		"negative": {func() string { return "-1" }, planned},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db string) {
				g, _ := startOne(t, db, gatewaytest.InTurn(func(w http.ResponseWriter, r *http.Request) {
					gatewaytest.Status(http.StatusTooManyRequests, "Retry-After", c.header())(w, r)
				}), "retry: [30s]")
				publish(t, g, `{}`)
				d := awaitWaiting(g, 1)
				if wait := d.DueAt.Sub(d.Last.At); wait < c.wait-2*time.Second || wait > c.wait+planned/2 {
					t.Errorf("it waits %v, want %v", wait, c.wait)
				}
				for range 3 {
					publish(t, g, `{}`)
				}
				if c.wait == planned {
					g.AwaitDeliveries(model.Delivered, 3)
				} else if pending := g.Deliveries(model.Pending); len(pending) != 4 {
					t.Errorf("%d deliveries wait, want all 4", len(pending))
				}
			})
		})
	}
}

func TestFailuresWithoutAnAnswerAreRetried(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, gatewaytest.Hang))
		var dials atomic.Int64
		g := gatewaytest.Start(t, db, gatewaytest.OneEndpoint(receiver.URL, "retry: [0s, 0s, 0s, 0s]", "timeout: 2s"), func(o *server.Options) {
			o.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
				if dials.Add(1) <= 2 {
					return nil, &net.DNSError{Err: "no such host", Name: address, IsNotFound: true}
				}
				return new(net.Dialer).DialContext(ctx, network, address)
			}
		})
		publish(t, g, `{}`)
		var causes []string
		for _, a := range g.Attempts(g.AwaitDeliveries(model.Delivered, 1)[0]) {
			causes = append(causes, a.Cause)
		}
		if got := strings.Join(causes, ","); got != ",timeout,connection,dns,dns" {
			t.Errorf("got the causes %q, newest first", got)
		}
	})
}

func TestARedirectIsNotFollowed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, receiver := startOne(t, db, gatewaytest.InTurn(gatewaytest.Status(http.StatusFound, "Location", "/welcome")))
		publish(t, g, `{}`)
		view := g.Manage(http.MethodGet, "deliveries/"+g.AwaitDeliveries(model.Dead, 1)[0].ID.String()+"/attempts", "")
		if !strings.Contains(view.Body, `"location":"/welcome"`) || receiver.Waiting() != 1 {
			t.Errorf("got %d requests and the attempts %s", receiver.Waiting(), view.Body)
		}
	})
}

func TestA200IsADeliveryWhateverItsBody(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, receiver := startOne(t, db, gatewaytest.InTurn(
			func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "\x1f\x8b\x00\xff") },
			func(w http.ResponseWriter, _ *http.Request) {
				for err := error(nil); err == nil; {
					_, err = io.WriteString(w, "on and on ")
				}
			},
			func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.WriteString(w, "a start")
				w.(http.Flusher).Flush()
				gatewaytest.Hang(w, r)
			},
		), "timeout: 5m")
		for range 3 {
			publish(t, g, `{}`)
		}
		for _, d := range g.AwaitDeliveries(model.Delivered, 3) {
			if text := g.Attempts(d)[0].Excerpt; text == "" || len(text) > 4096 || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
				t.Errorf("got an excerpt of %d bytes: %.100q", len(text), text)
			}
			g.Manage(http.MethodGet, "deliveries/"+d.ID.String()+"/attempts", "").Expect(http.StatusOK)
		}
		if receiver.Waiting() != 3 {
			t.Errorf("got %d requests, want 3", receiver.Waiting())
		}
	})
}
