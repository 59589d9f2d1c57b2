// Package cloudevents_test holds HookLab to the official CloudEvents SDK.
package cloudevents_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"

	"github.com/hooklab/hooklab/internal/cloudevent"
	"github.com/hooklab/hooklab/payload"
)

func TestEventsOfTheSDKAreReadAndForwardedInBothModes(t *testing.T) {
	for name, c := range map[string]struct {
		contentType string
		data        any
		want        string
	}{
		"JSON":          {event.ApplicationJSON, map[string]int64{"id": 7615917337495251231}, `{"id":7615917337495251231}`},
		"JSON as bytes": {event.ApplicationJSON, []byte(`{"a":1}`), `{"a":1}`},
		"text":          {event.TextPlain, "a \"b\"", "a \"b\""},
		"binary":        {"application/octet-stream", []byte{0, 0xff}, "\x00\xff"},
	} {
		sent := event.New()
		sent.SetID("100% new")
		sent.SetSource("https://shop.example/orders")
		sent.SetType("order.created")
		sent.SetTime(time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC))
		sent.SetExtension("region", "eu")
		if err := sent.SetData(c.contentType, c.data); err != nil {
			t.Fatal(err)
		}
		keys := map[string]bool{}
		for _, mode := range []func(context.Context) context.Context{binding.WithForceBinary, binding.WithForceStructured} {
			r, err := cehttp.NewHTTPRequestFromEvent(mode(t.Context()), "http://127.0.0.1/", sent)
			if err != nil {
				t.Fatal(err)
			}
			raw, _ := io.ReadAll(r.Body)
			got, err := cloudevent.Parse(r.Header, payload.New(raw, r.Header.Get("Content-Type"), "", 0))
			if err != nil || got == nil || got.Type != "order.created" || string(got.Data.Raw) != c.want {
				t.Fatalf("%s: %s gave %+v, %v", name, raw, got, err)
			}
			keys[got.Key] = true

			forwarded := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(raw))
			forwarded.Header.Set("Content-Type", r.Header.Get("Content-Type"))
			for header, values := range got.Header {
				forwarded.Header[header] = values
			}
			if received, err := cehttp.NewEventFromHTTPRequest(forwarded); err != nil || received.Context.String() != sent.Context.String() {
				t.Errorf("%s: forwarded as %v, %v", name, received, err)
			}
		}
		if len(keys) != 1 {
			t.Errorf("%s: the modes give different keys", name)
		}
	}
}
