package quota

import (
	"fmt"
	"net/http"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/problem"
)

// backlogWait is a guess: nobody knows when receivers will catch up.
const backlogWait = 5 * time.Second

// limit is one of a quota's limits.
type limit int

const (
	none limit = iota
	events
	bytes
	backlog
)

// exceeded gives the first limit that leaves no room for a cost.
func exceeded(q catalog.Quota, used, cost Cost) limit {
	switch total := used.plus(cost, 1); {
	case q.EventsPerHour > 0 && total.Events > q.EventsPerHour:
		return events
	case q.BytesPerHour > 0 && total.Bytes > q.BytesPerHour:
		return bytes
	// An empty backlog takes any one event, or one with many endpoints could never go.
	case q.Backlog > 0 && total.Deliveries > q.Backlog && cost.Deliveries > 0 && used.Deliveries > 0:
		return backlog
	}
	return none
}

func (a *account) refusal(which limit, q catalog.Quota, cost Cost, now time.Time) error {
	p := problem.New(http.StatusTooManyRequests, Code, "",
		"Send it again after the time in Retry-After, with the same id or Idempotency-Key, or ask the operator for a larger quota.")
	switch {
	case which == backlog:
		p.Detail, p.RetryAfter = fmt.Sprintf("the tenant's backlog is at its quota of %d open deliveries", q.Backlog), backlogWait
		p.Fix = "Resume or repair the endpoints that are behind. " + p.Fix
		return p
	case which == events:
		p.Detail = fmt.Sprintf("the tenant has used its quota of %d events an hour", q.EventsPerHour)
	case cost.Bytes > q.BytesPerHour:
		p.Detail = fmt.Sprintf("the body alone is larger than the tenant's quota of %d bytes an hour", q.BytesPerHour)
		p.Fix = "Send a smaller one, or ask the operator for a larger quota."
	default:
		p.Detail = fmt.Sprintf("the body does not fit in what is left of the tenant's quota of %d bytes an hour", q.BytesPerHour)
	}
	q.Backlog = 0
	room := now.Truncate(time.Minute).Add(time.Minute)
	for room.Sub(now) <= 59*time.Minute && exceeded(q, a.used(room), cost) != none {
		room = room.Add(time.Minute)
	}
	p.RetryAfter = room.Sub(now)
	return p
}
