package dispatch

import "time"

// Senders that post their next event as soon as they are answered split into groups that each wait out
// the other's sync. Gathering them into one commit is quicker for all. For any other senders it is only a delay.
const (
	fewestToGather = 4
	// longestGather bounds the wait, as does the time that the commit took.
	longestGather = 2 * time.Millisecond
	// gatherRest is how many chances the writer passes up after senders have not come back.
	gatherRest = 32
)

// worthGathering is false for a wide fan-out too, where sending is most of the work and must not wait.
func (d *Dispatcher) worthGathering(r *round) bool {
	jobs := 0
	for _, a := range r.Accepts {
		jobs += len(a.Jobs)
	}
	if len(r.Accepts) < fewestToGather || jobs > 2*len(r.Accepts) {
		return false
	}
	d.resting = max(d.resting, 0) - 1
	return d.resting < 0
}

// answerAndGather answers a commit's senders, and waits until most of all senders have an event waiting.
func (d *Dispatcher) answerAndGather(r *round, took time.Duration) {
	others, answered := d.waiting(), len(r.accepts)
	r.answer()
	patience := time.NewTimer(min(took, longestGather))
	defer patience.Stop()
	for d.Yield(); d.waiting() < (others+answered)*4/5; d.Yield() {
		select {
		case <-d.wake:
		case <-patience.C:
			if d.waiting()-others < answered/2 {
				d.resting = gatherRest
			}
			return
		}
	}
}

// waiting counts the events that no commit has taken yet.
func (d *Dispatcher) waiting() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.accepts)
}
