package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func expectOneAttemptEach(t *testing.T, deliveries []model.Delivery) {
	t.Helper()
	for _, d := range deliveries {
		if d.Attempts != 1 {
			t.Errorf("got %d attempts, want 1: waiting costs none", d.Attempts)
		}
	}
}

func TestConcurrencyBoundsTheOpenRequests(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const limit, events = 3, 12
		release := make(chan struct{})
		g, receiver := startOne(t, db, gatewaytest.Until(release), "concurrency: 3")
		for range events {
			publish(t, g, `{}`)
		}
		for answered := range events {
			g.Await("the gate to fill", func() bool { return receiver.Waiting() >= min(events, answered+limit) })
			g.AwaitDeliveries(model.Delivered, answered)
			if open := receiver.Waiting() - answered; open > limit {
				t.Fatalf("%d requests are open, want %d", open, limit)
			}
			release <- struct{}{}
		}
		expectOneAttemptEach(t, g.AwaitDeliveries(model.Delivered, events))
	})
}

func TestARateSpacesRequestsOut(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const interval, events = 100 * time.Millisecond, 6
		g, receiver := startOne(t, db, nil, "rate: 10/s")
		began := time.Now()
		for range events {
			publish(t, g, `{}`)
		}
		for n := range events {
			if after := receiver.Next().At.Sub(began); after < time.Duration(n)*interval-interval/5 {
				t.Errorf("request %d came after only %v", n+1, after)
			}
		}
		expectOneAttemptEach(t, g.AwaitDeliveries(model.Delivered, events))
	})
}

func TestACircuitOpensProbesOnceAndCloses(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const pause = 200 * time.Millisecond
		fail, release := gatewaytest.Status(http.StatusServiceUnavailable), make(chan struct{})
		g, receiver := startOne(t, db, gatewaytest.InTurn(fail, fail, fail, gatewaytest.Until(release)),
			"circuit: {failures: 2, pause: 200ms}", "retry: [1h]")
		var last gatewaytest.Received
		for range 2 {
			publish(t, g, `{}`)
			last = receiver.Next()
			awaitWaiting(g, 1)
		}
		for range 2 { // a probe that fails, then one that is answered late
			publish(t, g, `{}`)
			probe := receiver.Next()
			if probe.At.Sub(last.At) < pause {
				t.Errorf("a probe came after %v", probe.At.Sub(last.At))
			}
			if last = probe; len(g.Events()) == 3 {
				awaitWaiting(g, 1)
			}
		}
		for range 3 {
			publish(t, g, `{}`)
		}
		if open := len(g.Deliveries(model.InFlight)); open != 1 || receiver.Waiting() != 0 {
			t.Errorf("%d deliveries are in flight and %d more came, want only the probe", open, receiver.Waiting())
		}

		// The three that had an hour to wait go now as well.
		close(release)
		expectOneAttemptEach(t, g.AwaitDeliveries(model.Delivered, 7)[:4])
	})
}

func TestAHangingEndpointsBacklogDelaysNoOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		hanging, healthy := gatewaytest.NewReceiver(t, gatewaytest.Hang), gatewaytest.NewReceiver(t, nil)
		config := `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints:
  - {name: hanging, url: "` + hanging.URL + `", timeout: 10m}
  - {name: healthy, url: "` + healthy.URL + `"}
routes:
  - {name: healthy, from: app, to: healthy, types: [urgent]}
`
		for i := range 100 { // each gives another body, and so a delivery of its own
			config += fmt.Sprintf("  - {name: r%d, from: app, to: hanging, types: [order.paid], transform: [{set: {path: n, value: %[1]d}}]}\n", i)
		}
		g := gatewaytest.Start(t, db, config)
		for waiting := 0; waiting < 10_000; {
			waiting += max(1, publish(t, g, `{}`).Deliveries)
		}
		g.Publish("urgent", `{"n":1}`).Expect(http.StatusAccepted)
		expectDelivery(t, healthy, `{"n":1}`)
		g.Await("the hanging endpoint to be full", func() bool { return hanging.Waiting() == 64 })
	})
}
