package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"
)

// metric is a column's heading.
type metric string

const (
	deliveryRate metric = "deliveries/s"
	byteRate     metric = "MiB/s"
	ofLimit      metric = "% of limit"
	latencyP50   metric = "p50 ms"
	latencyP99   metric = "p99 ms"
	cpuEach      metric = "CPU µs/delivery"
	idleMemory   metric = "idle MiB"
	peakMemory   metric = "peak MiB"
	connections  metric = "connections"
	startTime    metric = "start ms"
)

// result holds the metrics that apply to a subject.
type result map[metric]float64

func (r result) describe(columns []metric) (text string) {
	for _, m := range columns {
		if value, ok := r[m]; ok {
			text += fmt.Sprintf(" %s %s;", number(value), m)
		}
	}
	return text
}

// printTable writes Markdown.
func printTable(out io.Writer, s scenario, results [][]result) error {
	fmt.Fprintf(out, "\n%s: %s\n\n", s.name, s.about)
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	row := func(first string, cell func(metric) string) {
		fmt.Fprintf(w, "| %s\t", first)
		for _, m := range s.columns {
			fmt.Fprintf(w, "| %s\t", cell(m))
		}
		fmt.Fprintln(w, "|")
	}
	row("", func(m metric) string { return string(m) })
	row("---", func(metric) string { return "---" })
	for i, v := range s.variants {
		row(v.name, func(m metric) string {
			var values, ratios []float64
			for n, r := range results[i] {
				value, measured := r[m]
				if !measured {
					return ""
				}
				if values = append(values, value); i > 0 && results[0][n][m] != 0 {
					ratios = append(ratios, value/results[0][n][m])
				}
			}
			if ratios == nil {
				return number(quantile(values, .5))
			}
			return fmt.Sprintf("%s (%.2f×)", number(quantile(values, .5)), quantile(ratios, .5))
		})
	}
	return w.Flush()
}

func number(value float64) string {
	decimals := 2
	if value >= 100 || value == float64(int(value)) {
		decimals = 0
	} else if value >= 10 {
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// quantile sorts values, and interpolates between neighbours.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	at := q * float64(len(values)-1)
	low := int(at)
	return values[low] + (values[min(low+1, len(values)-1)]-values[low])*(at-float64(low))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// timeEach runs something a number of times, and gives how many milliseconds each took.
func timeEach(times int, do func() error) ([]float64, error) {
	took := make([]float64, times)
	for i := range took {
		began := time.Now()
		if err := do(); err != nil {
			return nil, err
		}
		took[i] = milliseconds(time.Since(began))
	}
	return took, nil
}
