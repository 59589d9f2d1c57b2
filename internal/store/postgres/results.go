package postgres

import (
	"cmp"
	"slices"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

func (t *transaction) results(results []*store.Result) {
	if len(results) == 0 {
		return
	}
	type (
		result  = *store.Result
		attempt = *model.Attempt
	)
	rs := slices.SortedStableFunc(slices.Values(results), func(a, b result) int { return cmp.Compare(a.Job.ID.ID, b.Job.ID.ID) })
	none := new(model.Attempt)
	as := each(rs, func(r result) attempt { return cmp.Or(r.Attempt, none) })
	t.call("results", func(outcomes []int64) {
		for i, r := range rs {
			r.Applied, r.Promoted = outcomes[i] > 0, outcomes[i] > 1
		}
	},
		numbers(rs, func(r result) model.ID { return r.Job.ID.ID }),
		numbers(rs, func(r result) model.ID { return r.Job.Lease }),
		texts(rs, func(r result) model.DeliveryState { return r.State }),
		numbers(rs, func(r result) int64 {
			if r.Wait <= 0 {
				return 0
			}
			return after(r.Wait)
		}),
		numbers(rs, func(r result) int { return r.Job.Attempts }),
		numbers(rs, func(r result) int { return r.Job.Failures }),
		numbers(rs, func(r result) int { return r.Job.Interruptions }),
		numbers(rs, func(r result) model.ID { return r.Job.Endpoint }),
		blobs(rs, func(r result) []byte { return r.Job.OrderKey }, isNil),
		texts(rs, func(r result) string {
			if r.State != model.Dead {
				return ""
			}
			return r.Job.Event.Tenant
		}),
		texts(rs, func(r result) string { return r.Cause }),

		numbers(as, func(a attempt) int { return a.Number }),
		numbers(as, func(a attempt) int64 { return a.At.UnixMilli() }),
		numbers(as, func(a attempt) int64 { return a.Duration.Microseconds() }),
		texts(as, func(a attempt) model.Outcome { return a.Outcome }),
		numbers(as, func(a attempt) int { return a.Status }),
		texts(as, func(a attempt) string { return a.Cause }),
		texts(as, func(a attempt) string { return a.Detail }),
		texts(as, func(a attempt) string { return a.Excerpt }),
		texts(as, func(a attempt) string { return a.Location }))
}

func (t *transaction) renewals(b *store.Batch) {
	if len(b.Renewals) == 0 {
		return
	}
	t.call("renewals", func(outcomes []int64) {
		for i, r := range b.Renewals {
			r.Applied = outcomes[i] > 0
		}
	},
		number(after(b.LeaseFor)),
		numbers(b.Renewals, func(r *store.Renewal) model.ID { return r.Job.ID.ID }),
		numbers(b.Renewals, func(r *store.Renewal) model.ID { return r.Job.Lease }))
}

func (t *transaction) hurries(hurries []*store.Hurry) {
	if len(hurries) > 0 {
		t.call("hurries", nil, numbers(hurries, func(h *store.Hurry) model.ID { return h.Endpoint }))
	}
}
