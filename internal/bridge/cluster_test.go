//go:build services

package bridge_test

import (
	"net/http"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/stomp/frame"
)

func TestOneNodeConsumesAndAllShowItsLink(t *testing.T) {
	t.Parallel()
	db, b, r := storetest.PostgreSQL.New(t), newBroker(t), gatewaytest.NewReceiver(t, nil)
	first := gatewaytest.Start(t, db, fromQueue(b, r, "", ""))
	p := b.subscriber()
	second := gatewaytest.Start(t, db, fromQueue(b, r, "", ""))
	awaitLink(second, jobs, model.LinkConnected, "")
	if len(b.peers) > 0 {
		t.Fatal("there was a second connection")
	}

	second.Manage(http.MethodPost, jobs+"/pause", "").Expect(http.StatusOK)
	p.expect("")
	second.Manage(http.MethodPost, jobs+"/resume", "").Expect(http.StatusOK)
	p = b.subscriber()
	awaitLink(first, jobs, model.LinkConnected, "")

	first.Stop()
	p.expect("")
	p = b.subscriber()
	p.deliver("1")
	p.expect(frame.Ack)
	second.AwaitDeliveries(model.Delivered, 1)
}
