package metrics_test

import (
	"net"
	"net/http"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestABrokerThatHangsUpShowsInItsLinks(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				conn.Close()
			}
		}()
		broker := `url: "stomp://` + listener.Addr().String() + `", destination: /queue/q`
		g := gatewaytest.Start(t, db, `
sources: [{name: app, type: application, token_env: APP_TOKEN}, {name: jobs, type: stomp, `+broker+`}]
endpoints: [{name: bus, `+broker+`}]
routes: [{name: r, from: app, to: bus}]
`)
		g.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
		g.AwaitMetrics(map[string]float64{
			`hooklab_broker_links{kind="source",state="down"}`: 1, `hooklab_broker_links{kind="source",state="connected"}`: 0,
			`hooklab_broker_links{kind="endpoint",state="down"}`: 1,
		})
	})
}
