package quota

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	// A backlog is counted again no sooner than this many times what counting it took.
	countSpacing = 10
	// A count this quick is worth making before any refusal that it might prevent.
	quickCount = 5 * time.Millisecond
)

// account is one tenant's use. Its lock is held while it reads the store, which holds up no other tenant.
type account struct {
	keeper *Keeper
	tenant string

	mu       sync.Mutex
	settled  sync.Cond
	reserved Cost

	own, others []store.Usage // own is oldest first
	savedBefore int64         // own's minutes before this one are in the store
	othersRead  reading

	// The backlog is at most what was counted and what this node has added since.
	counted, added int64
	backlogRead    reading
}

// reading is the last time that the store was asked something. Its failure is remembered
// too, so that those who wait for the lock do not each wait for the store in turn.
type reading struct {
	at   time.Time
	took time.Duration
	err  error
}

func read(ask func(context.Context) error) reading {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	began := time.Now()
	if err := ask(ctx); err != nil {
		return reading{at: time.Now(), err: err}
	}
	return reading{at: time.Now(), took: time.Since(began)}
}

func (r reading) rested() bool { return time.Since(r.at) > countSpacing*r.took }

func (r reading) stale() bool { return time.Since(r.at) >= freshFor }

func (a *account) reserve(q catalog.Quota, cost Cost) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		if err := a.refresh(q); err != nil {
			return err
		}
		now := time.Now()
		used := a.used(now)
		if exceeded(q, used, cost) == backlog && (a.backlogRead.rested() || a.added > 0 && a.backlogRead.took < quickCount) {
			if a.countBacklog(); a.backlogRead.err != nil {
				return a.backlogRead.err
			}
			used = a.used(now)
		}
		if which := exceeded(q, used, cost); which != none {
			return a.refusal(which, q, cost, now)
		}
		if exceeded(q, used.plus(a.reserved, 1), cost) == none {
			a.reserved = a.reserved.plus(cost, 1)
			return nil
		}
		// Whether there is room depends on commits under way, which may turn out to be duplicates.
		a.settled.Wait()
	}
}

func (a *account) settle(r Reservation, stored bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.settled.Broadcast()
	if a.reserved = a.reserved.plus(r.cost, -1); !stored {
		return
	}
	if a.added += r.cost.Deliveries; !r.hourly {
		return
	}
	if now := time.Now(); len(a.own) == 0 || a.own[len(a.own)-1].Minute < minute(now) {
		a.own = slices.DeleteFunc(a.own, func(u store.Usage) bool { return u.Minute < oldestMinute(now) })
		a.own = append(a.own, store.Usage{Tenant: a.tenant, Minute: minute(now)})
	}
	last := &a.own[len(a.own)-1]
	last.Events, last.Bytes = last.Events+r.cost.Events, last.Bytes+r.cost.Bytes
}

// refresh reads what the quota needs and is no longer fresh.
func (a *account) refresh(q catalog.Quota) error {
	if hourly(q) {
		if a.othersRead.stale() {
			a.othersRead = read(func(ctx context.Context) (err error) {
				a.others, err = a.keeper.store.OthersUsage(ctx, a.keeper.process, a.tenant, oldestMinute(time.Now()))
				return err
			})
		}
		if a.othersRead.err != nil {
			return a.othersRead.err
		}
	}
	if q.Backlog == 0 {
		return nil
	}
	if a.backlogRead.stale() && a.backlogRead.rested() {
		a.countBacklog()
	}
	return a.backlogRead.err
}

func (a *account) countBacklog() {
	a.backlogRead = read(func(ctx context.Context) (err error) {
		a.added = 0
		a.counted, err = a.keeper.store.OpenDeliveries(ctx, a.tenant)
		return err
	})
}

// used is what counts at a time, which may be in the future.
func (a *account) used(at time.Time) Cost {
	used, oldest := Cost{Deliveries: a.counted + a.added}, oldestMinute(at)
	for _, minutes := range [...][]store.Usage{a.own, a.others} {
		for _, u := range minutes {
			if u.Minute >= oldest {
				used.Events, used.Bytes = used.Events+u.Events, used.Bytes+u.Bytes
			}
		}
	}
	return used
}

func (a *account) unsaved() []store.Usage {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.own), func(u store.Usage) bool { return u.Minute < a.savedBefore })
}

// saved notes that a minute was saved. That one may have grown since, but none before it.
func (a *account) saved(minute int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.savedBefore = max(a.savedBefore, minute)
}

func minute(t time.Time) int64 { return t.Unix() / 60 }

// oldestMinute starts the hour that ends with the current minute.
func oldestMinute(now time.Time) int64 { return minute(now) - 59 }
