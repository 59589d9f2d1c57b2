package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

const (
	pullToken = "test-pull-credential"
	endpoints = "/api/v1/tenants/default/endpoints/"
	atOnce    = `{"wait":"0s"}`
)

// eachPair runs a test with two nodes on each database that allows it, and otherwise with one node as both.
func eachPair(t *testing.T, config string, test func(t *testing.T, a, b *gatewaytest.Gateway)) {
	t.Parallel()
	for _, database := range storetest.Databases {
		t.Run(database.Name, func(t *testing.T) {
			t.Parallel()
			db, env := database.New(t), gatewaytest.Env(map[string]string{"PULL_TOKEN": pullToken})
			a := gatewaytest.Start(t, db, config, env)
			if database.Shared {
				test(t, a, gatewaytest.Start(t, db, config, env))
			} else {
				test(t, a, a)
			}
		})
	}
}

func pulledEndpoint(settings ...string) string {
	return gatewaytest.OneEndpoint("pull:", append(settings, "token_env: PULL_TOKEN", "timeout: 5m")...)
}

func pull(g *gatewaytest.Gateway, ask string) []manage.PulledDelivery {
	return gatewaytest.Decode[manage.PulledBatch](g.As(pullToken, http.MethodPost, endpoints+"out/pull", ask).Expect(http.StatusOK)).Items
}

func expectPulled(t *testing.T, g *gatewaytest.Gateway, ask string, bodies ...string) []manage.PulledDelivery {
	t.Helper()
	items, got := pull(g, ask), []string{}
	for _, d := range items {
		got = append(got, string(d.Body))
	}
	if !slices.Equal(got, bodies) {
		t.Fatalf("pulled %.200q, want %.200q", got, bodies)
	}
	return items
}

// settle gives the delivery's new state, or "" if the outcome was not applied.
func settle(g *gatewaytest.Gateway, d manage.PulledDelivery, o manage.Outcome) model.DeliveryState {
	o.ID, o.Lease = d.ID, d.Lease
	body, _ := json.Marshal(manage.Settlement{Outcomes: []manage.Outcome{o}})
	return gatewaytest.Decode[manage.Settled](g.As(pullToken, http.MethodPost, endpoints+"out/settle", string(body)).Expect(http.StatusOK)).Items[0].State
}

func expectSettled(t *testing.T, g *gatewaytest.Gateway, d manage.PulledDelivery, o manage.Outcome, want model.DeliveryState) {
	t.Helper()
	if got := settle(g, d, o); got != want {
		t.Fatalf("%+v left %s %q, want %q", o, d.Body, got, want)
	}
}

func publishAll(t *testing.T, g *gatewaytest.Gateway, bodies ...string) {
	t.Helper()
	for _, body := range bodies {
		publish(t, g, body)
	}
}

var done, failed = manage.Outcome{Status: 200}, manage.Outcome{Status: 503}

func TestAWaitingPullGetsANewEventSignedAndExact(t *testing.T) {
	eachPair(t, pulledEndpoint(), func(t *testing.T, a, b *gatewaytest.Gateway) {
		verifier, err := signature.NewVerifier(signature.Config{Provider: "standard-webhooks", Secrets: []string{gatewaytest.EndpointSecret}})
		if err != nil {
			t.Fatal(err)
		}
		expectPulled(t, b, atOnce)
		for i, body := range []string{"\xff\x00\r\n", "", strings.Repeat("large", 100_000)} {
			var sender sync.WaitGroup
			sender.Go(func() { push(a, fmt.Sprint(i), body) })
			d := expectPulled(t, b, "", body)[0]
			sender.Wait()
			header := http.Header{}
			for name, value := range d.Headers {
				header.Set(name, value)
			}
			res, err := verifier.Verify(signature.Request{Header: header, Body: payload.New(d.Body, "", "", 0)}, time.Now())
			if err != nil || res.ID != d.ID || d.Type != "push" || d.Attempt != 1 || header.Get("X-GitHub-Event") != "push" {
				t.Errorf("got %v: %v", header, err)
			}
			a.AwaitDeliveries(model.InFlight, 1)
			expectSettled(t, a, d, done, model.Delivered)
			expectSettled(t, b, d, failed, "")
		}
		expectOneAttemptEach(t, a.AwaitDeliveries(model.Delivered, 3))
	})
}

