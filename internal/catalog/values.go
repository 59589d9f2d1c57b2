package catalog

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// These types keep a value as it was written, so that it is shown that way and
// so that a bad one is reported together with every other mistake.
type (
	// Duration is a time such as "500ms", "15s", "1h30m" or "7d".
	Duration string
	// Size is a size such as "25MiB" or "64kB", or a number of bytes.
	Size string
	// Rate is a rate such as "50/s", "100/m" or "1000/h", or a number per second.
	Rate string
	// Status is an HTTP status such as 404, or a class such as "4xx".
	Status string
)

const day = 24 * time.Hour

var durationDays = regexp.MustCompile(`^(\d{1,5}(?:\.\d+)?)d(\d.*)?$`)

// Parse gives the time that a Duration stands for.
func (d Duration) Parse() (time.Duration, error) {
	m := durationDays.FindStringSubmatch(string(d))
	if m == nil {
		return time.ParseDuration(string(d))
	}
	hours, _ := time.ParseDuration(m[1] + "h")
	rest, err := time.ParseDuration("0s" + m[2])
	return hours*24 + rest, err
}

// duration gives d, which must lie between two others, or fallback if d is empty.
func (c checker) duration(d Duration, fallback time.Duration, least, most Duration) time.Duration {
	if d == "" {
		return fallback
	}
	low, _ := least.Parse()
	high, _ := most.Parse()
	value, err := d.Parse()
	if err != nil {
		c.rejectf("%s is not a duration such as 500ms, 15s, 1h30m or 7d", quote(string(d)))
	} else if value < low || value > high {
		c.rejectf("%s is not between %s and %s", quote(string(d)), least, most)
	}
	return value
}

var (
	sizeForm  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([A-Za-z]*)$`)
	sizeUnits = map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

func (s Size) parse() (bytes float64, ok bool) {
	m := sizeForm.FindStringSubmatch(string(s))
	if m == nil {
		return 0, false
	}
	number, _ := strconv.ParseFloat(m[1], 64)
	unit, ok := sizeUnits[strings.ToLower(m[2])]
	return math.Floor(number * unit), ok
}

// size gives s, which must lie between two others, or fallback if s is empty.
func (c checker) size(s Size, fallback int64, least, most Size) int64 {
	if s == "" {
		return fallback
	}
	low, _ := least.parse()
	high, _ := most.parse()
	value, ok := s.parse()
	if !ok {
		c.rejectf("%s is not a size such as 25MiB or 64kB, or a number of bytes", quote(string(s)))
	} else if value < low || value > high {
		c.rejectf("%s is not between %s and %s", quote(string(s)), least, most)
	}
	return int64(value)
}

var (
	rateForm    = regexp.MustCompile(`^(\d{1,9}(?:\.\d{1,3})?)(?: ?/ ?([a-z]+))?$`)
	ratePeriods = map[string]float64{"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
)

// rate gives r per second, or fallback if r is empty.
func (c checker) rate(r Rate, fallback float64) float64 {
	if r == "" {
		return fallback
	}
	m := rateForm.FindStringSubmatch(string(r))
	if m == nil || ratePeriods[m[2]] == 0 {
		c.rejectf("%s is not a rate such as 50/s, 100/m or 1000/h", quote(string(r)))
		return 0
	}
	number, _ := strconv.ParseFloat(m[1], 64)
	return number / ratePeriods[m[2]]
}

// count gives *n, which must lie between two others, or fallback if n is nil.
func (c checker) count(n *int, fallback, least, most int) int {
	if n == nil {
		return fallback
	}
	if *n < least || *n > most {
		c.rejectf("%d is not between %d and %d", *n, least, most)
	}
	return *n
}

// StatusSet is a set of HTTP statuses.
type StatusSet []struct{ first, last int }

// Has says whether the set holds a status.
func (s StatusSet) Has(status int) bool {
	for _, r := range s {
		if r.first <= status && status <= r.last {
			return true
		}
	}
	return false
}

var statusForm = regexp.MustCompile(`^[345](\d\d|xx)$`)

func (c checker) statuses(list []Status) StatusSet {
	set := make(StatusSet, len(list))
	for i, status := range list {
		text := strings.ToLower(string(status))
		if !statusForm.MatchString(text) {
			c.item(i).rejectf("%s is not a status from 300 to 599, or a class such as 4xx", quote(string(status)))
		}
		set[i].first, _ = strconv.Atoi(strings.ReplaceAll(text, "x", "0"))
		set[i].last, _ = strconv.Atoi(strings.ReplaceAll(text, "x", "9"))
	}
	return set
}

// MarshalJSON writes a plain number as a number.
func (s Size) MarshalJSON() ([]byte, error) { return writeNumberOrText(string(s)) }

// MarshalJSON writes a plain number as a number.
func (r Rate) MarshalJSON() ([]byte, error) { return writeNumberOrText(string(r)) }

// MarshalJSON writes a plain number as a number.
func (s Status) MarshalJSON() ([]byte, error) { return writeNumberOrText(string(s)) }

// UnmarshalJSON takes text, or a number, of which only 0 is a duration.
func (d *Duration) UnmarshalJSON(raw []byte) error { return readNumberOrText(raw, (*string)(d)) }

// UnmarshalJSON takes a number or text.
func (s *Size) UnmarshalJSON(raw []byte) error { return readNumberOrText(raw, (*string)(s)) }

// UnmarshalJSON takes a number or text.
func (r *Rate) UnmarshalJSON(raw []byte) error { return readNumberOrText(raw, (*string)(r)) }

// UnmarshalJSON takes a number or text.
func (s *Status) UnmarshalJSON(raw []byte) error { return readNumberOrText(raw, (*string)(s)) }

var wholeNumber = regexp.MustCompile(`^(0|[1-9]\d*)$`)

func writeNumberOrText(value string) ([]byte, error) {
	if wholeNumber.MatchString(value) {
		return []byte(value), nil
	}
	return json.Marshal(value)
}

func readNumberOrText(raw []byte, value *string) error {
	if json.Unmarshal(raw, value) == nil || json.Unmarshal(raw, (*json.Number)(value)) == nil {
		return nil
	}
	return errors.New("must be a number or text")
}
