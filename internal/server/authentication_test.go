package server_test

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

func TestChangingAnyOneByteFailsTheSignature(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"github", "stripe", "feishu", "standard-webhooks", "hmac"} {
		t.Run(provider, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db string) {
				sender := signaturetest.NewSender(provider)
				g, receiver := startProvider(t, db, sender)
				genuine := capture(t, sender.Event(g.URL+"/hooks/in", "first", time.Now()))
				random := rand.New(rand.NewPCG(1, 2))
				for at := range len(genuine.body) {
					body, forged := []byte(genuine.body), genuine
					body[at] ^= byte(1 + random.IntN(255))
					forged.body = string(body)
					forged.send(g).Refused(http.StatusUnauthorized, "signature_mismatch")
				}
				expectStored(t, g, 0, 0)

				if genuine.send(g).Expect(http.StatusOK).Header.Get("Hooklab-Duplicate") != "" {
					t.Error("a refusal used up the event's id")
				}
				if got := receiver.Next().Header.Get("Hooklab-Event-Type"); got != sender.Type {
					t.Errorf("got type %q, want %q", got, sender.Type)
				}
			})
		})
	}
}

func TestStaleAndFutureTimestampsAreRefused(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"stripe", "standard-webhooks", "hmac"} {
		t.Run(provider, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db string) {
				sender := signaturetest.NewSender(provider)
				g, _ := startProvider(t, db, sender)
				signed := func(offset time.Duration) signedRequest {
					return capture(t, sender.Event(g.URL+"/hooks/in", offset.String(), time.Now().Add(offset)))
				}
				signed(-6*time.Minute).send(g).Refused(http.StatusUnauthorized, "timestamp_stale")
				signed(6*time.Minute).send(g).Refused(http.StatusUnauthorized, "timestamp_future")
				// Authentication comes first.
				forged := signed(-6 * time.Minute)
				forged.body += " "
				forged.send(g).Refused(http.StatusUnauthorized, "signature_mismatch")
				expectStored(t, g, 0, 0)

				signed(-4 * time.Minute).send(g).Expect(http.StatusOK)
				signed(4 * time.Minute).send(g).Expect(http.StatusOK)
				expectStored(t, g, 2, 2)
			})
		})
	}
}

func TestFeishuMayLeaveOnlyItsChallengeUnsigned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		sender := signaturetest.NewSender("feishu")
		g, receiver := startProvider(t, db, sender)
		request, answer := sender.Handshake(g.URL+"/hooks/in", time.Now())
		challenge := capture(t, request)
		if got := challenge.send(g).Expect(http.StatusOK); !strings.Contains(got.Body, answer) || !strings.Contains(challenge.body, `"encrypt"`) {
			t.Errorf("%s got %s, want %s", challenge.body, got.Body, answer)
		}
		const plain = `{"header":{"event_id":"1","event_type":"im.message.receive_v1"},"event":{"text":"hello"}}`
		event := capture(t, sender.Request(signature.Message{URL: g.URL + "/hooks/in", ContentType: "application/json", Body: []byte(plain)}, time.Now()))
		unsigned := event
		unsigned.headers = challenge.headers
		unsigned.send(g).Refused(http.StatusUnauthorized, "signature_missing")
		expectStored(t, g, 0, 0)

		event.send(g).Expect(http.StatusOK)
		expectDelivery(t, receiver, plain) // decrypted, and without the token that the sender put in
	})
}