func TestOutcomesFollowTheRulesOfHTTP(t *testing.T) {
	eachPair(t, pulledEndpoint("retry: [10ms, 10ms]"), func(t *testing.T, a, b *gatewaytest.Gateway) {
		publish(t, a, "1")
		for _, step := range []struct {
			attempt int
			outcome manage.Outcome
			state   model.DeliveryState
		}{
			{1, manage.Outcome{Release: true}, model.Pending},
			{1, manage.Outcome{Status: 500, Response: `{"password":"hunter2"}`}, model.Pending},
			{2, manage.Outcome{Error: "disk full"}, model.Pending},
			{3, failed, model.Dead},
		} {
			d := expectPulled(t, a, "", "1")[0]
			if d.Attempt != step.attempt {
				t.Errorf("got attempt %d, want %d", d.Attempt, step.attempt)
			}
			expectSettled(t, b, d, step.outcome, step.state)
		}
		dead := a.AwaitDeliveries(model.Dead, 1)[0]
		if got := a.Attempts(dead); len(got) != 3 || got[1].Detail != "disk full" || got[2].Excerpt == "" || strings.Contains(got[2].Excerpt, "hunter2") {
			t.Errorf("got attempts %+v", got)
		}
		retryNow(t, a, dead)
		expectSettled(t, a, expectPulled(t, b, "", "1")[0], manage.Outcome{Status: 422}, model.Dead)
	})
}

func TestSilenceUsesNoRetryAndALateOutcomeDoesNotCount(t *testing.T) {
	eachPair(t, pulledEndpoint("retry: []"), func(t *testing.T, a, b *gatewaytest.Gateway) {
		publish(t, a, "1")
		first := expectPulled(t, a, `{"lease":"500ms"}`, "1")[0]
		second := expectPulled(t, b, "", "1")[0]
		expectSettled(t, a, first, failed, "")
		expectSettled(t, a, second, done, model.Delivered)
		if got := a.Attempts(a.Deliveries("")[0]); second.ID != first.ID || len(got) != 2 || got[1].Outcome != model.Interrupted {
			t.Errorf("%s came again as %s, with attempts %+v", first.ID, second.ID, got)
		}
	})
}

func TestAPullsLeaseOutlastsARestart(t *testing.T) {
	eachPair(t, pulledEndpoint(), func(t *testing.T, a, _ *gatewaytest.Gateway) {
		publish(t, a, "1")
		d := expectPulled(t, a, `{"lease":"11s"}`, "1")[0]
		a.Restart()
		expectPulled(t, a, atOnce)
		expectSettled(t, a, d, done, model.Delivered)
	})
}

func TestConsumersThatRaceShareTheWorkWithinTheConcurrency(t *testing.T) {
	eachPair(t, pulledEndpoint("concurrency: 5"), func(t *testing.T, a, b *gatewaytest.Gateway) {
		const events = 40
		for i := range events {
			publish(t, a, fmt.Sprint(i))
		}
		var (
			mu         sync.Mutex
			held, seen int
			consumers  sync.WaitGroup
		)
		count := func(change int) (finished bool) {
			mu.Lock()
			defer mu.Unlock()
			if held, seen = held+change, seen+max(0, change); held > 5 {
				t.Errorf("%d deliveries are out at once", held)
			}
			return seen >= events
		}
		for _, g := range []*gatewaytest.Gateway{a, b, a, b} {
			consumers.Go(func() {
				for !count(0) && !t.Failed() {
					items := pull(g, `{"max":3,"wait":"200ms"}`)
					count(len(items))
					for _, d := range items {
						count(-1)
						settle(g, d, done)
					}
				}
			})
		}
		consumers.Wait()
		if expectOneAttemptEach(t, a.AwaitDeliveries(model.Delivered, events)); seen != events {
			t.Errorf("%d events were handed out %d times", events, seen)
		}
	})
}

