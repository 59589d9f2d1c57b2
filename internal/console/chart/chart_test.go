package chart

import (
	"math"
	"slices"
	"testing"
)

func TestShapes(t *testing.T) {
	for name, c := range map[string]struct {
		plot Plot
		top  float64
		want []string
	}{
		"bars stack, and a small one stays visible": {
			Bars(Series{Values: []float64{300, 0}}, Series{Values: []float64{1, 100}}), 400,
			[]string{"M70.0 100.0h360.0v-75.0h-360.0z", "M70.0 25.0h360.0v-1.5h-360.0zM570.0 100.0h360.0v-25.0h-360.0z"},
		},
		"nothing to show": {Bars(Series{Values: []float64{0}}), 2, []string{""}},
		"a line has a gap": {
			Lines(Series{Values: []float64{5, 10, math.NaN(), 0}}), 10, []string{"M50.0 50.0H125.0L375.0 0.0M800.0 100.0H875.0"},
		},
	} {
		var got []string
		for _, shape := range c.plot.Shapes {
			got = append(got, shape.Path)
		}
		if c.plot.Top != c.top || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q up to %v", name, got, c.plot.Top)
		}
	}
}

func TestALinkJoinsTheMiddlesOfCentredBoxes(t *testing.T) {
	if got := Link(Place{0, 1}, Place{2, 3}, 3); got != "M0 90C50 90 50 150 100 150" {
		t.Errorf("got %s", got)
	}
}
