package cloudevents_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestTheSDKPublishesThroughAGatewayInBothModes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, gatewaytest.OneEndpoint(receiver.URL)+"contracts: [{source: app, type: order.created, schema: {required: [total]}}]")
		sender, err := cehttp.New(cehttp.WithTarget(g.URL+"/api/v1/publish"), cehttp.WithHeader("Authorization", "Bearer "+gatewaytest.AppToken),
			cehttp.WithClient(http.Client{Transport: &http.Transport{DisableKeepAlives: true}}))
		if err != nil {
			t.Fatal(err)
		}
		send := func(ctx context.Context, id, data string, status int) event.Event {
			t.Helper()
			e := event.New()
			e.SetID(id)
			e.SetSource("https://shop.example/orders")
			e.SetType("order.created")
			e.SetExtension("region", "eu")
			e.SetDataContentType(event.ApplicationJSON)
			e.DataEncoded = []byte(data)
			var result *cehttp.Result
			if err := sender.Send(ctx, binding.ToMessage(&e)); !errors.As(err, &result) || result.StatusCode != status {
				t.Fatalf("%s gave %v, want %d", id, err, status)
			}
			return e
		}

		binary, structured := binding.WithForceBinary(t.Context()), binding.WithForceStructured(t.Context())
		const data = `{"total":7615917337495251231}`
		for name, modes := range map[string][2]context.Context{"binary": {binary, structured}, "structured": {structured, binary}} {
			send(modes[0], name, `{"sum":1}`, http.StatusUnprocessableEntity)
			sent := send(modes[0], name, data, http.StatusAccepted)
			send(modes[1], name, data, http.StatusOK)

			got := receiver.Next()
			request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(got.Body))
			request.Header = got.Header
			received, err := cehttp.NewEventFromHTTPRequest(request)
			if err != nil || received.Context.String() != sent.Context.String() || string(received.Data()) != data || (got.Body == data) != (name == "binary") {
				t.Errorf("%s arrived as %v, %v", name, got, err)
			}
		}
	})
}
