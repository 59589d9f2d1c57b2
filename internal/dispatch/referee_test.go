package dispatch_test

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// referee watches a simulation from outside the dispatcher, and notes each broken promise.
type referee struct {
	mu    *sync.Mutex
	clock func() time.Time
	fouls []string
	trace []string

	leases   map[string]lease    // by webhook-id
	ended    map[string]bool     // by webhook-id
	acked    map[model.ID]string // bodies
	tries    map[string]int      // by webhook-id
	accepted map[string]bool     // by webhook-id: a receiver answered 2xx
	turn     map[int]turn        // by order key
}

type lease struct {
	token   model.ID
	expires time.Time
}

// turn is the newest event of an order key that has been sent.
type turn struct {
	n  int
	id string
}

func newReferee(clock func() time.Time) referee {
	return referee{
		mu: new(sync.Mutex), clock: clock, leases: map[string]lease{}, ended: map[string]bool{}, acked: map[model.ID]string{},
		tries: map[string]int{}, accepted: map[string]bool{}, turn: map[int]turn{},
	}
}

func (r *referee) foulf(format string, args ...any) {
	r.fouls = append(r.fouls, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (r *referee) acknowledged(id model.ID, body string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.acked[id] = body
}

// leasesEnded is for a restart, which takes over every lease.
func (r *referee) leasesEnded() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, l := range r.leases {
		if l.expires.Before(r.clock().Add(dispatch.DefaultLease)) && l.expires.After(r.clock()) {
			r.leases[id] = lease{token: l.token}
		}
	}
}

// judgeCommit keeps its own account of who holds each lease.
func (r *referee) judgeCommit(b *store.Batch, commit func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := commit(); err != nil {
		return err
	}
	const rounding = 2 * time.Millisecond
	granted := lease{b.Lease, r.clock().Add(b.LeaseFor)}
	fenced := func(job *store.Job) {
		if l := r.leases[job.ID.String()]; l.token != job.Lease || l.expires.Add(rounding).Before(r.clock()) {
			r.foulf("%v was written under a stale lease", job.ID)
		}
	}
	for _, result := range b.Results {
		if id := result.Job.ID.String(); result.Applied {
			fenced(result.Job)
			delete(r.leases, id)
			r.ended[id] = result.State != model.Pending
		}
	}
	for _, renewal := range b.Renewals {
		if renewal.Applied {
			fenced(renewal.Job)
			r.leases[renewal.Job.ID.String()] = lease{renewal.Job.Lease, granted.expires}
		}
	}
	for _, a := range b.Accepts {
		for _, job := range a.Jobs {
			if a.Original == nil && job.Lease != 0 && !job.Held {
				r.leases[job.ID.String()] = granted
			}
		}
	}
	for _, c := range b.Claims {
		for _, job := range c.Jobs {
			r.leases[job.ID.String()] = granted
		}
	}
	return nil
}

// arrived gives how many times the delivery came before.
func (r *referee) arrived(req request, calm bool) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trace = append(r.trace, fmt.Sprint(time.Now().UnixNano(), req.endpoint.Name, req.body))
	if _, leased := r.leases[req.id]; !leased {
		r.foulf("%s was sent without a lease on disk", req.id)
	}
	if calm && r.accepted[req.id] {
		r.foulf("%s came again though nothing went wrong", req.id)
	}
	if req.endpoint.Name == "ordered" {
		var event struct {
			Key int `json:"ordered_key"`
			N   int
		}
		if err := json.Unmarshal([]byte(req.body), &event); err != nil {
			r.foulf("%s is not what was published", req.body)
		}
		if last, ok := r.turn[event.Key]; ok && event.N != last.n && (event.N < last.n || !r.ended[last.id]) {
			r.foulf("%s came out of order, after %d", req.body, last.n)
		}
		r.turn[event.Key] = turn{event.N, req.id}
	}
	r.tries[req.id]++
	return r.tries[req.id] - 1
}

func (r *referee) answered(req request, reply dispatch.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accepted[req.id] = r.accepted[req.id] || reply.Status == 200
}

// judgeEnd checks that each acknowledged event reached every endpoint, or is dead for a good reason.
func (r *referee) judgeEnd(w *world, n *node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if all := w.deliveries(n, store.DeliveryFilter{}); len(all) != len(r.acked)*len(simulatedEndpoints) {
		r.foulf("%d acknowledged events have %d deliveries", len(r.acked), len(all))
	}
	for event, body := range r.acked {
		deliveries := w.deliveries(n, store.DeliveryFilter{Event: event})
		if len(deliveries) != len(simulatedEndpoints) {
			r.foulf("%s has %d deliveries", body, len(deliveries))
		}
		for _, d := range deliveries {
			attempts, err := n.Store.Attempts(w.Context(), d.ID.ID)
			w.must(err)
			failures, allowed := 0, 1+len(n.Catalog.EndpointByID(d.EndpointID).Retry)
			for _, a := range attempts {
				if a.Outcome == model.Failed {
					failures++
				}
			}
			delivered := d.State == model.Delivered && r.accepted[d.ID.String()]
			dead := d.State == model.Dead && (d.Last.Status == 404 || failures == allowed)
			if !delivered && !dead || failures > allowed || len(attempts) != d.Attempts {
				r.foulf("%s to %s ended %s after %+v", body, d.Endpoint, d.State, attempts)
			}
		}
	}
}

// gateWatch checks one node's requests against their endpoints' limits.
type gateWatch struct {
	*referee
	open    map[string]int
	starts  map[string][]time.Time
	tripped map[string]time.Time
}

func (r *referee) watchGates() *gateWatch {
	return &gateWatch{r, map[string]int{}, map[string][]time.Time{}, map[string]time.Time{}}
}

func (g *gateWatch) request(e *catalog.Endpoint) (end func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open[e.Name]++; g.open[e.Name] > e.Concurrency {
		g.foulf("%s has %d requests open", e.Name, g.open[e.Name])
	}
	g.starts[e.Name] = append(g.starts[e.Name], time.Now())
	starts := g.starts[e.Name]
	if n := 2; e.Rate > 0 && len(starts) > n && time.Since(starts[len(starts)-1-n]).Seconds() < float64(n)/e.Rate-0.011 {
		g.foulf("%s is over its rate", e.Name)
	}
	if since, open := g.tripped[e.Name]; open {
		if waited := time.Since(since); waited > 0 && waited < e.Circuit.Pause {
			g.foulf("%s got a request %v into its circuit's pause", e.Name, waited)
		}
	}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.open[e.Name]--
	}
}

func (g *gateWatch) CircuitChanged(e *catalog.Endpoint, open bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if delete(g.tripped, e.Name); open {
		g.tripped[e.Name] = time.Now()
	}
}

func (*gateWatch) Committed(time.Duration)                  {}
func (*gateWatch) Settled(*catalog.Endpoint, *store.Result) {}
