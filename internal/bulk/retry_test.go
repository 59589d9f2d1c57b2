package bulk_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

const (
	oneEndpoint = `
endpoints: [{name: out, url: "%[1]s", concurrency: 4}]
routes: [{name: all, from: app, to: out}]`
	twoEndpoints = `
endpoints: [{name: out, url: "%[1]s", concurrency: 4}, {name: other, url: "%[1]s/other", concurrency: 4}]
routes: [{name: all, from: app, to: out}, {name: other, from: app, to: other}]`
	ordered = `
endpoints: [{name: out, url: "%[1]s", concurrency: 2, retry: [1h]}]
routes: [{name: all, from: app, to: out, order_by: key}]`
)

func TestEveryDeadLetterIsRecoveredAcrossARestartAndLiveEventsGoFirst(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const n = 200
		s := start(t, db, oneEndpoint)
		s.publishMany(n)
		missing := map[string]bool{}
		for _, d := range s.dead(n) {
			missing[d.ID.String()] = true
		}
		equal(t, "the count", s.count(`{"action":"retry"}`).Count, n)
		s.Restart() // so that the lane has not learnt to lease ahead

		release := make(chan struct{})
		s.answer(gatewaytest.Until(release))
		id := s.begin(`{"action":"retry","endpoint":"out"}`)
		s.received(4)
		s.publish("live", `"live"`)
		job := s.job(id)
		if job.State != model.JobRunning || job.Done < 4 || job.Done > 12 {
			t.Fatalf("beside a busy endpoint the job is %s and has queued %d", job.State, job.Done)
		}
		s.Restart()
		close(release)

		s.finish(id, n, 0)
		s.AwaitDeliveries(model.Delivered, n+1)
		equal(t, "requests", s.receiver.Waiting(), n+1)
		for i := range n + 1 {
			got := s.receiver.Next()
			if delete(missing, got.Header.Get("Webhook-Id")); got.Body == `"live"` && i > n/2 {
				t.Errorf("the live event waited for %d others", i)
			}
		}
		equal(t, "ids that never came", len(missing), 0)
	})
}

func TestWhatDiesAgainIsNotRetriedAgain(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, oneEndpoint)
		s.publishMany(30)
		s.dead(30)
		counted := s.count(`{"action":"discard"}`)
		s.finish(s.begin(`{"action":"retry"}`), 30, 0)
		for _, d := range s.dead(30) {
			equal(t, "attempts", d.Attempts, 2)
		}
		s.finish(s.begin(fmt.Sprintf(`{"action":"discard","as_of":%q}`, counted.AsOf.Format(time.RFC3339Nano))), 0, 0)
	})
}

func TestRetriesAndReplaysKeepTheirOrder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, ordered)
		var bodies []string
		for i := range 30 {
			bodies = append(bodies, fmt.Sprintf(`{"key":"k","n":%d}`, i))
			s.publish("step", bodies[i])
		}
		s.dead(30)
		s.answer(accept)
		for i, action := range []string{"retry", "replay"} {
			s.finish(s.begin(`{"action":"`+action+`"}`), 30, 0)
			equal(t, action, s.received(30), bodies)
			s.AwaitDeliveries(model.Delivered, 30*(i+1))
		}
	})
}

func TestAFailingOrderKeyHoldsUpOnlyItself(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, ordered)
		for range 10 {
			s.publish("step", `{"key":"stuck"}`)
		}
		s.publish("step", `{"key":"free"}`)
		s.dead(11)
		s.answer(gatewaytest.InTurn(gatewaytest.Status(http.StatusInternalServerError)))
		s.finish(s.begin(`{"action":"retry"}`), 11, 0)
		s.AwaitDeliveries(model.Delivered, 1)

		s.finish(s.begin(`{"action":"cancel"}`), 10, 0)
		equal(t, "requests", s.received(s.receiver.Waiting()), []string{`{"key":"stuck"}`, `{"key":"free"}`})
	})
}

func TestAPausedEndpointHoldsUpOnlyItsShareUntilTheJobIsStopped(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, twoEndpoints)
		s.publishMany(30)
		s.dead(60)
		s.answer(accept)
		s.Manage(post, "endpoints/out/pause", "").Expect(http.StatusOK)
		id := s.begin(`{"action":"retry"}`)
		s.AwaitDeliveries(model.Delivered, 30)

		s.Manage(post, "jobs/"+id+"/stop", "").Expect(http.StatusOK)
		s.Manage(post, "endpoints/out/resume", "").Expect(http.StatusOK)
		s.AwaitDeliveries(model.Delivered, 34)
		job := s.job(id)
		equal(t, "the job", fmt.Sprint(job.State, job.Done, job.Skipped), "stopped34 0")
		s.finish(s.begin(`{"action":"discard"}`), 26, 0)
	})
}

func TestAnotherNodeTakesAJobOver(t *testing.T) {
	for _, database := range slices.DeleteFunc(slices.Clone(storetest.Databases), func(d storetest.Database) bool { return !d.Shared }) {
		t.Run(database.Name, func(t *testing.T) {
			t.Parallel()
			db := database.New(t)
			first := start(t, db, oneEndpoint)
			first.publishMany(100)
			first.dead(100)
			first.answer(accept)
			first.Manage(post, "endpoints/out/pause", "").Expect(http.StatusOK)
			second := &scene{t: t, Gateway: gatewaytest.Start(t, db, first.config(oneEndpoint))}
			id := second.begin(`{"action":"retry"}`)
			second.AwaitDeliveries(model.Pending, 4)
			first.Stop()
			second.Manage(post, "endpoints/out/resume", "").Expect(http.StatusOK)
			second.finish(id, 100, 0)
			second.AwaitDeliveries(model.Delivered, 100)
			equal(t, "requests", first.receiver.Waiting(), 100)
		})
	}
}
