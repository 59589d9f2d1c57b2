package gate

import (
	"testing"
	"time"
)

var start = time.Unix(1_800_000_000, 0)

func newGate(l Limits) *Gate {
	g := &Gate{}
	g.SetLimits(l)
	return g
}

func expectRoom(t *testing.T, g *Gate, now time.Time, want int, wantAt time.Time) {
	t.Helper()
	if n, at := g.Room(now, 0); n != want || !at.Equal(wantAt) {
		t.Fatalf("room is %d, then at %v; want %d, then at %v", n, at, want, wantAt)
	}
}

func TestConcurrency(t *testing.T) {
	g := newGate(Limits{Concurrency: 2})
	g.Start(start)
	expectRoom(t, g, start, 1, time.Time{})
	g.Start(start)
	expectRoom(t, g, start, 0, time.Time{})
	g.End(start, false, Down)
	expectRoom(t, g, start, 1, time.Time{})
}

func TestRateIsKeptDespiteLateTimers(t *testing.T) {
	for _, rate := range []float64{0.5, 50, 5000} {
		g, started := newGate(Limits{Concurrency: 1000, Rate: rate}), 0
		for now := start; now.Before(start.Add(10 * time.Second)); {
			if n, at := g.Room(now, 0); n == 0 {
				now = at.Add(3 * time.Millisecond)
				continue
			}
			g.End(now, g.Start(now), Up)
			started++
		}
		if want := int(10 * rate); started < want-1 || started > want+1+int(rate*slack.Seconds()) {
			t.Errorf("%v a second started %d in 10 s", rate, started)
		}
	}
}

func TestIdleTimeEarnsNoBurst(t *testing.T) {
	g := newGate(Limits{Concurrency: 100, Rate: 10})
	g.End(start, g.Start(start), Up)
	expectRoom(t, g, start.Add(time.Hour), 1, time.Time{})
}

func TestCircuit(t *testing.T) {
	g := newGate(Limits{Concurrency: 10, Failures: 2, Pause: time.Minute})
	try := func(now time.Time, v Verdict, wantChange bool) {
		t.Helper()
		if changed := g.End(now, g.Start(now), v); changed != wantChange {
			t.Fatalf("changed is %v", changed)
		}
	}
	try(start, Down, false)
	try(start, Up, false)
	try(start, Down, false)
	straggler := g.Start(start)
	try(start, Down, true)
	if g.End(start, straggler, Up) {
		t.Fatal("a request from before the circuit opened closed it")
	}
	first := start.Add(time.Minute)
	expectRoom(t, g, start, 0, first)

	expectRoom(t, g, first, 1, time.Time{})
	probe := g.Start(first)
	expectRoom(t, g, first, 0, time.Time{})
	g.End(first, probe, Down)
	second := first.Add(time.Minute)
	expectRoom(t, g, first, 0, second)

	try(second, Unknown, false)
	try(second, Up, true)
	expectRoom(t, g, second, 10, time.Time{})
}

func TestHoldAndUrge(t *testing.T) {
	g := newGate(Limits{Concurrency: 3})
	g.Hold(start.Add(time.Minute))
	g.Hold(start.Add(time.Second))
	expectRoom(t, g, start, 0, start.Add(time.Minute))
	g.Urge()
	expectRoom(t, g, start, 3, time.Time{})
}
