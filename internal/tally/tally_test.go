package tally_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/tally"
)

func TestQuantilesOfStoredPartsAreWithinFivePercentOfTheTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var all []time.Duration
	var whole, joined tally.Tally
	for range 20 {
		var part tally.Tally
		for range 50 {
			d := time.Duration(math.Pow(10, 4+11*random.Float64())) // 10 µs to 11 days
			all = append(all, d)
			part.Latency.Observe(d)
			part.Delivered++
		}
		whole.Add(&part)
		if err := joined.AddEncoded(part.Encode()); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(whole, joined) || joined.Delivered != 1000 {
		t.Fatalf("stored parts add up to %v, want %v", joined, whole)
	}
	slices.Sort(all)
	for _, q := range []float64{.001, .5, .95, .99, 1} {
		got, _ := joined.Latency.Quantile(q)
		if want := all[int(math.Ceil(q*1000))-1]; math.Abs(float64(got)/float64(want)-1) > .05 {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
	if got, ok := joined.Attempts.Quantile(.5); ok {
		t.Errorf("no samples gave %v", got)
	}
}

func TestATallyCutShortIsAnError(t *testing.T) {
	var whole tally.Tally
	whole.Attempts.Observe(time.Second)
	data := whole.Encode()
	for n := range data {
		if new(tally.Tally).AddEncoded(data[:n]) == nil {
			t.Errorf("%d of %d bytes were taken", n, len(data))
		}
	}
}
