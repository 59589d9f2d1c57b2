package quota

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

// memory is a Store that works under a fake clock, and can fail.
type memory struct {
	mu      sync.Mutex
	last    model.ID
	rows    map[[2]int64]store.Usage // by process and minute
	open    int64
	calls   int
	failure error
}

func (m *memory) with(change func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.calls++; m.failure == nil {
		change()
	}
	return m.failure
}

func (m *memory) fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failure = err
}

func (m *memory) NextID() model.ID {
	m.last++
	return m.last
}

func (m *memory) SaveUsage(_ context.Context, process model.ID, totals []store.Usage, _ int64) error {
	return m.with(func() {
		for _, u := range totals {
			m.rows[[2]int64{int64(process), u.Minute}] = u
		}
	})
}

func (m *memory) OthersUsage(_ context.Context, process model.ID, _ string, _ int64) (others []store.Usage, err error) {
	err = m.with(func() {
		for key, u := range m.rows {
			if key[0] != int64(process) {
				others = append(others, u)
			}
		}
	})
	return others, err
}

func (m *memory) OpenDeliveries(context.Context, string) (open int64, err error) {
	err = m.with(func() { open = m.open })
	return open, err
}

func inBubble(t *testing.T, q catalog.Quota, test func(t *testing.T, m *memory, tenant *catalog.Tenant)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &memory{rows: map[[2]int64]store.Usage{}}, &catalog.Tenant{Name: "t", Quota: q})
	})
}

// send gives how long the event was told to wait, or 0 if it was taken.
func send(t *testing.T, k *Keeper, tenant *catalog.Tenant, cost Cost) time.Duration {
	t.Helper()
	r, err := k.Reserve(tenant, cost)
	if err == nil {
		r.Settle(true)
		return 0
	}
	p, _ := errors.AsType[*problem.Error](err)
	if p == nil || p.Code != Code || p.RetryAfter <= 0 {
		t.Fatalf("got %v", err)
	}
	return p.RetryAfter
}

var oneEvent = Cost{Events: 1, Bytes: 10, Deliveries: 1}

func TestTheHourSlidesAndRetryAfterSaysWhenThereIsRoom(t *testing.T) {
	for _, q := range []catalog.Quota{{EventsPerHour: 2}, {BytesPerHour: 29}} {
		inBubble(t, q, func(t *testing.T, m *memory, tenant *catalog.Tenant) {
			k := New(m)
			for i, step := range []struct{ after, wait time.Duration }{
				{0, 0}, {20 * time.Minute, 0}, {30 * time.Second, 39*time.Minute + 30*time.Second},
				{39*time.Minute + 29*time.Second, time.Second}, {time.Second, 0}, {0, 20 * time.Minute},
			} {
				time.Sleep(step.after)
				if wait := send(t, k, tenant, oneEvent); wait != step.wait {
					t.Errorf("%+v, step %d: told to wait %v, want %v", q, i, wait, step.wait)
				}
			}
		})
	}
}

func TestNodesShareAQuotaWithinASecond(t *testing.T) {
	inBubble(t, catalog.Quota{EventsPerHour: 3}, func(t *testing.T, m *memory, tenant *catalog.Tenant) {
		a, b := New(m), New(m)
		if send(t, a, tenant, oneEvent)+send(t, b, tenant, oneEvent)+send(t, a, tenant, oneEvent) != 0 {
			t.Error("refused within the quota")
		}
		time.Sleep(time.Second)
		if send(t, a, tenant, oneEvent) == 0 || send(t, b, tenant, oneEvent) == 0 {
			t.Error("a node has not heard of the other's events")
		}
	})
}

func TestAnEventWaitsForTheCommitsThatDecideItsRoom(t *testing.T) {
	for _, stored := range []bool{true, false} {
		inBubble(t, catalog.Quota{EventsPerHour: 1}, func(t *testing.T, m *memory, tenant *catalog.Tenant) {
			k := New(m)
			first, _ := k.Reserve(tenant, oneEvent)
			second := make(chan time.Duration)
			go func() { second <- send(t, k, tenant, oneEvent) }()
			synctest.Wait()
			if first.Settle(stored); (<-second > 0) != stored {
				t.Errorf("the second event had the wrong answer, with the first stored: %v", stored)
			}
		})
	}
}

func TestTheBacklogIsCountedAgainBeforeARefusal(t *testing.T) {
	inBubble(t, catalog.Quota{Backlog: 2}, func(t *testing.T, m *memory, tenant *catalog.Tenant) {
		k := New(m)
		for i, step := range []struct {
			open, deliveries int64
			taken            bool
		}{{0, 5, true}, {1, 1, true}, {2, 1, false}, {2, 0, true}, {1, 2, false}, {1, 1, true}} {
			time.Sleep(time.Millisecond)
			if m.open = step.open; (send(t, k, tenant, Cost{Deliveries: step.deliveries}) == 0) != step.taken {
				t.Errorf("step %d: %+v went the other way", i, step)
			}
		}
	})
}

func TestCountsOutlastAnOutageAndARestart(t *testing.T) {
	inBubble(t, catalog.Quota{EventsPerHour: 2}, func(t *testing.T, m *memory, tenant *catalog.Tenant) {
		k, down := New(m), errors.New("down")
		send(t, k, tenant, oneEvent)
		m.fail(down)
		time.Sleep(2 * time.Minute)
		if _, err := k.Reserve(tenant, oneEvent); !errors.Is(err, down) {
			t.Errorf("without its store it gave %v", err)
		}
		m.fail(nil)
		time.Sleep(time.Second)
		send(t, k, tenant, oneEvent)
		if err := k.Close(); err != nil || send(t, New(m), tenant, oneEvent) == 0 {
			t.Errorf("the next process started afresh; closing gave %v", err)
		}
	})
}

func TestNoQuotaCostsNothing(t *testing.T) {
	inBubble(t, catalog.Quota{}, func(t *testing.T, m *memory, tenant *catalog.Tenant) {
		k := New(m)
		allocations := testing.AllocsPerRun(100, func() {
			r, _ := k.Reserve(tenant, oneEvent)
			r.Settle(true)
		})
		if time.Sleep(time.Hour); allocations > 0 || m.calls > 0 {
			t.Errorf("%v allocations and %d calls to the store", allocations, m.calls)
		}
	})
}
