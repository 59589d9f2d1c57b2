package storetest

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

func keyed(a *store.Accept, key int64, window time.Duration) *store.Accept {
	a.Key = &store.Key{High: key, Low: -key, Fingerprint: int64(a.Event.ID), Window: window}
	return a
}

var acceptTests = map[string]func(*fixture){
	"an event reads back as it was stored": func(f *fixture) {
		a := f.event("body")
		a.Event.Consumer, a.Event.Key, a.Event.Kept = "cus_1", "clé", "X-A:\xff\n"
		f.accept(a)
		got, err := f.Event(f.Context(), tenant, a.Event.ID)
		f.must(err)
		equal(f, "event", got, *a.Event)
		_, err = f.Event(f.Context(), "other", a.Event.ID)
		equal(f, "another tenant's", errors.Is(err, store.ErrNotFound), true)
	},

	"bodies of any bytes and size read back": func(f *fixture) {
		for _, body := range []string{"", "\x00\xff\x1f\x8b", strings.Repeat("0123456\x00", store.SmallBody/8), strings.Repeat("abcdefg", 200_000)} {
			a := f.event(body)
			f.accept(a)
			got, err := f.Body(f.Context(), a.Event.ID)
			f.must(err)
			equal(f, "the same bytes", bytes.Equal(got, []byte(body)), true)
			job := f.claim(1, long).Jobs[0]
			equal(f, "size", job.Size, int64(len(body)))
			if len(body) > store.SmallBody {
				body = ""
			}
			equal(f, "a small body comes with its claim, and a large one does not", string(job.Body) == body, true)
		}
		_, err := f.Body(f.Context(), f.NextID())
		equal(f, "a missing body", errors.Is(err, store.ErrNotFound), true)
	},

	"a key is taken once, within a batch and across batches": func(f *fixture) {
		first, second, third := keyed(f.event("1"), 7, long), keyed(f.event("2"), 7, long), keyed(f.event("3"), 7, long)
		f.accept(first, second)
		f.accept(third, keyed(f.event("4"), 8, long))
		want := &store.Original{EventID: first.Event.ID, Fingerprint: first.Key.Fingerprint}
		equal(f, "the first is stored", first.Stored(), true)
		equal(f, "in the batch", second.Original, want)
		equal(f, "later", third.Original, want)
		looked, err := f.Original(f.Context(), third.Key)
		f.must(err)
		equal(f, "looked up", looked, want)
		f.expectClaim("1", "4")
		equal(f, "rows", []int{f.count("events"), f.count("bodies"), f.count("deliveries")}, []int{2, 2, 2})
	},

	"a key is free again after its window": func(f *fixture) {
		f.accept(keyed(f.event("1"), 7, expired))
		again, third := keyed(f.event("2"), 7, long), keyed(f.event("3"), 7, long)
		looked, err := f.Original(f.Context(), again.Key)
		f.must(err)
		equal(f, "looked up", looked, nil)
		f.accept(again)
		f.accept(third)
		equal(f, "stored", again.Stored(), true)
		equal(f, "the new holder", third.Original.EventID, again.Event.ID)
	},

	"a bad event fails alone, and leaves nothing": func(f *fixture) {
		taken := f.accept(f.event("0"))
		before, bad, after := keyed(f.event("1"), 1, long), keyed(f.event("2"), 2, long), keyed(f.event("3"), 3, long)
		bad.Jobs[0].ID = taken.ID
		f.commit(&store.Batch{Accepts: []*store.Accept{before, bad, after}})
		equal(f, "refused", errors.Is(bad.Err, store.ErrRefused), true)
		equal(f, "the others", before.Stored() && after.Stored(), true)
		equal(f, "rows", []int{f.count("events"), f.count("bodies"), f.count("duplicate_keys")}, []int{3, 3, 2})
		f.expectClaim("0", "1", "3")
	},

	"a replay adds deliveries, and readmits a rejected event": func(f *fixture) {
		a := f.event("kept")
		job := a.Jobs[0]
		a.Event.State, a.Event.Refusal, a.Jobs = model.Rejected, "why", nil
		f.commit(&store.Batch{Accepts: []*store.Accept{a}})
		f.must(a.Err)
		transformed := store.Body{ID: f.NextID(), Data: []byte("changed")}
		job.BodyID, job.Size = transformed.ID, 7
		f.accept(&store.Accept{Event: a.Event, Replay: true, Bodies: []store.Body{transformed}, Jobs: []*store.Job{job}})
		f.expectClaim("changed")
		got, err := f.Event(f.Context(), tenant, a.Event.ID)
		f.must(err)
		equal(f, "state", got.State, model.Accepted)
	},

	"a replay of an event that is gone stores nothing": func(f *fixture) {
		a := f.event("never stored")
		a.Replay = true
		f.accept(a)
		equal(f, "gone", a.Gone, true)
		equal(f, "rows", f.count("deliveries")+f.count("bodies"), 0)
	},

	"ids stay above the stored ones when the clock is behind": func(f *fixture) {
		a := f.event("from the future")
		a.Jobs[0].ID.ID = model.FirstIDAt(time.Now().Add(time.Hour))
		f.accept(a)
		f.must(f.UseSlot(f.Context(), 0))
		equal(f, "above", f.NextID() > a.Jobs[0].ID.ID, true)
	},
}
