// Package monitor knows how the gateway is doing: its traffic over time, its backlogs,
// its sources' refusals, and the alerts that follow from them.
//
// The path of an event only counts in memory. Chores save, count and judge in the background,
// each within a share of the time. Every node does all of them: they meet in the database.
package monitor

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// closeTime is how long a stop waits for the last counts to be saved.
const closeTime = 3 * time.Second

// Circuits are this node's. The dispatcher has them.
type Circuits interface {
	CircuitOpen(endpoint model.ID) bool
}

// Monitor observes the dispatcher and the intake. It is safe for concurrent use.
type Monitor struct {
	store    *store.Store
	catalog  *catalog.Catalog
	log      *slog.Logger
	intake   *intake.Intake
	circuits Circuits

	traffic  traffic
	census   census
	refusals refusals
	doctor   doctor
	signs    signs
	herald   *chore

	// running ends at Stop.
	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// New makes a Monitor, which only counts until it is started.
func New(s *store.Store, c *catalog.Catalog, log *slog.Logger) *Monitor {
	m := &Monitor{store: s, catalog: c, log: log}
	m.running, m.stop = context.WithCancel(context.Background())
	m.traffic = traffic{unsaved: map[model.ID][]minute{}, saver: newChore("saving statistics", m.saveTraffic, saveTrafficEvery)}
	m.census = census{taken: make(chan struct{}), taker: newChore("counting backlogs", m.takeCensus, 0)}
	m.refusals = refusals{streams: map[streamKey]*stream{}, saver: newChore("saving refusals", m.saveRefusals, saveRefusalsEvery)}
	m.doctor.waiting = make(chan patient, maxPatients)
	m.signs = signs{circuits: map[model.ID]circuitSigns{}, judge: newChore("judging alerts", m.judge, judgeEvery)}
	m.herald = newChore("announcing alerts", m.announce, 0)
	return m
}

// Start starts the chores. Alerts go in through the intake.
func (m *Monitor) Start(in *intake.Intake, circuits Circuits) {
	m.intake, m.circuits = in, circuits
	pruner := newChore("pruning statistics", m.prune, 0)
	for _, c := range []*chore{m.traffic.saver, m.census.taker, m.refusals.saver, m.signs.judge, m.herald, pruner} {
		m.workers.Go(func() { c.run(m.running, m.log) })
	}
	m.workers.Go(m.diagnose)
	m.census.taker.ask()
	pruner.ask()
}

// Stop ends the chores, while the intake still works. Counting goes on.
func (m *Monitor) Stop() {
	m.stop()
	m.workers.Wait()
}

// Close follows the dispatcher's stop, and saves what was counted last. Its alerts are announced by the next node to run.
func (m *Monitor) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTime)
	defer cancel()
	_, trafficErr := m.saveTraffic(ctx)
	_, refusalsErr := m.saveRefusals(ctx)
	if m.circuits == nil {
		return nil
	}
	return errors.Join(trafficErr, refusalsErr, m.judgeCircuits(ctx))
}

// prune drops what is too old to be shown.
func (m *Monitor) prune(ctx context.Context) (time.Duration, error) {
	now := time.Now()
	minutes, err1 := m.store.PruneTallies(ctx, time.Minute, now.Add(-keepMinutes))
	hours, err2 := m.store.PruneTallies(ctx, time.Hour, now.Add(-keepHours))
	refusals, err3 := m.store.PruneRefusals(ctx, now.Add(-keepRefusals))
	if minutes || hours || refusals {
		return time.Millisecond, errors.Join(err1, err2, err3)
	}
	return 10 * time.Minute, errors.Join(err1, err2, err3)
}
