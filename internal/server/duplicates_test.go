package server_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

func TestFiftyCopiesAtOnceMakeOneEventInEachTenant(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g, receiver := startOne(t, db, nil)
		g.As(gatewaytest.AdminToken, http.MethodPost, "/api/v1/tenants", `{"name":"other"}`).Expect(http.StatusCreated)
		g.As(gatewaytest.AdminToken, http.MethodPost, "/api/v1/tenants/other/sources",
			`{"name":"github","type":"github","secret":"`+gatewaytest.ProviderSecret+`"}`).Expect(http.StatusCreated)
		hook := func(source string) func() receipt {
			return func() receipt {
				r := g.Hook(source, "github", signature.Message{ID: "same", Type: "push", Body: []byte(`{}`)})
				return receipt{ID: r.Header.Get("Hooklab-Event-Id"), Duplicate: r.Header.Get("Hooklab-Duplicate") == "true"}
			}
		}
		published := func() receipt {
			r := gatewaytest.Decode[receipt](g.Publish("order.paid", `{}`, "Idempotency-Key", "same"))
			return receipt{ID: r.ID, Duplicate: r.Duplicate}
		}

		var (
			mu      sync.Mutex
			senders sync.WaitGroup
		)
		answers := map[receipt]int{}
		for range 50 {
			for _, send := range []func() receipt{hook("github"), hook("other/github"), published} {
				senders.Go(func() {
					answer := send()
					mu.Lock()
					defer mu.Unlock()
					answers[answer]++
				})
			}
		}
		senders.Wait()
		for answer, n := range answers {
			if len(answers) != 6 || !answer.Duplicate && n != 1 || answers[receipt{ID: answer.ID, Duplicate: true}] != 49 {
				t.Fatalf("got %v, want three events with 49 duplicates each", answers)
			}
		}
		g.AwaitDeliveries(model.Delivered, 2)
		if expectStored(t, g, 2, 2); receiver.Waiting() != 2 {
			t.Errorf("got %d requests, want 2", receiver.Waiting())
		}
	})
}

func TestAKeyHoldsForItsWindowSourceAndConsumer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, `
sources:
  - {name: app, type: application, token_env: APP_TOKEN}
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
  - {name: brief, type: github, secret_env: PROVIDER_SECRET, duplicate_window: 1s}
  - {name: anonymous, type: hmac, secret_env: PROVIDER_SECRET, id: [{path: absent}]}
`)
		isNew := func(source, provider string) bool {
			m := signature.Message{ID: "k", Type: "push", Body: []byte(`{}`)}
			return g.Hook(source, provider, m).Expect(http.StatusOK).Header.Get("Hooklab-Duplicate") == ""
		}
		began := time.Now()
		if !isNew("github", "github") || !isNew("brief", "github") {
			t.Error("sources share their keys")
		}
		for range 2 {
			if !isNew("anonymous", "hmac") {
				t.Error("an event with no id was taken for a duplicate")
			}
		}
		publish(t, g, `{}`, "Idempotency-Key", "k")
		publish(t, g, `{}`, "Idempotency-Key", "k", "Hooklab-Consumer", "a")
		publish(t, g, `{}`, "Idempotency-Key", "k", "Hooklab-Consumer", "b")

		g.Await("the window to end", func() bool { return isNew("brief", "github") })
		if held := time.Since(began); held < 990*time.Millisecond || isNew("github", "github") {
			t.Errorf("a key ended early, within %v", held)
		}
		expectStored(t, g, 8, 0) // though no route matches
	})
}
