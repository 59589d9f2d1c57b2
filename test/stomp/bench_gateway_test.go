//go:build services

package stomp_test

import (
	"errors"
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
	for _, database := range storetest.Databases {
		b.Run("gateway-"+database.Name, func(b *testing.B) {
			p := gatewaytest.NewProcess(b).Configure(database.New(b), gatewaytest.OneEndpoint(broker.URL,
				"destination: "+freshQueue(b, broker).queue, "login: "+broker.Login, "passcode_env: BROKER_PASSCODE", "retry: []"))
			p.Env = append(p.Env, "BROKER_PASSCODE="+broker.Passcode)
			p.Start()
			none := func(state string) bool {
				return strings.Contains(p.Manage(http.MethodGet, "deliveries?limit=1&state="+state, "").Expect(http.StatusOK).Body, `"items":[]`)
			}
			body := `"` + string(payload(size-2)) + `"`
			share(b, callers, func() error {
				if r := p.Publish("order.paid", body); r.Status != http.StatusAccepted {
					return errors.New(r.Body)
				}
				return nil
			})
			p.Await("every receipt", func() bool { return none("pending") && none("in_flight") })
			if reportRate(b); !none("dead") {
				b.Fatal("a delivery failed")
			}
		})
	}
}

func reportRate(b *testing.B) {
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "messages/s")
}
