package monitor

import (
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/tally"
)

// Stored implements intake.Observer.
func (m *Monitor) Stored(a *store.Accept) {
	m.logEvent(a)
	count := func(t *tally.Tally) { t.Events++ }
	now := time.Now()
	if !a.Replay {
		m.traffic.count(m.tenantID(a.Event.Tenant), now, count)
	}
	for _, job := range a.Jobs {
		m.traffic.count(job.Endpoint, now, count)
	}
}

// Repeated implements intake.Observer.
func (m *Monitor) Repeated(s *catalog.Source) {
	m.traffic.count(m.tenantID(s.Tenant), time.Now(), func(t *tally.Tally) { t.Duplicates++ })
}

// Refused implements intake.Observer.
func (m *Monitor) Refused(r intake.Refusal) {
	if r.Source != nil {
		now := time.Now()
		m.traffic.count(m.tenantID(r.Source.Tenant), now, func(t *tally.Tally) { t.Refused++ })
		m.record(r, now)
	}
}

// Committed implements dispatch.Observer.
func (*Monitor) Committed(time.Duration) {}

// Settled implements dispatch.Observer.
func (m *Monitor) Settled(e *catalog.Endpoint, r *store.Result) {
	m.logResult(e, r)
	now := time.Now()
	count := func(t *tally.Tally) {
		if a := r.Attempt; a != nil && a.Outcome != model.Interrupted {
			if t.Attempts.Observe(a.Duration); a.Outcome == model.Failed {
				t.Failed++
			}
		}
		switch r.State {
		case model.Delivered:
			t.Delivered++
			t.Latency.Observe(Latency(r.Job, now))
		case model.Dead:
			t.Dead++
		}
	}
	m.traffic.count(e.ID, now, count)
	m.traffic.count(m.tenantID(e.Tenant), now, count)

	switch {
	case r.State == model.Dead:
		m.noteDeath(e.ID)
	case r.State == model.Delivered && e.Circuit.Failures > 0 && r.Attempt != nil:
		// A restart or a move to another node closes a circuit without a word.
		m.signs.noteCircuit(e.ID, false, r.Attempt.At)
	}
}

// CircuitChanged implements dispatch.Observer.
func (m *Monitor) CircuitChanged(e *catalog.Endpoint, open bool) {
	m.log.Warn("circuit changed", "tenant", e.Tenant, "endpoint", e.Name, "open", open)
	m.signs.noteCircuit(e.ID, open, time.Now())
}

// Latency is how long a delivery has taken since its event came, or since it was replayed.
func Latency(job *store.Job, now time.Time) time.Duration {
	since := job.Event.ReceivedAt
	if planned := job.ID.ID.Time(); planned.Sub(since) > time.Second {
		since = planned
	}
	return max(0, now.Sub(since))
}

func (m *Monitor) tenantID(name string) model.ID {
	if t := m.catalog.Tenant(name); t != nil {
		return t.ID
	}
	return 0
}
