// Package metrics gives Prometheus its view of the gateway. No label names a tenant,
// a source, an endpoint or anything else that a user chose, so the series are few and fixed.
package metrics

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/monitor"
	"github.com/hooklab/hooklab/internal/store"
)

// Counters are what this node has done since it started. They observe the intake and the dispatcher.
type Counters struct {
	accepted, duplicates, rejected, planned atomic.Int64
	delivered, dead, circuitOpenings        atomic.Int64

	refusals, attempts, failures *labelled
	attempt, latency, commit     *histogram
}

// NewCounters starts them all at 0.
func NewCounters() *Counters {
	return &Counters{
		refusals: newLabelled(
			"signature_missing", "signature_malformed", "signature_mismatch", "timestamp_stale", "timestamp_future", "unauthorized",
			"source_not_found", "source_paused", "transform_failed", "contract_violation", "idempotency_conflict", "body_too_large",
			"quota_exceeded", "storage_unavailable"),
		attempts: newLabelled(string(model.Succeeded), string(model.Failed), string(model.Interrupted)),
		failures: newLabelled("http_3xx", "http_4xx", "http_429", "http_5xx",
			dispatch.CauseTimeout, dispatch.CauseDNS, dispatch.CauseTLS, dispatch.CauseConnection),
		attempt: newHistogram(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 15, 30, 60),
		latency: newHistogram(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 3600, 21600, 86400),
		commit:  newHistogram(.00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5),
	}
}

// Stored implements intake.Observer.
func (c *Counters) Stored(a *store.Accept) {
	c.planned.Add(int64(len(a.Jobs)))
	switch {
	case a.Replay:
	case a.Event.State == model.Rejected:
		c.rejected.Add(1)
	default:
		c.accepted.Add(1)
	}
}

// Repeated implements intake.Observer.
func (c *Counters) Repeated(*catalog.Source) { c.duplicates.Add(1) }

// Refused implements intake.Observer.
func (c *Counters) Refused(r intake.Refusal) { c.refusals.add(r.Problem.Code) }

// Committed implements dispatch.Observer.
func (c *Counters) Committed(took time.Duration) { c.commit.observe(took) }

// Settled implements dispatch.Observer.
func (c *Counters) Settled(_ *catalog.Endpoint, r *store.Result) {
	if a := r.Attempt; a != nil {
		if c.attempts.add(string(a.Outcome)); a.Outcome != model.Interrupted {
			c.attempt.observe(a.Duration)
		}
		if a.Outcome == model.Failed {
			c.failures.add(causeClass(a.Cause))
		}
	}
	switch r.State {
	case model.Delivered:
		c.delivered.Add(1)
		c.latency.observe(monitor.Latency(r.Job, time.Now()))
	case model.Dead:
		c.dead.Add(1)
	}
}

// causeClass keeps a receiver from making a series for each status that it can think of.
func causeClass(cause string) string {
	if status, ok := strings.CutPrefix(cause, "http_"); ok && status != "" && status != "429" {
		return "http_" + status[:1] + "xx"
	}
	return cause
}

// CircuitChanged implements dispatch.Observer.
func (c *Counters) CircuitChanged(_ *catalog.Endpoint, open bool) {
	if open {
		c.circuitOpenings.Add(1)
	}
}

func (c *Counters) write(p *page) {
	p.counter("hooklab_events_total", "Events that were acknowledged, by result.").
		by("result", map[string]int64{"accepted": c.accepted.Load(), "duplicate": c.duplicates.Load(), "rejected": c.rejected.Load()})
	p.counter("hooklab_refusals_total", "Events that were refused, or kept as rejected, by error code.").by("code", c.refusals.read())
	p.counter("hooklab_deliveries_planned_total", "Deliveries that were queued, for events and replays.").sample(float64(c.planned.Load()))
	p.counter("hooklab_deliveries_total", "Deliveries that ended, by state.").
		by("state", map[string]int64{string(model.Delivered): c.delivered.Load(), string(model.Dead): c.dead.Load()})
	p.counter("hooklab_attempts_total", "Attempts at delivery, by outcome.").by("outcome", c.attempts.read())
	p.counter("hooklab_attempt_failures_total", "Attempts that failed, by cause.").by("cause", c.failures.read())
	p.counter("hooklab_circuit_openings_total", "Times that a circuit opened.").sample(float64(c.circuitOpenings.Load()))
	c.attempt.write(p, "hooklab_attempt_duration_seconds", "How long each attempt took.")
	c.latency.write(p, "hooklab_delivery_latency_seconds", "From an event's arrival, or replay, to its delivery, retries included.")
	c.commit.write(p, "hooklab_commit_duration_seconds", "How long each commit to the database took.")
}
