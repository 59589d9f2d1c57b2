// Package gate decides how many requests an endpoint may be sent: its
// concurrency, its rate, its circuit and its own plea to slow down. It has no clock.
package gate

import (
	"math"
	"time"
)

// slack is how much lateness a rate makes up for, so that timers' delays do not lower it.
const slack = 10 * time.Millisecond

// Limits are an endpoint's settings. A zero Rate or Failures turns that limit off.
type Limits struct {
	Concurrency int
	Rate        float64 // requests a second
	Failures    int     // in a row, to open the circuit
	Pause       time.Duration
}

func (l Limits) interval() time.Duration {
	return max(1, time.Duration(math.Ceil(float64(time.Second)/l.Rate)))
}

// Gate is an endpoint's state.
type Gate struct {
	limits    Limits
	open      int       // requests under way
	nextStart time.Time // by the rate
	heldUntil time.Time // by Retry-After
	failures  int
	tripped   bool
	probeAt   time.Time
	probing   bool
}

// SetLimits changes the limits. Turning the circuit off closes it.
func (g *Gate) SetLimits(l Limits) {
	if l.Rate != g.limits.Rate {
		g.nextStart = time.Time{}
	}
	if g.limits = l; l.Failures == 0 {
		g.failures, g.tripped = 0, false
	}
}

// Open counts the requests under way.
func (g *Gate) Open() int { return g.open }

// Width is the most requests that can be open: the concurrency, or more just after that was lowered.
func (g *Gate) Width() int { return max(g.limits.Concurrency, g.open) }

// Tripped reports whether the circuit is open.
func (g *Gate) Tripped() bool { return g.tripped }

// Shut reports whether the endpoint is being left alone, by its circuit or at its own request.
func (g *Gate) Shut(now time.Time) bool {
	return now.Before(g.heldUntil) || g.tripped && (g.probing || now.Before(g.probeAt))
}

// Room says how many requests may start within the given time. If there is no
// room, at says when to ask again; it is zero if a request has to end first.
func (g *Gate) Room(now time.Time, within time.Duration) (n int, at time.Time) {
	n = max(0, g.limits.Concurrency-g.open)
	switch {
	case now.Before(g.heldUntil):
		return 0, g.heldUntil
	case g.tripped && g.probing:
		return 0, time.Time{}
	case g.tripped && now.Before(g.probeAt):
		return 0, g.probeAt
	case g.tripped:
		n = min(n, 1)
	}
	if g.limits.Rate == 0 || n == 0 {
		return n, time.Time{}
	}
	ahead := now.Add(within).Sub(g.earliest(now))
	if ahead < 0 {
		return 0, g.nextStart.Add(-within)
	}
	return min(n, 1+int(ahead/g.limits.interval())), time.Time{}
}

func (g *Gate) earliest(now time.Time) time.Time {
	if floor := now.Add(-slack); g.nextStart.Before(floor) {
		return floor
	}
	return g.nextStart
}

// Start counts a request for which there was room, and reports whether it is the circuit's probe.
func (g *Gate) Start(now time.Time) (probe bool) {
	g.open++
	if g.limits.Rate > 0 {
		g.nextStart = g.earliest(now).Add(g.limits.interval())
	}
	g.probing = g.probing || g.tripped
	return g.tripped
}

// Verdict is what a request showed about its endpoint.
type Verdict int

// The verdicts.
const (
	Unknown Verdict = iota // it was not sent
	Up                     // it succeeded, or failed for good
	Down                   // it failed in a way that is retried
)

// End counts a request as over, and reports whether that opened or closed the circuit.
func (g *Gate) End(now time.Time, probe bool, verdict Verdict) (changed bool) {
	g.open--
	if probe {
		g.probing = false
	}
	was := g.tripped
	switch {
	case g.limits.Failures == 0 || verdict == Unknown || g.tripped && !probe:
	case verdict == Up:
		g.failures, g.tripped = 0, false
	default:
		if g.failures++; g.tripped || g.failures >= g.limits.Failures {
			g.tripped, g.probeAt = true, now.Add(g.limits.Pause)
		}
	}
	return g.tripped != was
}

// Hold lets nothing start before the given time.
func (g *Gate) Hold(until time.Time) {
	if until.After(g.heldUntil) {
		g.heldUntil = until
	}
}

// Urge ends a hold and the circuit's pause, for a person who asks for a try now.
func (g *Gate) Urge() { g.heldUntil, g.probeAt = time.Time{}, time.Time{} }
