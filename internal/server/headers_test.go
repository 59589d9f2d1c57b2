package server_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestOnlyDescriptiveHeadersAreForwarded(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, receiver := startOne(t, db, nil, "headers: {X-Team: payments}")
		// What a sender might add, to be passed on or to pose as the gateway.
		var extra []string
		for _, name := range []string{"Cookie", "X-Api-Key", "X-Forwarded-For", "X-Team", "Webhook-Id", "Webhook-Signature", "Hooklab-Event-Type", "Hooklab-Attempt"} {
			extra = append(extra, name, "from-the-sender")
		}
		own := []string{
			"Content-Length", "Content-Type", "Hooklab-Attempt", "Hooklab-Event-Id", "Hooklab-Event-Time", "Hooklab-Event-Type",
			"User-Agent", "Webhook-Id", "Webhook-Signature", "Webhook-Timestamp", "X-Team",
		}
		check := func(got gatewaytest.Received, names ...string) {
			t.Helper()
			if have := slices.Sorted(maps.Keys(got.Header)); !slices.Equal(have, slices.Sorted(slices.Values(names))) {
				t.Errorf("got headers %v, want %v", have, names)
			}
			if strings.Contains(fmt.Sprint(got.Header), "from-the-sender") {
				t.Errorf("a sender's value came through: %v", got.Header)
			}
			if at, err := time.Parse(time.RFC3339, got.Header.Get("Hooklab-Event-Time")); err != nil || got.At.Sub(at).Abs() > time.Minute {
				t.Errorf("got the time %v, %v", at, err)
			}
		}

		push(g, "1", `{"action":"opened"}`, append(extra, "Authorization", "Bearer from-the-sender")...).Expect(http.StatusOK)
		check(expectDelivery(t, receiver, `{"action":"opened"}`, "X-GitHub-Event", "push", "Hooklab-Event-Type", "push.opened", "X-Team", "payments"),
			append(own, "X-Github-Event", "X-Github-Delivery")...)
		publish(t, g, `{}`, extra...)
		check(expectDelivery(t, receiver, `{}`, "Hooklab-Event-Type", "order.paid"), own...)
	})
}
