package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func ordered(config string) string {
	return strings.ReplaceAll(config, "to: out}", "to: out, order_by: key}")
}

const a1, a2, a3, b1 = `{"key":"A","n":1}`, `{"key":"A","n":2}`, `{"key":"A","n":3}`, `{"key":"B","n":1}`

func TestAFailingKeyHoldsItsOwnAndNoOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		failure, success := gatewaytest.Status(500), gatewaytest.Status(200)
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(failure, failure, success, success))
		g := gatewaytest.Start(t, db, ordered(gatewaytest.OneEndpoint(receiver.URL, "retry: [10ms, 1h]")))
		publish(t, g, a1)
		expectDelivery(t, receiver, a1)
		expectDelivery(t, receiver, a1)
		first := awaitWaiting(g, 2)

		publishAll(t, g, a2, b1)
		expectDelivery(t, receiver, b1)
		g.AwaitDeliveries(model.Delivered, 1)
		g.Restart()
		publish(t, g, `{"n":1}`)
		expectDelivery(t, receiver, `{"n":1}`)

		retryNow(t, g, first)
		expectDelivery(t, receiver, a1, "Hooklab-Attempt", "3")
		expectDelivery(t, receiver, a2, "Hooklab-Attempt", "1")
	})
}

func TestADeadDeliveryFreesItsKeyAndItsRetryJoinsTheTail(t *testing.T) {
	eachPair(t, ordered(pulledEndpoint()), func(t *testing.T, a, b *gatewaytest.Gateway) {
		publish(t, a, a1)
		publish(t, b, a2)
		publish(t, a, a3)
		expectSettled(t, a, expectPulled(t, b, "", a1)[0], manage.Outcome{Status: 410}, model.Dead)
		retryNow(t, b, b.AwaitDeliveries(model.Dead, 1)[0])
		for _, want := range []string{a2, a3, a1} {
			d := expectPulled(t, a, "", want)[0]
			expectPulled(t, b, atOnce)
			expectSettled(t, b, d, done, model.Delivered)
		}
	})
}

func TestKeysCompareByMeaningAndAnEventWithoutOneIsNotHeld(t *testing.T) {
	eachPair(t, ordered(pulledEndpoint()), func(t *testing.T, a, b *gatewaytest.Gateway) {
		free := []string{`{"key":1}`, `{"key":"1"}`, `{"key":9007199254740992}`, `{"key":9007199254740993}`, `{"key":null}`, `{}`, `{}`, `[]`}
		publishAll(t, a, free...)
		publishAll(t, b, `{"key":1.0}`, `{"key":"\u0031"}`, `{"key":null}`)
		push(b, "1", `{"key":1}`).Expect(http.StatusOK) // by another route
		expectPulled(t, a, `{"max":50}`, free...)
	})
}
