package gate

import "time"

// State is what a gate has learned, for a gate that several processes share. Times are Unix microseconds.
type State struct {
	Rate      float64 `json:"rate,omitempty"` // that NextStart follows from
	NextStart int64   `json:"next_start,omitempty"`
	HeldUntil int64   `json:"held_until,omitempty"`
	Failures  int     `json:"failures,omitempty"`
	Tripped   bool    `json:"tripped,omitempty"`
	ProbeAt   int64   `json:"probe_at,omitempty"`
}

// State leaves out the requests under way, which whoever resumes it must count.
func (g *Gate) State() State {
	return State{g.limits.Rate, micros(g.nextStart), micros(g.heldUntil), g.failures, g.tripped, micros(g.probeAt)}
}

// Resume makes a gate with some requests under way. It cannot tell which is the probe, so a circuit probes only after all have ended.
func Resume(s State, l Limits, open int) *Gate {
	g := &Gate{
		limits: Limits{Rate: s.Rate}, open: open, nextStart: time.UnixMicro(s.NextStart), heldUntil: time.UnixMicro(s.HeldUntil),
		failures: s.Failures, tripped: s.Tripped, probeAt: time.UnixMicro(s.ProbeAt), probing: s.Tripped && open > 0,
	}
	g.SetLimits(l)
	return g
}

func micros(t time.Time) int64 { return max(0, t.UnixMicro()) }
