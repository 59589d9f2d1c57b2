package dispatch

import (
	"cmp"
	"slices"

	"golang.org/x/sync/semaphore"
)

// A tenant holds at most shareOfFree times the room that is still free: alone seven
// eighths of the process, and however many flood, some is left for the next.
const shareOfFree = 7

// tenant is one tenant's part of the dispatcher, which keeps its flood from starving the others.
type tenant struct {
	requests int
	wanting  []*lane // in the order that they asked for a claim
	// largeBodies comes before the process's, where the tenant then has no more waiting than fits.
	largeBodies *semaphore.Weighted
}

func (d *Dispatcher) tenant(name string) *tenant {
	t := d.tenants[name]
	if t == nil {
		t = &tenant{largeBodies: semaphore.NewWeighted(largeBodyBytes)}
		d.tenants[name] = t
	}
	return t
}

// roomIn says how many more requests a tenant may have.
func (d *Dispatcher) roomIn(t *tenant) int {
	free := maxRequests - d.held.requests
	if t.requests == 0 && free == 1 {
		return 1
	}
	return (shareOfFree*free - t.requests) / (shareOfFree + 1)
}

// takeAccepts removes the new events of the next commit. When not all fit, tenants take turns.
func (d *Dispatcher) takeAccepts() []*pendingAccept {
	waiting, n := d.accepts, fitting(d.accepts)
	if n < len(waiting) {
		inTurns(waiting)
		n = fitting(waiting)
	}
	d.accepts = append([]*pendingAccept(nil), waiting[n:]...)
	return waiting[:n]
}

// fitting counts the events from the front that one commit takes.
func fitting(accepts []*pendingAccept) int {
	var bytes, jobs int
	for n, a := range accepts {
		if n == batchAccepts || bytes >= batchBytes || jobs >= batchJobs {
			return n
		}
		for _, body := range a.Bodies {
			bytes += len(body.Data)
		}
		jobs += len(a.Jobs)
	}
	return len(accepts)
}

// inTurns puts every tenant's first event before any tenant's second, and so on.
func inTurns(accepts []*pendingAccept) {
	counts := map[string]int{}
	for _, a := range accepts {
		a.turn = counts[a.Event.Tenant]
		counts[a.Event.Tenant]++
	}
	slices.SortStableFunc(accepts, func(a, b *pendingAccept) int { return cmp.Compare(a.turn, b.turn) })
}
