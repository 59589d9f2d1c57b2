//go:build services

package stomp_test

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"testing"

	gostomp "github.com/go-stomp/stomp/v3"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/internal/testenv"
)

// BenchmarkGatewayIntoRabbitMQ times events of 1 KiB from their publishing, by 64 callers, until the real binary
// has RabbitMQ's receipt for all. go-stomp has as many callers, and no HTTP, database or signature in its way.
func BenchmarkGatewayIntoRabbitMQ(b *testing.B) {
	const callers, size = 64, 1 << 10
	broker := testenv.RabbitMQ(b)
	b.Run("go-stomp", func(b *testing.B) {
		freshQueue(b, broker).sendTheirs(callers, gostomp.SendOpt.Receipt)(b, size)
		reportRate(b)
	})
	gateway := func(database storetest.Database, settings ...string) func(*testing.B) {
		return func(b *testing.B) {
			p := gatewaytest.NewProcess(b).Configure(database.New(b), gatewaytest.OneEndpoint(broker.URL, append(settings,
				"destination: "+freshQueue(b, broker).queue, "login: "+broker.Login, "passcode_env: BROKER_PASSCODE", "retry: []")...))
			p.Env = append(p.Env, "BROKER_PASSCODE="+broker.Passcode)
			p.Start()
			none := func(state string) bool {
				return strings.Contains(p.Manage(http.MethodGet, "deliveries?limit=1&state="+state, "").Expect(http.StatusOK).Body, `"items":[]`)
			}
			share(b, callers, publisher(b, p.URL, callers, size))
			p.Await("every receipt", func() bool { return none("pending") && none("in_flight") })
			if reportRate(b); !none("dead") {
				b.Fatal("a delivery failed")
			}
		}
	}
	for _, database := range storetest.Databases {
		b.Run(database.Name, gateway(database))
		b.Run(database.Name+"-concurrency256", gateway(database, "concurrency: 256"))
	}
}

func reportRate(b *testing.B) {
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "messages/s")
}

// publisher writes its requests by hand, because an http.Client would take a good part of the cores from what is measured.
func publisher(b *testing.B, url string, connections, size int) func() error {
	idle := make(chan *bufio.ReadWriter, connections)
	for range connections {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		check(b, err)
		b.Cleanup(func() { conn.Close() })
		idle <- bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
	}
	body := `"` + string(payload(size-2)) + `"`
	return func() error {
		conn := <-idle
		defer func() { idle <- conn }()
		fmt.Fprintf(conn, "POST /api/v1/publish/order.paid HTTP/1.1\r\nHost: gateway\r\nAuthorization: Bearer %s\r\nIdempotency-Key: %x\r\n"+
			"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", gatewaytest.AppToken, rand.Uint64(), len(body), body)
		if err := conn.Flush(); err != nil {
			return err
		}
		reply, err := http.ReadResponse(conn.Reader, nil)
		if err != nil {
			return err
		}
		if reply.Body.Close(); reply.StatusCode != http.StatusAccepted {
			return errors.New(reply.Status)
		}
		return nil
	}
}
