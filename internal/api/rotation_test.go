package api_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/problem"
)

// expectSigned wants a delivery to have the signatures of these secrets, and no other.
func expectSigned(t *testing.T, got gatewaytest.Received, secrets ...string) {
	t.Helper()
	var want []string
	for _, secret := range secrets {
		mac := hmac.New(sha256.New, must(base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))))
		fmt.Fprintf(mac, "%s.%s.%s", got.Header.Get("Webhook-Id"), got.Header.Get("Webhook-Timestamp"), got.Body)
		want = append(want, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	if signatures := strings.Fields(got.Header.Get("Webhook-Signature")); !slices.Equal(signatures, want) {
		t.Errorf("attempt %s has the signatures %v, want %v", got.Header.Get("Hooklab-Attempt"), signatures, want)
	}
}

func TestAQueuedRetryIsSignedWithBothSecretsUntilTheOldIsRevoked(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.Status(http.StatusServiceUnavailable))
		g := gatewaytest.Start(t, db, appOnly)
		const imported = gatewaytest.EndpointSecret
		subscribe(g, "out", receiver.URL, `,"retry":["1h","1h","1h","1h"],"secret":"`+imported+`"`)
		publish(g, "a", "{}")
		expectSigned(t, receiver.Next(), imported)

		attempts := 0
		after := func(change func()) gatewaytest.Received {
			var waiting []manage.Delivery
			attempts++
			g.Await("a queued retry", func() bool {
				waiting = items[manage.Delivery](g, "deliveries?state=pending")
				return len(waiting) == 1 && waiting[0].Attempts == attempts
			})
			change()
			g.Manage(post, "deliveries/"+waiting[0].ID+"/retry", "").Expect(http.StatusAccepted)
			return receiver.Next()
		}
		var next string
		got := after(func() { next = credential(g.Manage(post, "endpoints/out/rotate", ""), http.StatusOK).Secret })
		expectSigned(t, got, next, imported)
		expectSigned(t, after(g.Restart), next, imported)
		expectSigned(t, after(func() { g.Manage(post, "endpoints/out/rotate", `{"revoke_old":true}`).Expect(http.StatusOK) }), next)
	})
}

func TestTheEncryptionKeyRotatesAndEveryCredentialStillWorks(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, loopback)
		acme := newTenant(g, "acme")
		signing := credential(acme.do(post, "endpoints", `{"name":"out","url":"`+receiver.URL+`","paused":true}`), http.StatusCreated).Secret
		acme.do(post, "routes", `{"name":"all","from":"app","to":"out"}`).Expect(http.StatusCreated)
		acme.publish("a", "{}").Expect(http.StatusAccepted)
		g.Stop()

		expectRefused := func(key string) {
			t.Helper()
			o := server.Options{Listen: "127.0.0.1:0", DB: db, Log: t.Output()}
			o.Getenv = func(string) (string, bool) { return "", false }
			gatewaytest.Env(map[string]string{secret.KeyVariable: key, server.AdminTokenVariable: gatewaytest.AdminToken})(&o)
			if _, err := server.Start(t.Context(), o); problem.Code(err) != "encryption_key_mismatch" {
				t.Fatalf("starting with the wrong key gave %v", err)
			}
		}
		newKey := secret.NewKey()
		expectRefused(newKey)
		g = gatewaytest.Start(t, db, loopback, gatewaytest.Env(map[string]string{secret.KeyVariable: newKey, secret.OldKeyVariable: gatewaytest.EncryptionKey}))
		for _, some := range []bool{true, false} {
			got := gatewaytest.Decode[manage.KeyRotated](g.As(gatewaytest.AdminToken, post, "/api/v1/encryption-key/rotate", "").Expect(http.StatusOK))
			if got.Reencrypted > 0 != some {
				t.Errorf("re-encrypted %d records", got.Reencrypted)
			}
		}
		g.Stop()
		expectRefused(gatewaytest.EncryptionKey)

		acme.g = gatewaytest.Start(t, db, loopback, gatewaytest.Env(map[string]string{secret.KeyVariable: newKey}))
		acme.do(post, "endpoints/out/resume", "").Expect(http.StatusOK)
		expectSigned(t, receiver.Next(), signing)
		acme.publish("a", "{}").Expect(http.StatusAccepted)
	})
}
