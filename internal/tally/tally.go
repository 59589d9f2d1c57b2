// Package tally counts what happened in a span of time, in a form that adds up across spans and nodes.
package tally

import (
	"encoding/binary"
	"errors"
)

// Counts are of a tenant or an endpoint.
type Counts struct {
	Events     int64 `json:"events" doc:"Events stored. For an endpoint, the deliveries planned for it."`
	Duplicates int64 `json:"duplicates" doc:"Repeats that were acknowledged and dropped. Always 0 for an endpoint."`
	Refused    int64 `json:"refused" doc:"Requests refused, and events kept as rejected. Always 0 for an endpoint."`
	Delivered  int64 `json:"delivered"`
	Failed     int64 `json:"failed" doc:"Attempts that failed, whether or not they were retried."`
	Dead       int64 `json:"dead" doc:"Deliveries that became dead letters."`
}

// Tally is empty when zero.
type Tally struct {
	Counts
	// Latency runs from an event's arrival to its delivery. Attempts is how long each attempt took.
	Latency, Attempts Histogram
}

// The order of these is that of the stored form.
func (t *Tally) counts() [6]*int64 {
	return [...]*int64{&t.Events, &t.Duplicates, &t.Refused, &t.Delivered, &t.Failed, &t.Dead}
}

func (t *Tally) histograms() [2]*Histogram { return [...]*Histogram{&t.Latency, &t.Attempts} }

// Add adds another tally, and shares no memory with it.
func (t *Tally) Add(other *Tally) {
	for i, n := range other.counts() {
		*t.counts()[i] += *n
	}
	for i, h := range other.histograms() {
		for _, b := range *h {
			t.histograms()[i].add(b)
		}
	}
}

// Encode gives the stored form.
func (t *Tally) Encode() []byte {
	data := make([]byte, 0, 16+3*(len(t.Latency)+len(t.Attempts)))
	for _, n := range t.counts() {
		data = binary.AppendUvarint(data, uint64(*n))
	}
	for _, h := range t.histograms() {
		data = binary.AppendUvarint(data, uint64(len(*h)))
		for _, b := range *h {
			data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(b.index)), uint64(b.count))
		}
	}
	return data
}

// AddEncoded adds a tally in its stored form.
func (t *Tally) AddEncoded(data []byte) (err error) {
	next := func() int64 {
		value, n := binary.Uvarint(data)
		if data = data[max(n, 0):]; n <= 0 {
			err = errors.New("a stored tally is damaged")
		}
		return int64(value)
	}
	for _, n := range t.counts() {
		*n += next()
	}
	for _, h := range t.histograms() {
		for n := next(); n > 0 && err == nil; n-- {
			h.add(bin{next(), next()})
		}
	}
	return err
}
