// Package chart works out the shapes of the console's pictures, for templates to write as SVG.
package chart

import (
	"fmt"
	"math"
	"strings"
)

// The size of a chart's viewBox, which is stretched to fit.
const (
	Width  = 1000.0
	Height = 100.0
)

// leastBar keeps one failure visible beside a million successes.
const leastBar = 1.5

// Series is one value for each step. NaN is a step without any.
type Series struct {
	Label, Class string
	Values       []float64
}

// Shape is a Series as the d of a path.
type Shape struct{ Label, Class, Path string }

// Plot is series drawn to one scale, from 0 to Top.
type Plot struct {
	Top    float64
	Shapes []Shape
}

// Bars stacks series of counts.
func Bars(series ...Series) Plot {
	stacks := make([]float64, len(series[0].Values))
	highest := 0.0
	for _, s := range series {
		for i, value := range s.Values {
			stacks[i] += value
			highest = max(highest, stacks[i])
		}
	}
	plot := Plot{Top: roundUp(max(highest, 2))}
	clear(stacks)
	step := Width / float64(len(stacks))
	for _, s := range series {
		var path strings.Builder
		for i, value := range s.Values {
			if value > 0 {
				height := max(value/plot.Top*Height, leastBar)
				fmt.Fprintf(&path, "M%.1f %.1fh%.1fv%.1fh%.1fz", (float64(i)+.14)*step, Height-stacks[i], .72*step, -height, -.72*step)
				stacks[i] += height
			}
		}
		plot.Shapes = append(plot.Shapes, Shape{s.Label, s.Class, path.String()})
	}
	return plot
}

// Lines joins each series' points, and leaves a gap at a step without a value.
func Lines(series ...Series) Plot {
	highest := 1.0
	for _, s := range series {
		for _, value := range s.Values {
			if value > highest {
				highest = value
			}
		}
	}
	plot := Plot{Top: roundUp(highest)}
	for _, s := range series {
		var path strings.Builder
		step := Width / float64(len(s.Values))
		for i, value := range s.Values {
			x, y := (float64(i)+.5)*step, Height-value/plot.Top*Height
			switch {
			case math.IsNaN(value):
			case i > 0 && !math.IsNaN(s.Values[i-1]):
				fmt.Fprintf(&path, "L%.1f %.1f", x, y)
			default:
				fmt.Fprintf(&path, "M%.1f %.1fH%.1f", x-.3*step, y, x) // a dash, or a lone point would not show
			}
		}
		plot.Shapes = append(plot.Shapes, Shape{s.Label, s.Class, path.String()})
	}
	return plot
}

// roundUp gives the next number that is round, and whose half is.
func roundUp(n float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(n)))
	for _, factor := range []float64{1, 2, 4, 6, 8} {
		if factor*unit >= n {
			return factor * unit
		}
	}
	return 10 * unit
}

// RowHeight is the height of a box and its gap in a column of boxes, as the stylesheet has it.
const RowHeight = 60

// Place is a box's position in a column that is centred among rows.
type Place struct{ Index, Of int }

// Link curves from a box in one column to a box in the next, across a viewBox that is 100 wide and rows high.
func Link(from, to Place, rows int) string {
	y := func(p Place) int { return (2*p.Index + 1 + rows - p.Of) * RowHeight / 2 }
	return fmt.Sprintf("M0 %dC50 %[1]d 50 %d 100 %[2]d", y(from), y(to))
}
