package dispatch

import (
	"time"

	"github.com/hooklab/hooklab/internal/store"
)

const (
	// maxRequests bounds the requests that are open, or leased and free to start. Past half
	// of it, or past crowdedBytes, a lane whose endpoint does not answer gets only one.
	maxRequests  = 4096
	crowdedBytes = 32 << 20
	// The last keptForIdle of a tenant's room go to lanes that hold nothing. The rest is cut into laneShares.
	keptForIdle = 512
	laneShares  = 8
	// laneBytes bounds the bodies that one lane has leased.
	laneBytes = 32 << 20
	// largeBodyBytes bounds the large bodies in memory, once for endpoints that hang and once for the rest.
	largeBodyBytes = 64 << 20

	// So that it never waits for a commit, a lane leases ahead what it can start within
	// lookAhead, or else roundsAhead times its concurrency. One lane, and all, have a bound on that.
	lookAhead    = 25 * time.Millisecond
	roundsAhead  = 2
	maxLaneAhead = 256
	maxAhead     = 8192
)

// load is leased work: about to be committed, ready, or being sent.
type load struct {
	count int
	// requests is the part of count that the endpoints' concurrency lets be open at once.
	requests int
	bytes    int64
}

// ahead is the part of count that waits for a request to end.
func (h load) ahead() int { return h.count - h.requests }

// hold counts a job as leased, or with -1 as no longer so.
func (d *Dispatcher) hold(l *lane, job *store.Job, sign int) {
	d.reserve(l, sign)
	l.held.bytes += int64(sign) * job.Size
	d.held.bytes += int64(sign) * min(job.Size, store.SmallBody)
}

func (d *Dispatcher) reserve(l *lane, n int) {
	l.held.count += n
	d.held.count += n
	more := min(l.held.count, l.gate.Width()) - l.held.requests
	l.held.requests += more
	l.tenant.requests += more
	d.held.requests += more
}

// room says how many more jobs a lane may lease, as gate.Room does.
func (d *Dispatcher) room(l *lane, now time.Time) (n int, at time.Time) {
	if !d.runs(l) || l.held.bytes >= laneBytes {
		return 0, time.Time{}
	}
	n, at = l.gate.Room(now, lookAhead)
	n -= l.held.count - l.gate.Open()
	switch share := d.shareLeft(l); {
	case !l.answered && (d.held.requests >= maxRequests/2 || d.held.bytes >= crowdedBytes):
		return min(n, 1-l.held.count), at
	case l.held.requests+share < l.endpoint.Concurrency:
		return min(n, share), at
	}
	return n + d.roomAhead(l, now), at
}

// shareLeft says how many more requests a lane may have, whatever its gate allows. Any endpoint may hang
// with all that it holds, so past half of maxRequests each gets a share of what is free, and at least one.
func (d *Dispatcher) shareLeft(l *lane) int {
	share := max(1, (d.roomIn(l.tenant)-keptForIdle)/laneShares)
	return max(maxRequests/2-d.held.requests, share-l.held.requests)
}

// roomAhead says how many jobs a lane may hold beyond its concurrency. They must start well before an upkeep gives them back.
func (d *Dispatcher) roomAhead(l *lane, now time.Time) int {
	if !l.answered || l.endpoint.Rate != 0 || l.gate.Tripped() || l.gate.Shut(now) || d.held.bytes >= crowdedBytes {
		return 0
	}
	took := max(l.took, time.Microsecond)
	rounds := max(int(lookAhead/took), min(roundsAhead, int(d.upkeepEvery()/2/took)))
	return min(rounds*l.endpoint.Concurrency, maxLaneAhead, max(0, maxAhead-d.held.ahead())/laneShares)
}
