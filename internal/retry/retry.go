// Package retry decides whether and when a failed delivery is tried again.
package retry

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxJitter is the largest share by which a wait is lengthened at random.
	MaxJitter = 0.2
	// MaxDelay is the most that Retry-After adds to a wait.
	MaxDelay = time.Hour
	// MaxInterruptions in a row end a delivery, which may be what kills its worker.
	MaxInterruptions = 10
)

// Temporary reports whether an HTTP status is retried by default.
func Temporary(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooEarly ||
		status == http.StatusTooManyRequests || status/100 == 5
}

// Wait gives the wait after a delivery's nth failure, counted from 1, or false if its retries are used up.
// Asked is the receiver's Retry-After, and chance is a random number in [0, 1).
func Wait(schedule []time.Duration, n int, asked time.Duration, chance float64) (time.Duration, bool) {
	if n > len(schedule) {
		return 0, false
	}
	planned := schedule[n-1]
	jittered := planned + time.Duration(float64(planned)*MaxJitter*chance)
	return max(jittered, min(asked, planned+MaxDelay)), true
}

// After reads a Retry-After header, seconds or a date. It gives 0 for anything else.
func After(value string, now time.Time) time.Duration {
	value = strings.TrimSpace(value)
	// A number too large for 32 bits comes back as the largest, which is past every cap.
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(0, date.Sub(now))
	}
	return 0
}
