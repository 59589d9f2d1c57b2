//go:build unix

package main_test

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestSIGTERMLetsOpenRequestsFinish(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		release := make(chan struct{})
		receiver := gatewaytest.NewReceiver(t, gatewaytest.Until(release))
		config := gatewaytest.OneEndpoint(receiver.URL, "concurrency: 1")
		p := gatewaytest.StartProcess(t, db, config)
		p.Publish("order.paid", `{"n":1}`).Expect(http.StatusAccepted)
		receiver.Next()
		p.Publish("order.paid", `{"n":2}`).Expect(http.StatusAccepted)

		p.Signal(syscall.SIGTERM)
		p.Await("readyz to fail", func() bool { return p.Do(http.MethodGet, "/readyz", "").Status != http.StatusOK })
		close(release)
		if status := p.Wait(); status != 0 || receiver.Waiting() != 0 {
			t.Fatalf("got exit status %d, and %d new requests during the drain", status, receiver.Waiting())
		}

		g := gatewaytest.Start(t, db, config)
		for _, d := range g.AwaitDeliveries(model.Delivered, 2) {
			if d.Attempts != 1 {
				t.Errorf("got %+v, want one attempt", d)
			}
		}
		if got := receiver.Next(); got.Body != `{"n":2}` || receiver.Waiting() != 0 {
			t.Errorf("after the restart came %s and %d more, want only the event that had waited", got.Body, receiver.Waiting())
		}
	})
}

func TestSIGHUPReloadsAGoodFileOnly(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		p := gatewaytest.StartProcess(t, db, gatewaytest.OneEndpoint(receiver.URL+"/first"))
		for _, step := range []struct{ config, logged string }{
			{gatewaytest.OneEndpoint(receiver.URL + "/second"), "the config file was reloaded"},
			{gatewaytest.OneEndpoint(receiver.URL+"/third", "colour: blue"), "colour"},
		} {
			p.WriteConfig(step.config)
			p.Signal(syscall.SIGHUP)
			p.AwaitLog(step.logged)
			p.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
			if got := receiver.Next(); got.Path != "/second" {
				t.Errorf("after %q, a delivery went to %s", step.logged, got.Path)
			}
		}
	})
}
