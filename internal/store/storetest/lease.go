package storetest

import (
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

var leaseTests = map[string]func(*fixture){
	"a claim brings what a sender needs, oldest first, once": func(f *fixture) {
		want := f.accept(f.event("1"), f.event("2"), f.event("3"))
		f.expectState(want, model.Pending, 0)
		c := f.claim(2, long)
		equal(f, "claimed", len(c.Jobs), 2)
		equal(f, "more is due", c.More && c.NextIn <= 0, true)
		got := c.Jobs[0]
		equal(f, "job", [...]model.ID{got.ID.ID, model.ID(got.ID.Salt), got.Endpoint, got.BodyID, got.Event.ID},
			[...]model.ID{want.ID.ID, model.ID(want.ID.Salt), f.endpoint, want.BodyID, want.Event.ID})
		equal(f, "event", [...]string{got.Event.Tenant, got.Event.Type, string(got.Event.Forward)},
			[...]string{tenant, want.Event.Type, string(want.Event.Forward)})
		equal(f, "time", got.Event.ReceivedAt.Equal(want.Event.ReceivedAt), true)
		equal(f, "order key", got.OrderKey, nil)
		f.expectState(want, model.InFlight, 0)
		f.expectClaim("3")
		c = f.claim(2, long)
		equal(f, "only leases are left", len(c.Jobs) == 0 && c.More && c.NextIn > long/2, true)
	},

	"a claim stops at its bytes, but takes at least one": func(f *fixture) {
		f.accept(f.event("aaaa"), f.event("bbbb"), f.event("cccc"), f.event("dddd"))
		for maxBytes, want := range map[int64]int{1: 1, 5: 2} {
			c := &store.Claim{Endpoint: f.endpoint, Limit: 10, MaxBytes: maxBytes, LeaseFor: long}
			f.commit(&store.Batch{Claims: []*store.Claim{c}})
			equal(f, "claimed", len(c.Jobs), want)
		}
		f.expectClaim("dddd")
	},

	"a claim sees its batch's events, and only its own endpoint's": func(f *fixture) {
		other := f.event("other")
		other.Jobs[0].Endpoint = f.NextID()
		c := &store.Claim{Endpoint: f.endpoint, Limit: 10, MaxBytes: 100, LeaseFor: long}
		f.commit(&store.Batch{Accepts: []*store.Accept{other, f.event("own")}, Claims: []*store.Claim{c}})
		equal(f, "claimed", len(c.Jobs) == 1 && string(c.Jobs[0].Body) == "own", true)
	},

	"a delivery leased at insert is not claimed, and ends with its result": func(f *fixture) {
		job := f.acceptLeased(f.event("1"), long)
		f.expectState(job, model.InFlight, 0)
		f.expectClaim()
		equal(f, "applied", f.finish(job, model.Delivered, 0).Applied, true)
		f.expectState(job, model.Delivered, 1)
		equal(f, "applied twice", f.finish(job, model.Dead, 0).Applied, false)
		f.expectState(job, model.Delivered, 1)
		equal(f, "more", f.claim(1, long).More, false)
	},

	"a worker whose lease has expired can write nothing": func(f *fixture) {
		stale := f.acceptLeased(f.event("1"), expired)
		tryAll := func() {
			for _, state := range []model.DeliveryState{model.Delivered, model.Dead, model.Pending} {
				equal(f, "applied as "+string(state), f.finish(stale, state, long).Applied, false)
			}
			renewal := &store.Renewal{Job: stale}
			f.commit(&store.Batch{Renewals: []*store.Renewal{renewal}, LeaseFor: long})
			equal(f, "renewed", renewal.Applied, false)
		}
		tryAll()
		f.expectState(stale, model.Pending, 0)

		heir := f.expectClaim("1")[0]
		tryAll()
		equal(f, "counts", []int{heir.Attempts, heir.Failures, heir.Interruptions}, []int{1, 0, 1})
		equal(f, "the heir's result", f.finish(heir, model.Delivered, 0).Applied, true)
		attempts, err := f.Attempts(f.Context(), stale.ID.ID)
		f.must(err)
		equal(f, "attempts", []model.Outcome{attempts[0].Outcome, attempts[1].Outcome}, []model.Outcome{model.Succeeded, model.Interrupted})
	},

	"interruptions add up": func(f *fixture) {
		f.acceptLeased(f.event("1"), expired)
		for want := 1; want <= 3; want++ {
			equal(f, "interruptions", f.claim(1, expired).Jobs[0].Interruptions, want)
		}
	},

	"a renewal moves the expiry": func(f *fixture) {
		renewal := &store.Renewal{Job: f.acceptLeased(f.event("1"), time.Minute)}
		f.commit(&store.Batch{Renewals: []*store.Renewal{renewal}, LeaseFor: long})
		equal(f, "renewed", renewal.Applied && f.claim(1, long).NextIn > long/2, true)
	},

	"a failure waits, and keeps its attempt and counts": func(f *fixture) {
		job := f.acceptLeased(f.event("1"), long)
		job.Attempts, job.Failures, job.Interruptions = 1, 1, 2
		want := model.Attempt{
			Number: 1, At: time.UnixMilli(1_800_000_000_123).UTC(), Duration: 1500 * time.Microsecond, Outcome: model.Failed,
			Status: 302, Cause: "http_302", Detail: "d", Excerpt: "é", Location: "/elsewhere",
		}
		f.commit(&store.Batch{Results: []*store.Result{{Job: job, Attempt: &want, State: model.Pending, Wait: time.Minute}}})
		attempts, err := f.Attempts(f.Context(), job.ID.ID)
		f.must(err)
		equal(f, "attempts", attempts, []model.Attempt{want})
		c := f.claim(1, long)
		equal(f, "waiting", len(c.Jobs) == 0 && c.NextIn > 30*time.Second && c.NextIn < 61*time.Second, true)
		equal(f, "due time is shown", time.Until(f.delivery(job).DueAt) > 30*time.Second, true)

		f.accept(f.event("backlog"))
		n, err := f.Retry(f.Context(), []model.ID{job.ID.ID}, true)
		f.must(err)
		equal(f, "retried", n, 1)
		got := f.expectClaim("1", "backlog")[0]
		equal(f, "counts", []int{got.Attempts, got.Failures, got.Interruptions}, []int{1, 1, 2})
	},

	"a delivery given back keeps its place and costs no attempt": func(f *fixture) {
		job := f.acceptLeased(f.event("1"), long)
		f.accept(f.event("2"))
		f.commit(&store.Batch{Results: []*store.Result{{Job: job, State: model.Pending}}})
		f.expectState(job, model.Pending, 0)
		equal(f, "interruptions", f.expectClaim("1", "2")[0].Interruptions, 0)
	},

	"hurrying makes what waits due, oldest first, and leaves leases alone": func(f *fixture) {
		f.finish(f.acceptLeased(f.event("1"), long), model.Pending, 2*long)
		f.finish(f.acceptLeased(f.event("2"), long), model.Pending, long)
		f.acceptLeased(f.event("leased"), long)
		f.accept(f.event("3"))
		f.commit(&store.Batch{Hurries: []*store.Hurry{{Endpoint: f.endpoint}}})
		f.expectClaim("1", "2", "3")
	},

	"a dead delivery is retried with fresh retries, and a delivered one is not": func(f *fixture) {
		dead, done := f.acceptLeased(f.event("dead"), long), f.acceptLeased(f.event("done"), long)
		f.finish(dead, model.Dead, 0)
		f.finish(done, model.Delivered, 0)
		f.expectState(dead, model.Dead, 1)
		equal(f, "cause", f.delivery(dead).Last.Cause, "http_500")
		n, err := f.Retry(f.Context(), []model.ID{dead.ID.ID, done.ID.ID}, false)
		f.must(err)
		equal(f, "retried", n, 1)
		again := f.expectClaim("dead")[0]
		equal(f, "id", again.ID, dead.ID)
		equal(f, "counts", []int{again.Attempts, again.Failures}, []int{1, 0})
		n, err = f.Retry(f.Context(), []model.ID{dead.ID.ID}, true)
		f.must(err)
		equal(f, "retried while in flight", n, 0)
	},

	"cancelling ends open and dead deliveries, and fences their workers": func(f *fixture) {
		open, dead, done := f.acceptLeased(f.event("1"), long), f.acceptLeased(f.event("2"), long), f.acceptLeased(f.event("3"), long)
		f.finish(dead, model.Dead, 0)
		f.finish(done, model.Delivered, 0)
		n, err := f.Cancel(f.Context(), []model.ID{open.ID.ID, dead.ID.ID, done.ID.ID})
		f.must(err)
		equal(f, "cancelled", n, 2)
		equal(f, "applied", f.finish(open, model.Delivered, 0).Applied, false)
		f.expectState(open, model.Cancelled, 0)
		f.expectState(dead, model.Cancelled, 1)
		f.expectState(done, model.Delivered, 1)
	},

	"lanes are found with their first due time, and a lone process takes over leases": func(f *fixture) {
		lanes, err := f.Lanes(f.Context())
		f.must(err)
		equal(f, "lanes", len(lanes), 0)
		f.acceptLeased(f.event("1"), time.Minute)
		f.finish(f.acceptLeased(f.event("waits"), long), model.Pending, 90*time.Second)
		other := f.event("2")
		other.Jobs[0].Endpoint = f.NextID()
		f.accept(other)
		lanes, err = f.Lanes(f.Context())
		f.must(err)
		equal(f, "lanes", len(lanes) == 2 && lanes[0].Endpoint == f.endpoint && lanes[0].NextIn > 30*time.Second && lanes[1].NextIn < time.Second, true)
		f.must(f.ExpireLeases(f.Context(), 2*time.Minute))
		equal(f, "interruptions", f.expectClaim("1")[0].Interruptions, 1)
	},
}