func TestPullsKeepToTheRate(t *testing.T) {
	eachPair(t, pulledEndpoint("rate: 1/h"), func(t *testing.T, a, b *gatewaytest.Gateway) {
		publishAll(t, a, "1", "2")
		expectSettled(t, a, expectPulled(t, a, "", "1")[0], done, model.Delivered)
		expectPulled(t, b, atOnce)
	})
}

func TestPullsKeepToAPauseAndACircuit(t *testing.T) {
	eachPair(t, pulledEndpoint("circuit: {failures: 1, pause: 1h}", "retry: [1h]"), func(t *testing.T, a, b *gatewaytest.Gateway) {
		a.Manage(http.MethodPost, "endpoints/out/pause", "").Expect(http.StatusOK)
		publishAll(t, a, "1", "2", "3")
		expectPulled(t, a, atOnce)
		a.Manage(http.MethodPost, "endpoints/out/resume", "").Expect(http.StatusOK)
		expectSettled(t, a, expectPulled(t, a, `{"max":1}`, "1")[0], failed, model.Pending)
		b.Await("the resume", func() bool { return !b.Catalog.Endpoint(model.DefaultTenant, "out").Paused })
		expectPulled(t, b, atOnce)

		retryNow(t, a, a.Deliveries("")[0])
		probe := expectPulled(t, b, "", "3")[0]
		expectPulled(t, a, atOnce)
		expectSettled(t, a, probe, done, model.Delivered)
		expectPulled(t, b, "", "1", "2")
	})
}

func TestAPullTokenOpensOnlyItsEndpoint(t *testing.T) {
	eachPair(t, pulledEndpoint(), func(t *testing.T, g, _ *gatewaytest.Gateway) {
		other := gatewaytest.Decode[struct{ Token string }](g.Manage(http.MethodPost, "endpoints", `{"name":"other","url":"pull:"}`).Expect(http.StatusCreated))
		publish(t, g, "1")
		d := expectPulled(t, g, "", "1")[0]
		theirs := fmt.Sprintf(`{"outcomes":[{"id":%q,"lease":%q,"status":200}]}`, d.ID, d.Lease)
		g.As(other.Token, http.MethodPost, endpoints+"out/pull", atOnce).Refused(http.StatusNotFound, "not_found")
		g.As(other.Token, http.MethodPost, endpoints+"out/settle", theirs).Refused(http.StatusNotFound, "not_found")
		g.As(other.Token, http.MethodPost, endpoints+"other/settle", theirs).Expect(http.StatusOK)
		g.As(other.Token, http.MethodGet, endpoints+"other/secret", "").Refused(http.StatusForbidden, "forbidden")
		g.As(other.Token, http.MethodPost, "/api/v1/publish/a", "1", "Idempotency-Key", "1").Expect(http.StatusUnauthorized)
		expectSettled(t, g, d, done, model.Delivered)
	})
}

func TestABadPullOrSettlementChangesNothing(t *testing.T) {
	eachPair(t, pulledEndpoint(), func(t *testing.T, g, _ *gatewaytest.Gateway) {
		publish(t, g, "1")
		for _, ask := range []string{`{"max":-1}`, `{"max":1001}`, `{"wait":"1h"}`, `{"wait":5}`, `{"lease":"0s"}`, `{"url":"x"}`, `{"limit":1}`} {
			g.As(pullToken, http.MethodPost, endpoints+"out/pull", ask).Refused(http.StatusUnprocessableEntity, "invalid_request")
		}
		d := expectPulled(t, g, "", "1")[0]
		own := fmt.Sprintf(`"id":%q,"lease":%q`, d.ID, d.Lease)
		for _, bad := range []string{own, own + `,"status":99`, own + `,"status":200,"release":true`, `"id":"x","lease":"y","status":200`} {
			g.As(pullToken, http.MethodPost, endpoints+"out/settle", `{"outcomes":[{`+own+`,"status":200},{`+bad+`}]}`).
				Refused(http.StatusUnprocessableEntity, "invalid_request")
		}
		expectSettled(t, g, d, manage.Outcome{Error: "a\x00b"}, model.Pending)
	})
}
