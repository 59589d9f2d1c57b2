// Package quota keeps tenants within their events and bytes per hour, and their backlog.
//
// A node counts what it takes in itself, so alone it is exact. It saves its counts a few
// times a second while they change, and reads the other nodes' when it next needs them.
package quota

import (
	"context"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// Code is the code of every refusal.
const Code = "quota_exceeded"

const (
	// Together these bound how late a node learns of another's events.
	saveDelay = 250 * time.Millisecond
	freshFor  = 500 * time.Millisecond

	storeTimeout = 5 * time.Second
)

// Store keeps the counts.
type Store interface {
	NextID() model.ID
	SaveUsage(ctx context.Context, process model.ID, totals []store.Usage, oldest int64) error
	OthersUsage(ctx context.Context, process model.ID, tenant string, oldest int64) ([]store.Usage, error)
	OpenDeliveries(ctx context.Context, tenant string) (int64, error)
}

// Cost is an amount of each thing that a quota limits.
type Cost struct{ Events, Bytes, Deliveries int64 }

func (c Cost) plus(d Cost, times int64) Cost {
	return Cost{c.Events + times*d.Events, c.Bytes + times*d.Bytes, c.Deliveries + times*d.Deliveries}
}

// Keeper is safe for concurrent use.
type Keeper struct {
	store   Store
	process model.ID

	saving sync.Mutex // totals must reach the store in order

	mu       sync.Mutex
	accounts map[string]*account
	unsaved  map[*account]bool
	timer    *time.Timer // set while a save is due
	closed   bool
}

// New makes a Keeper, which does nothing until a tenant with a quota sends an event.
func New(s Store) *Keeper {
	return &Keeper{store: s, process: s.NextID(), accounts: map[string]*account{}, unsaved: map[*account]bool{}}
}

// Reservation holds room for an event until its commit has ended. The zero one holds nothing.
type Reservation struct {
	account *account
	cost    Cost
	hourly  bool
}

// Reserve finds room for an event, and the caller must Settle it. The error is a 429
// problem if there is none, and otherwise the store's.
//
// Only stored events are grounds for a refusal. So the original of a refused duplicate can be looked up.
func (k *Keeper) Reserve(t *catalog.Tenant, cost Cost) (Reservation, error) {
	if t == nil || t.Quota == (catalog.Quota{}) {
		return Reservation{}, nil
	}
	a := k.account(t.Name)
	if err := a.reserve(t.Quota, cost); err != nil {
		return Reservation{}, err
	}
	return Reservation{a, cost, hourly(t.Quota)}, nil
}

// Settle charges the event if it was stored, and otherwise gives its room back.
func (r Reservation) Settle(stored bool) {
	if r.account == nil {
		return
	}
	if r.account.settle(r, stored); stored && r.hourly {
		r.account.keeper.saveSoon(r.account)
	}
}

// Used gives what counts against a tenant's quota now. What has no limit is not counted.
func (k *Keeper) Used(t *catalog.Tenant) (Cost, error) {
	a := k.account(t.Name)
	a.mu.Lock()
	defer a.mu.Unlock()
	err := a.refresh(t.Quota)
	return a.used(time.Now()), err
}

func hourly(q catalog.Quota) bool { return q.EventsPerHour > 0 || q.BytesPerHour > 0 }

func (k *Keeper) account(tenant string) *account {
	k.mu.Lock()
	defer k.mu.Unlock()
	a := k.accounts[tenant]
	if a == nil {
		a = &account{keeper: k, tenant: tenant}
		a.settled.L = &a.mu
		k.accounts[tenant] = a
	}
	return a
}

func (k *Keeper) saveSoon(a *account) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.unsaved[a] = true; k.timer == nil && !k.closed {
		// A failed save is tried again, and the dispatcher logs the outage.
		k.timer = time.AfterFunc(saveDelay, func() { _ = k.save() })
	}
}

func (k *Keeper) save() error {
	k.saving.Lock()
	defer k.saving.Unlock()
	k.mu.Lock()
	unsaved := k.unsaved
	k.unsaved, k.timer = map[*account]bool{}, nil
	k.mu.Unlock()
	if len(unsaved) == 0 {
		return nil
	}

	var totals []store.Usage
	for a := range unsaved {
		totals = append(totals, a.unsaved()...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	if err := k.store.SaveUsage(ctx, k.process, totals, oldestMinute(time.Now())); err != nil {
		for a := range unsaved {
			k.saveSoon(a)
		}
		return err
	}
	for _, total := range totals {
		k.account(total.Tenant).saved(total.Minute)
	}
	return nil
}

// Close saves the last counts. It follows the last Settle.
func (k *Keeper) Close() error {
	k.mu.Lock()
	if k.closed = true; k.timer != nil {
		k.timer.Stop()
	}
	k.mu.Unlock()
	err := k.save()
	k.mu.Lock()
	defer k.mu.Unlock()
	clear(k.unsaved)
	return err
}
