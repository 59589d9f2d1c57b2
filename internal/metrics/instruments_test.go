package metrics

import (
	"strconv"
	"testing"
	"time"
)

func TestAHistogramsBucketsAreCumulativeAndIncludeTheirBound(t *testing.T) {
	h, p := newHistogram(.5, 1), new(page)
	for _, d := range []time.Duration{0, time.Second / 2, time.Second, time.Minute} {
		h.observe(d)
	}
	h.write(p, "t_seconds", "Time.")
	const want = `# HELP t_seconds Time.
# TYPE t_seconds histogram
t_seconds_bucket{le="0.5"} 2
t_seconds_bucket{le="1"} 3
t_seconds_bucket{le="+Inf"} 4
t_seconds_sum 61.5
t_seconds_count 4
`
	if string(p.text) != want {
		t.Errorf("got\n%s", p.text)
	}
}

func TestACountersSeriesAreBounded(t *testing.T) {
	l := newLabelled()
	for i := range 3 * maxLabels {
		l.add(strconv.Itoa(i))
	}
	l.add("0")
	if got := l.read(); len(got) != maxLabels+1 || got[otherLabel] != 2*maxLabels || got["0"] != 2 {
		t.Errorf("got %v", got)
	}
}
