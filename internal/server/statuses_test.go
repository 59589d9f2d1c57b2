package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

func TestPublishAnswers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, receiver := startOne(t, db, nil)
		const path, body = "/api/v1/publish/order.paid", `{"n":1}`
		key := []string{"Idempotency-Key", "k"}

		g.Do(http.MethodPost, path, body, key...).Refused(http.StatusUnauthorized, "unauthorized")
		g.As("wrong", http.MethodPost, path, body, key...).Refused(http.StatusUnauthorized, "unauthorized")
		g.As(gatewaytest.AdminToken, http.MethodPost, path, body, key...).Refused(http.StatusUnauthorized, "unauthorized")
		g.As(gatewaytest.AppToken, http.MethodGet, path, "", key...).Refused(http.StatusMethodNotAllowed, "method_not_allowed")
		g.As(gatewaytest.AppToken, http.MethodPost, path, body).Refused(http.StatusBadRequest, "idempotency_key_missing")
		g.Publish("order.paid", body, "Idempotency-Key", strings.Repeat("k", 256)).Refused(http.StatusBadRequest, "idempotency_key_too_long")
		for _, consumer := range []string{"", "*"} {
			g.Publish("order.paid", body, "Hooklab-Consumer", consumer).Refused(http.StatusBadRequest, "invalid_consumer")
		}
		if got := g.Publish("order.paid", body, "Content-Encoding", "gzip").Expect(http.StatusUnprocessableEntity); !strings.Contains(got.Body, "gzip") {
			t.Errorf("the refusal does not name its cause: %s", got.Body)
		}
		for _, eventType := range []string{"", "order%00paid", "order%0D%0Apaid"} {
			g.Publish(eventType, body, key...).Refused(http.StatusBadRequest, "invalid_event_type")
		}
		for _, bad := range []string{"", "a=1", `{"n":1`, `{"n":1} x`, strings.Repeat("[", 5000) + strings.Repeat("]", 5000)} {
			for _, contentType := range []string{"application/json", "text/plain", "application/x-www-form-urlencoded"} {
				g.Publish("order.paid", bad, "Idempotency-Key", "k", "Content-Type", contentType).Expect(http.StatusUnprocessableEntity)
			}
		}
		expectStored(t, g, 0, 0)

		first := publish(t, g, body, key...)
		if !strings.HasPrefix(first.ID, "evt_") || first.Duplicate || first.Deliveries != 1 {
			t.Errorf("got %+v", first)
		}
		expectDelivery(t, receiver, body, "Hooklab-Event-Id", first.ID, "Hooklab-Event-Type", "order.paid")
		g.Restart()
		if again := gatewaytest.Decode[receipt](g.Publish("order.paid", body, key...).Expect(http.StatusOK)); again.ID != first.ID || !again.Duplicate {
			t.Errorf("got %+v, want a duplicate of %s", again, first.ID)
		}
		g.Publish("order.paid", `{"n": 1}`, key...).Refused(http.StatusConflict, "idempotency_conflict")
		g.Publish("order.sent", body, key...).Refused(http.StatusConflict, "idempotency_conflict")
		expectStored(t, g, 1, 1)
	})
}

func TestHookAnswers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, _ := startOne(t, db, nil)
		for _, path := range []string{"/hooks/absent", "/hooks/absent/github", "/hooks/app"} {
			g.Do(http.MethodPost, path, `{}`).Refused(http.StatusNotFound, "source_not_found")
		}
		g.Do(http.MethodGet, "/hooks/github", "").Refused(http.StatusMethodNotAllowed, "method_not_allowed")
		g.Do(http.MethodPost, "/hooks/github", `{}`).Refused(http.StatusUnauthorized, "signature_missing")
		push(g, "1", `{}`, "X-Hub-Signature-256", "sha256=xyz").Refused(http.StatusUnauthorized, "signature_malformed")
		push(g, "1", `{}`, "X-Hub-Signature-256", "sha256="+strings.Repeat("0", 64)).Refused(http.StatusUnauthorized, "signature_mismatch")
		expectStored(t, g, 0, 0)

		first := push(g, "1", `{}`).Expect(http.StatusOK)
		id := first.Header.Get("Hooklab-Event-Id")
		if first.Body != "" || !strings.HasPrefix(id, "evt_") || first.Header.Get("Hooklab-Duplicate") != "" {
			t.Errorf("got %v %q", first.Header, first.Body)
		}
		again := g.Hook("default/github", "github", signature.Message{ID: "1", Type: "push", Body: []byte(`{}`)}).Expect(http.StatusOK)
		if again.Header.Get("Hooklab-Event-Id") != id || again.Header.Get("Hooklab-Duplicate") != "true" {
			t.Errorf("got %v, want a duplicate of %s", again.Header, id)
		}
		expectStored(t, g, 1, 1)
	})
}

func TestHealthNeedsNoTokenAndManagementDoes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, _ := startOne(t, db, nil)
		g.Do(http.MethodGet, "/healthz", "").Expect(http.StatusOK)
		g.Do(http.MethodGet, "/readyz", "").Expect(http.StatusOK)
		g.Do(http.MethodGet, "/api/v1/tenants/default/events", "").Expect(http.StatusUnauthorized)
		g.Dispatcher.Drain()
		g.Do(http.MethodGet, "/healthz", "").Expect(http.StatusOK)
		g.Do(http.MethodGet, "/readyz", "").Refused(http.StatusServiceUnavailable, "not_ready")
	})
}
