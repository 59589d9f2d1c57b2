package postgres

import (
	"cmp"
	"slices"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// part is a key, body or job of the nth event of a statement.
type part[T any] struct {
	n  int
	of T
}

type (
	key  = part[*store.Key]
	body = part[store.Body]
	job  = part[*store.Job]
)

func (t *transaction) accepts(b *store.Batch) {
	if len(b.Accepts) == 0 {
		return
	}
	accepts, repeats := firstOfEachKey(b.Accepts)
	var (
		replays []int
		keys    []key
		bodies  []body
		jobs    []job
	)
	for i, a := range accepts {
		if a.Replay {
			replays = append(replays, i+1)
		}
		if a.Key != nil {
			keys = append(keys, key{i + 1, a.Key})
		}
		for _, one := range a.Bodies {
			bodies = append(bodies, body{i + 1, one})
		}
		for _, one := range a.Jobs {
			one.Held = false
			jobs = append(jobs, job{i + 1, one})
		}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.of.High, b.of.High), cmp.Compare(a.of.Low, b.of.Low)) })

	type event = *model.Event
	events := each(accepts, func(a *store.Accept) event { return a.Event })
	t.call("accepts", func(leftOut []int64) { readLeftOut(accepts, repeats, leftOut) },
		number(after(b.LeaseFor)),
		numbers(keys, func(k key) int { return k.n }),
		numbers(keys, func(k key) int64 { return k.of.High }),
		numbers(keys, func(k key) int64 { return k.of.Low }),
		numbers(keys, func(k key) int64 { return k.of.Fingerprint }),
		numbers(keys, func(k key) int64 { return k.of.Window.Milliseconds() }),

		numbers(events, func(e event) model.ID { return e.ID }),
		numbers(replays, itself),
		texts(events, func(e event) string { return e.Tenant }),
		texts(events, func(e event) string { return e.Source }),
		texts(events, func(e event) string { return e.Consumer }),
		texts(events, func(e event) string { return e.Type }),
		texts(events, func(e event) string { return e.Key }),
		texts(events, func(e event) model.EventState { return e.State }),
		texts(events, func(e event) string { return e.Refusal }),
		numbers(events, func(e event) int64 { return e.ReceivedAt.UnixMilli() }),
		numbers(events, func(e event) int64 { return e.Size }),
		blobs(events, func(e event) model.Headers { return e.Forward }, nil),
		blobs(events, func(e event) model.Headers { return e.Kept }, nil),

		numbers(jobs, func(j job) int { return j.n }),
		numbers(jobs, jobID),
		numbers(jobs, func(j job) int32 { return j.of.ID.Salt }),
		numbers(jobs, func(j job) model.ID { return j.of.Endpoint }),
		numbers(jobs, func(j job) model.ID { return j.of.BodyID }),
		numbers(jobs, func(j job) int64 { return j.of.Size }),
		blobs(jobs, func(j job) []byte { return j.of.OrderKey }, isNil),
		numbers(jobs, jobLease),

		// The bodies come last, so that the driver's buffer does not grow again once it holds them.
		numbers(bodies, func(b body) int { return b.n }),
		numbers(bodies, func(b body) model.ID { return b.of.ID }),
		blobs(bodies, func(b body) []byte { return b.of.Data }, nil))

	if ordered := slices.DeleteFunc(jobs, func(j job) bool { return j.of.OrderKey == nil }); len(ordered) > 0 {
		t.call("ordered", func(held []int64) {
			for _, n := range held {
				ordered[n-1].of.Held = true
			}
		}, number(after(b.LeaseFor)), numbers(ordered, jobID), numbers(ordered, jobLease))
	}
}

func jobID(j job) model.ID    { return j.of.ID.ID }
func jobLease(j job) model.ID { return j.of.Lease }

// firstOfEachKey sets aside the accepts that repeat an earlier one's key: a statement can take a key only once.
func firstOfEachKey(all []*store.Accept) (firsts []*store.Accept, repeats map[*store.Accept]*store.Accept) {
	repeats = map[*store.Accept]*store.Accept{}
	holders := make(map[[2]int64]*store.Accept, len(all))
	for _, a := range all {
		a.Original, a.Gone = nil, false
		if a.Key != nil {
			hash := [2]int64{a.Key.High, a.Key.Low}
			if first := holders[hash]; first != nil {
				repeats[a] = first
				continue
			}
			holders[hash] = a
		}
		firsts = append(firsts, a)
	}
	return firsts, repeats
}

func readLeftOut(accepts []*store.Accept, repeats map[*store.Accept]*store.Accept, leftOut []int64) {
	for row := range slices.Chunk(leftOut, 3) {
		a := accepts[row[0]-1]
		if a.Gone = row[1] == 0; !a.Gone {
			a.Original = &store.Original{EventID: model.ID(row[1]), Fingerprint: row[2]}
		}
	}
	for a, first := range repeats {
		a.Original = cmp.Or(first.Original, &store.Original{EventID: first.Event.ID, Fingerprint: first.Key.Fingerprint})
	}
}
