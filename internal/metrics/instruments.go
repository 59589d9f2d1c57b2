package metrics

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// maxLabels bounds a counter's series, whatever is counted. Past it, new values count as otherLabel.
const (
	maxLabels  = 100
	otherLabel = "other"
)

// labelled is a counter for each value of one label.
type labelled struct {
	mu     sync.Mutex
	counts map[string]int64
}

// newLabelled starts the usual values at 0, since Prometheus sees no increase in a series that is born at 1.
func newLabelled(usual ...string) *labelled {
	l := &labelled{counts: map[string]int64{}}
	for _, value := range usual {
		l.counts[value] = 0
	}
	return l
}

func (l *labelled) add(value string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.counts[value]; !known && len(l.counts) >= maxLabels {
		value = otherLabel
	}
	l.counts[value]++
}

func (l *labelled) read() map[string]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.counts)
}

// histogram counts durations, in seconds.
type histogram struct {
	bounds []float64

	mu     sync.Mutex
	counts []int64 // one for each bound, and one for all that is longer
	sum    float64
}

func newHistogram(bounds ...float64) *histogram {
	return &histogram{bounds: bounds, counts: make([]int64, len(bounds)+1)}
}

func (h *histogram) observe(d time.Duration) {
	seconds := d.Seconds()
	i, _ := slices.BinarySearch(h.bounds, seconds)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counts[i]++
	h.sum += seconds
}

func (h *histogram) write(p *page, name, help string) {
	h.mu.Lock()
	counts, sum := slices.Clone(h.counts), h.sum
	h.mu.Unlock()
	p.family(name, "histogram", help)
	var total int64
	for i, n := range counts {
		bound := "+Inf"
		if i < len(h.bounds) {
			bound = number(h.bounds[i])
		}
		total += n
		p.part("_bucket", float64(total), "le", bound)
	}
	p.part("_sum", sum)
	p.part("_count", float64(total))
}
