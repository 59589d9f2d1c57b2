package retry

import (
	"testing"
	"time"
)

func TestTemporary(t *testing.T) {
	for status, want := range map[int]bool{408: true, 425: true, 429: true, 500: true, 599: true, 200: false, 302: false, 400: false, 404: false, 410: false} {
		if Temporary(status) != want {
			t.Errorf("Temporary(%d) = %v", status, !want)
		}
	}
}

func TestWait(t *testing.T) {
	schedule := []time.Duration{10 * time.Second, 2 * time.Hour}
	for _, c := range []struct {
		name   string
		n      int
		asked  time.Duration
		chance float64
		want   time.Duration
	}{
		{"as planned", 1, 0, 0, 10 * time.Second},
		{"jitter only lengthens", 1, 0, 0.5, 11 * time.Second},
		{"Retry-After lengthens", 1, 2 * time.Minute, 0.5, 2 * time.Minute},
		{"Retry-After never shortens", 2, time.Second, 0, 2 * time.Hour},
		{"by an hour at most", 1, 1000 * time.Hour, 0, time.Hour + 10*time.Second},
		{"used up", 3, time.Minute, 0, 0},
	} {
		if got, ok := Wait(schedule, c.n, c.asked, c.chance); got != c.want || ok != (c.want > 0) {
			t.Errorf("%s: got %v, %v", c.name, got, ok)
		}
	}
}

func TestAfter(t *testing.T) {
	now := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, " 7 ": 7 * time.Second, "Sat, 02 Jan 2027 03:05:05 GMT": time.Minute,
		"Sat, 02 Jan 2027 03:00:00 GMT": 0, "-1": 0, "1.5": 0, "soon": 0, "": 0,
	} {
		if got := After(value, now); got != want {
			t.Errorf("After(%q) = %v, want %v", value, got, want)
		}
	}
	if got := After("99999999999999999999999999", now); got < MaxDelay {
		t.Errorf("a huge number gave %v", got)
	}
}
