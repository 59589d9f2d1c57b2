package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

// openPublish sends the start of a request, and gives the connection for the rest.
func openPublish(t *testing.T, g *gatewaytest.Gateway, framing, body string) *net.TCPConn {
	t.Helper()
	conn, err := net.Dial("tcp", g.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(gatewaytest.Patience)); err != nil {
		t.Fatal(err)
	}
	if _, err := fmt.Fprintf(conn, "POST /api/v1/publish/order.paid HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nIdempotency-Key: %s\r\n%s\r\n\r\n%s",
		gatewaytest.AppToken, conn.LocalAddr(), framing, body); err != nil {
		t.Fatal(err)
	}
	return conn.(*net.TCPConn)
}

func expectAnswer(t *testing.T, conn net.Conn, status int, text string) {
	t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != status || !strings.Contains(string(body), text) {
		t.Errorf("got %d %s, want %d with %s", resp.StatusCode, body, status, text)
	}
}

func jsonOfSize(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }

func TestTheBodyLimitIsExactHoweverABodyComes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const limit = 64 << 10
		g := gatewaytest.Start(t, db, `
sources:
  - {name: app, type: application, token_env: APP_TOKEN, body_limit: 64KiB}
  - {name: github, type: github, secret_env: PROVIDER_SECRET, body_limit: 64KiB, on_refusal: keep}
`)
		chunked := func(body string) net.Conn {
			return openPublish(t, g, "Transfer-Encoding: chunked", fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(body), body))
		}
		over := jsonOfSize(limit + 1)
		g.Publish("order.paid", over).Refused(http.StatusRequestEntityTooLarge, "body_too_large")
		push(g, "1", over).Refused(http.StatusRequestEntityTooLarge, "body_too_large")
		expectAnswer(t, chunked(over), http.StatusRequestEntityTooLarge, "body_too_large")
		for _, packed := range []string{gzipped(t, over), strings.Repeat(gzipped(t, strings.Repeat(" ", 1<<20)), 50)} {
			g.Publish("order.paid", packed, "Content-Encoding", "gzip").Refused(http.StatusRequestEntityTooLarge, "body_too_large")
			push(g, "1", packed, "Content-Encoding", "gzip").Refused(http.StatusRequestEntityTooLarge, "body_too_large")
		}
		expectStored(t, g, 0, 0)

		full := jsonOfSize(limit)
		publish(t, g, full)
		publish(t, g, gzipped(t, full), "Content-Encoding", "gzip")
		push(g, "1", full).Expect(http.StatusOK)
		expectAnswer(t, chunked(full), http.StatusAccepted, "evt_")
	})
}

func TestAStatedLengthPastTheDefaultLimitIsRefusedUnread(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, _ := startOne(t, db, nil)
		expectAnswer(t, openPublish(t, g, fmt.Sprint("Content-Length: ", 25<<20+1), ""), http.StatusRequestEntityTooLarge, fmt.Sprint(25<<20))
	})
}

func TestASenderThatReadsOnlyAfterItsWholeBodySeesTheRefusal(t *testing.T) {
	g, _ := startOne(t, storetest.SQLite.New(t), nil)
	const size = 25<<20 + 1
	expectAnswer(t, openPublish(t, g, fmt.Sprint("Content-Length: ", size), jsonOfSize(size)), http.StatusRequestEntityTooLarge, "body_too_large")
}

func TestBodiesThatStallOrBreakOffHoldUpNoOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, receiver := startOne(t, db, nil)
		var stalled []net.Conn
		for _, size := range []int{25 << 20, 1 << 20, 100 << 10} {
			for range 12 { // far more than fits in memory
				stalled = append(stalled, openPublish(t, g, fmt.Sprint("Content-Length: ", size), jsonOfSize(40<<10)))
			}
		}
		broken := openPublish(t, g, "Content-Length: 10", "{}")
		if err := broken.CloseWrite(); err != nil {
			t.Fatal(err)
		}
		expectAnswer(t, broken, http.StatusBadRequest, "body_incomplete")
		for _, size := range []int{100, 500 << 10, 2 << 20} {
			publish(t, g, jsonOfSize(size))
			expectDelivery(t, receiver, jsonOfSize(size))
		}
		for _, conn := range stalled {
			expectAnswer(t, conn, http.StatusRequestTimeout, "body_too_slow")
		}
		expectStored(t, g, 3, 3)
	})
}
