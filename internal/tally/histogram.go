package tally

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// binsPerDoubling keeps a quantile within 4.5% of the true one.
const binsPerDoubling = 8

// Histogram counts durations, from a microsecond up. It holds only the bins in use, in order.
type Histogram []bin

type bin struct{ index, count int64 }

// Observe counts a duration.
func (h *Histogram) Observe(d time.Duration) {
	h.add(bin{int64(math.Round(binsPerDoubling * math.Log2(float64(max(d, time.Microsecond))/1e3))), 1})
}

func (h *Histogram) add(b bin) {
	if i, found := slices.BinarySearchFunc(*h, b.index, func(b bin, index int64) int { return cmp.Compare(b.index, index) }); found {
		(*h)[i].count += b.count
	} else {
		*h = slices.Insert(*h, i, b)
	}
}

// Quantile gives the least duration that the share q of all did not exceed. It is false without samples.
func (h Histogram) Quantile(q float64) (time.Duration, bool) {
	var total, seen int64
	for _, b := range h {
		total += b.count
	}
	for _, b := range h {
		if seen += b.count; float64(seen) >= q*float64(total) {
			return time.Duration(1e3 * math.Exp2(float64(b.index)/binsPerDoubling)), true
		}
	}
	return 0, false
}
