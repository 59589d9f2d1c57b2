package metrics

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// ContentType is that of Prometheus's text format.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// page is a scrape's answer. Writing it here spares every command the start-up time and memory of Prometheus's client and protobuf.
type page struct {
	text []byte
	name string // of the family being written
}

func (p *page) family(name, kind, help string) *page {
	p.name, p.text = name, fmt.Appendf(p.text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	return p
}

func (p *page) counter(name, help string) *page { return p.family(name, "counter", help) }
func (p *page) gauge(name, help string) *page   { return p.family(name, "gauge", help) }

// sample takes labels as name, value, name, value. Their values are the program's own words, never a user's.
func (p *page) sample(value float64, labels ...string) { p.part("", value, labels...) }

func (p *page) part(suffix string, value float64, labels ...string) {
	p.text = append(p.text, p.name+suffix...)
	separator := "{"
	for pair := range slices.Chunk(labels, 2) {
		p.text, separator = fmt.Appendf(p.text, "%s%s=%q", separator, pair[0], pair[1]), ","
	}
	if len(labels) > 0 {
		p.text = append(p.text, '}')
	}
	p.text = append(p.text, " "+number(value)+"\n"...)
}

func (p *page) by(label string, counts map[string]int64) {
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		p.sample(float64(counts[value]), label, value)
	}
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
