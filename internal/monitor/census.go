package monitor

import (
	"context"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	// censusEvery finds what no event on this node shows: a backlog ageing, or another node's work.
	censusEvery = 15 * time.Second
	// Unasked, the census rests idleFactor times as long as it took.
	idleFactor = 200
	// smallCensus is the most rows that one may have counted for a reader to wait for the next.
	smallCensus = 20_000
	// readerPatience bounds that wait.
	readerPatience = 250 * time.Millisecond
)

// Load is what waits at an endpoint, or at several.
type Load struct{ Backlog, Dead store.Pile }

func (l Load) plus(other Load) Load {
	return Load{l.Backlog.Plus(other.Backlog), l.Dead.Plus(other.Dead)}
}

// Age is how long the oldest open delivery has been queued, or 0.
func (l Load) Age() time.Duration {
	if l.Backlog.Count == 0 {
		return 0
	}
	return max(0, time.Since(time.UnixMilli(l.Backlog.Since)))
}

// Census is the load of every endpoint in the catalog, on all nodes. It is immutable.
//
// It is a count of the rows themselves, so it costs an event nothing, and no crash can make it drift.
type Census struct {
	At        time.Time // when the count began
	Endpoints map[model.ID]Load
	Tenants   map[string]Load
	// Total includes what waits for endpoints that were deleted or have left the file, which nothing else would show.
	Total Load

	took time.Duration
}

type census struct {
	taker *chore

	mu   sync.Mutex
	last *Census
	// taken is closed when a count ends, and err is how the last one did.
	taken chan struct{}
	err   error
}

func (c *census) latest() (*Census, <-chan struct{}, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last, c.taken, c.err
}

// Recount has a census taken soon, and alerts judged by it.
func (m *Monitor) Recount() { m.census.taker.ask() }

// Census gives a new count if that is quick. Otherwise it gives the last, and has a new one taken.
func (m *Monitor) Census(ctx context.Context) (*Census, error) {
	asked, patience := time.Now(), time.After(readerPatience)
	m.census.taker.ask()
	for {
		last, taken, err := m.census.latest()
		switch {
		case last == nil && err != nil:
			return nil, err
		case last != nil && (err != nil || last.Total.Backlog.Count+last.Total.Dead.Count > smallCensus || !last.At.Before(asked) || time.Since(asked) >= readerPatience):
			return last, nil
		}
		select {
		case <-taken:
		case <-patience:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m *Monitor) takeCensus(ctx context.Context) (time.Duration, error) {
	c, err := m.count(ctx)
	m.census.mu.Lock()
	defer m.census.mu.Unlock()
	close(m.census.taken)
	if m.census.taken, m.census.err = make(chan struct{}), err; err != nil {
		return 0, err
	}
	m.census.last = c
	m.signs.judge.ask()
	return max(min(censusEvery, m.catalog.Settings().BacklogAge/4), min(idleFactor*c.took, 5*time.Minute)), nil
}

func (m *Monitor) count(ctx context.Context) (*Census, error) {
	c := &Census{At: time.Now(), Endpoints: map[model.ID]Load{}, Tenants: map[string]Load{}}
	backlogs, err := m.store.Backlogs(ctx)
	if err != nil {
		return nil, err
	}
	dead, err := m.store.DeadLetterPiles(ctx)
	if err != nil {
		return nil, err
	}
	add := func(endpoint model.ID, load Load) {
		c.Total = c.Total.plus(load)
		if e := m.catalog.EndpointByID(endpoint); e != nil {
			c.Endpoints[endpoint], c.Tenants[e.Tenant] = c.Endpoints[endpoint].plus(load), c.Tenants[e.Tenant].plus(load)
		}
	}
	for endpoint, pile := range backlogs {
		add(endpoint, Load{Backlog: pile})
	}
	for endpoint, pile := range dead {
		add(endpoint, Load{Dead: pile})
	}
	c.took = time.Since(c.At)
	return c, nil
}

// noteDeath has an endpoint's first dead letter noticed now, rather than at the next census.
func (m *Monitor) noteDeath(endpoint model.ID) {
	if last, _, _ := m.census.latest(); last == nil || last.Endpoints[endpoint].Dead.Count == 0 {
		m.census.taker.ask()
	}
}
