package storetest

import (
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

var orderTests = map[string]func(*fixture){
	"one delivery of a key is open to claims at a time": func(f *fixture) {
		f.accept(f.event("A1", "a"), f.event("A2", "a"), f.event("B1", "b"))
		f.accept(f.event("A3", "a"), f.event("free"))
		a1 := f.expectClaim("A1", "B1", "free")[0]
		equal(f, "key", string(a1.OrderKey), "a")

		equal(f, "promoted by a failure", f.finish(a1, model.Pending, 0).Promoted, false)
		a1 = f.expectClaim("A1")[0]
		equal(f, "promoted", f.finish(a1, model.Delivered, 0).Promoted, true)
		equal(f, "promoted by a dead one", f.finish(f.expectClaim("A2")[0], model.Dead, 0).Promoted, true)
		equal(f, "promoted by the last", f.finish(f.expectClaim("A3")[0], model.Delivered, 0).Promoted, false)
	},

	"a busy key is not leased at insert": func(f *fixture) {
		a := f.event("A1", "a", "a", "b")
		f.acceptLeased(a, long)
		later := f.acceptLeased(f.event("A3", "a"), long)
		equal(f, "held", []bool{a.Jobs[0].Held, a.Jobs[1].Held, a.Jobs[2].Held, later.Held}, []bool{false, true, false, true})
		f.expectState(later, model.Pending, 0)
		equal(f, "a held one has no due time", f.delivery(later).DueAt.IsZero(), true)
		equal(f, "a held one's result", f.finish(later, model.Delivered, 0).Applied, false)
	},

	"a key is per endpoint, and a duplicate does not hold it": func(f *fixture) {
		elsewhere := keyed(f.event("elsewhere", "a"), 1, long)
		elsewhere.Jobs[0].Endpoint = f.NextID()
		f.accept(elsewhere)
		f.accept(keyed(f.event("duplicate", "a"), 1, long), f.event("A1", "a"))
		f.expectClaim("A1")
	},

	"a key that ends and comes again in one batch goes on": func(f *fixture) {
		a1 := f.acceptLeased(f.event("A1", "a"), long)
		f.commit(&store.Batch{
			Results: []*store.Result{{Job: a1, State: model.Dead}}, Accepts: []*store.Accept{f.event("A2", "a")},
		})
		f.expectClaim("A2")
	},

	"a manual retry joins the tail, and does not free a held one": func(f *fixture) {
		f.accept(f.event("A1", "a"), f.event("A2", "a"))
		a3 := f.accept(f.event("A3", "a"))
		a1 := f.expectClaim("A1")[0]
		f.finish(a1, model.Dead, 0)
		_, err := f.Retry(f.Context(), []model.ID{a1.ID.ID, a3.ID.ID}, true)
		f.must(err)
		f.accept(f.event("A4", "a"))
		var last *store.Job
		for _, want := range []string{"A2", "A3", "A1", "A4"} {
			last = f.expectClaim(want)[0]
			f.finish(last, model.Dead, 0)
		}

		_, err = f.Retry(f.Context(), []model.ID{last.ID.ID, a1.ID.ID}, false)
		f.must(err)
		f.finish(f.expectClaim("A1")[0], model.Delivered, 0)
		f.expectClaim("A4")
	},

	"cancelling the first of a key frees the next": func(f *fixture) {
		a1 := f.accept(f.event("A1", "a"), f.event("A2", "a"), f.event("A3", "a"))
		_, err := f.Cancel(f.Context(), []model.ID{a1.ID.ID})
		f.must(err)
		f.expectClaim("A2")
	},
}
