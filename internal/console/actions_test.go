package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestDeadLettersAreCountedThenRecoveredOrDiscarded(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		bad, gone := gatewaytest.Status(http.StatusBadRequest), gatewaytest.Status(http.StatusGone)
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(bad, bad, gone, bad))
		g := gatewaytest.Start(t, db, gatewaytest.OneEndpoint(receiver.URL, "concurrency: 1"))
		v := signedIn(t, g, gatewaytest.AdminToken)
		for range 3 {
			publish(g, "a", `{}`)
		}
		v.await(home+"overview", "3 dead letters")
		groups := v.await(home+"dead-letters", "out HTTP 410 1").says("out HTTP 400 2")
		counted := v.await(groups.click("Recover").path, "Recover 2 dead letters")

		late := publish(g, "late", `{}`)
		v.await(home+"events/"+late, "No more attempts")
		v.await(counted.submit("start").path, "2 of 2 Finished")
		v.await(home+"endpoints/out", "2 delivered")
		v.open(home + "events/" + late).says("Dead").submit("retry").says("Sent again")
		v.await(home+"events/"+late, "HTTP 200 Attempt 2").submit("replay").says("Replayed")

		v.await(v.await(home+"bulk?action=discard&cause=http_410", "Discard 1 dead letter").submit("start").path, "1 of 1 Finished")
		v.await(home+"dead-letters", "No dead letters")
		v.open(home + "deliveries?state=cancelled").says("HTTP 410")
		v.open(home+"events/"+late).submit("erase").says("Erased", "There is no body")
	})
}

func TestAFormSavesWhatItShowsAndKeepsWhatItHides(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, openToTest)
		v := signedIn(t, g, gatewaytest.AdminToken)

		refused := v.open(home+"new/endpoint").submit("save", "name", "out", "url", receiver.URL+"/?token=in-the-url", "timeout", "soon",
			"retry", "[]", "concurrency", "3", "headers", `{"X-Key": "in-a-header"}`, "more", `{"retry_on": [404]}`, "secret", "not-a-secret")
		refused.refused(http.StatusUnprocessableEntity, "timeout").hides("not-a-secret")
		made := refused.submit("save", "timeout", "2s")
		secret := made.copyable()
		described := func() string {
			before, _, _ := strings.Cut(g.Manage("GET", "endpoints/out", "").Expect(http.StatusOK).Body, `"updated_at"`)
			return before
		}
		before := described()
		made.click("Edit").hides(secret, "in-the-url", "in-a-header").submit("save").says("Saved")
		if after := described(); after != before || !strings.Contains(after, `"retry":[],"retry_on":[404]`) {
			t.Errorf("saving an untouched form changed\n%s\nto\n%s", before, after)
		}
		v.open(home + "endpoints/out/edit?rate=9/s").hides(`value="9/s"`)
		v.open(home+"endpoints/out/edit").submit("save", "circuit", "{", "concurrency", "x").refused(http.StatusUnprocessableEntity, "whole number", "circuit")

		page := v.open(home + "endpoints/out").hides(secret)
		if page.submit("reveal").copyable() != secret {
			t.Error("the secret that is revealed is not the one that was made")
		}
		rotated := page.submit("rotate", "grace", "1h").says("works as well until")
		rotated.submit("test").says("on its way")
		got := receiver.Next()
		if rotated.copyable() == secret || strings.Count(got.Header.Get("Webhook-Signature"), "v1,") != 2 ||
			got.Path != "/?token=in-the-url" || got.Header.Get("X-Key") != "in-a-header" {
			t.Errorf("the test event came to %s with %v", got.Path, got.Header)
		}
		rotated.submit("rotate", "revoke_old", "1").says("Revoked").hides("works as well until")
		page.submit("pause").says("Paused").submit("resume").says("Healthy").submit("delete").says("No endpoints yet")
		v.open(home+"audit").says("endpoint.read_secret", "endpoint.delete").hides(secret)
	})
}

func TestTheGuideMakesAllOrNothing(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, storetest.SQLite.New(t), "")
	v := signedIn(t, g, gatewaytest.AdminToken)
	v.open("/").submit("set-up", "url", "nowhere").refused(http.StatusUnprocessableEntity, "url")
	v.open(home + "sources").says("No sources yet")
	guide := v.open("/").submit("set-up", "type", "github").says("Waiting for an event", "hooklab listen my-app", g.URL+"/hooks/github")
	guide.says("SECRET='" + guide.copyable() + "'")
	g.Do("POST", "/hooks/github", "{}").Expect(http.StatusUnauthorized)
	v.await(home+"start", "A request was refused").hides(guide.copyable()).says("$PULL_TOKEN")
}

func TestContractsTokensAndSettings(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, "")
		v := signedIn(t, g, gatewaytest.AdminToken)
		token := v.open(home+"new/source").submit("save", "name", "app", "on_refusal", "keep").copyable()
		first := v.open(home+"new/contract").submit("save", "type", "a", "schema", `{"type": "object"}`).says("Version 1")
		breaking := first.click("New version").submit("save", "schema", `{"type": "object", "required": ["id"]}`).refused(http.StatusConflict)
		second := breaking.submit("save", "force", "on").says("Version 2")

		g.As(token, "POST", "/api/v1/publish/a", `{}`, "Idempotency-Key", "1").Expect(http.StatusAccepted)
		v.await(home+"dead-letters", "Rejected events").click("a").click("a").says("Rejected, and kept").submit("discard").says("Discarded")
		second.submit("delete").says("No contracts yet")

		issued := v.open(home+"tokens").submit("save", "name", "deploys", "role", "developer")
		g.As(issued.submit("rotate").copyable(), "GET", "/api/v1/me", "").Expect(http.StatusOK)
		issued.submit("revoke").says("No tokens yet")
		g.As(issued.copyable(), "GET", "/api/v1/me", "").Expect(http.StatusUnauthorized)

		v.open(home+"quota").submit("save", "events_per_hour", "5000", "bytes_per_hour", "1GiB").says("of 5,000", "of 1 GiB").
			submit("save", "events_per_hour", "").says("of 1 GiB").hides("5,000")
		v.open(home+"consumers").submit("save", "portal_origins", "https://a.example/path").refused(http.StatusUnprocessableEntity, "scheme and host")
	})
}

func TestABrokerThatIsDownShows(t *testing.T) {
	t.Parallel()
	notABroker := gatewaytest.NewReceiver(t, nil)
	g := gatewaytest.Start(t, storetest.SQLite.New(t), openToTest)
	v := signedIn(t, g, gatewaytest.AdminToken)
	v.open(home+"new/source").submit("save", "name", "jobs", "type", "stomp", "url", strings.Replace(notABroker.URL, "http", "stomp", 1),
		"destination", "/queue/jobs", "login", "guest", "passcode", "a-passcode").says("/queue/jobs").hides("a-passcode")
	v.await(home+"sources/jobs", "Broker: down").click("Sources").says("Down")
}
