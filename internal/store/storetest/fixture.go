package storetest

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	tenant = "acme"
	// A lease this long outlasts any test, and one this short has expired when it is granted.
	long    = time.Hour
	expired = -time.Second
)

// fixture is an empty store with one endpoint.
type fixture struct {
	*testing.T
	*store.Store
	engine   store.Engine
	endpoint model.ID
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func equal[T any](f *fixture, what string, got, want T) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (f *fixture) saveEndpoint(id model.ID, name string, deleted bool) {
	f.Helper()
	_, version, err := f.Records(f.Context(), 0)
	f.must(err)
	saved, err := f.SaveRecords(f.Context(), model.CatalogChange{
		Base: version, Records: []model.Record{{ID: id, Tenant: tenant, Kind: "endpoint", Name: name, Spec: "{}", Deleted: deleted}},
	})
	f.must(err)
	equal(f, "saved", saved, true)
}

// event makes an event with one delivery to the fixture's endpoint, or one for each order key.
func (f *fixture) event(body string, orderKeys ...string) *store.Accept {
	e := &model.Event{
		ID: f.NextID(), Tenant: tenant, Source: "app", Type: "order.paid", State: model.Accepted,
		ReceivedAt: time.UnixMilli(time.Now().UnixMilli()).UTC(), Size: int64(len(body)), Forward: "Content-Type:text/caf\xe9\n",
	}
	a := &store.Accept{Event: e, Bodies: []store.Body{{ID: e.ID, Data: []byte(body)}}}
	for i := range max(1, len(orderKeys)) {
		job := &store.Job{ID: f.NextDeliveryID(), Endpoint: f.endpoint, Event: e, BodyID: e.ID, Size: e.Size}
		if orderKeys != nil {
			job.OrderKey = []byte(orderKeys[i])
		}
		a.Jobs = append(a.Jobs, job)
	}
	return a
}

func (f *fixture) commit(b *store.Batch) {
	if b.Lease == 0 {
		b.Lease = f.NextID()
	}
	f.Commit(f.Context(), b)
}

// accept stores events in one batch, and gives the first one's first job.
func (f *fixture) accept(accepts ...*store.Accept) *store.Job {
	f.Helper()
	f.commit(&store.Batch{Accepts: accepts, LeaseFor: long})
	for _, a := range accepts {
		f.must(a.Err)
	}
	return accepts[0].Jobs[0]
}

// acceptLeased stores an event whose deliveries are leased from the start.
func (f *fixture) acceptLeased(a *store.Accept, leaseFor time.Duration) *store.Job {
	f.Helper()
	b := &store.Batch{Accepts: []*store.Accept{a}, Lease: f.NextID(), LeaseFor: leaseFor}
	for _, job := range a.Jobs {
		job.Lease = b.Lease
	}
	f.commit(b)
	f.must(a.Err)
	return a.Jobs[0]
}

func (f *fixture) claim(limit int, leaseFor time.Duration) *store.Claim {
	f.Helper()
	c := &store.Claim{Endpoint: f.endpoint, Limit: limit, MaxBytes: 1 << 30, LeaseFor: leaseFor}
	f.commit(&store.Batch{Claims: []*store.Claim{c}})
	f.must(c.Err)
	return c
}

// expectClaim claims all that is due, which must have these bodies in this order.
func (f *fixture) expectClaim(bodies ...string) []*store.Job {
	f.Helper()
	jobs := f.claim(100, long).Jobs
	var got []string
	for _, job := range jobs {
		got = append(got, string(job.Body))
	}
	equal(f, "claimed", got, bodies)
	return jobs
}

// finish records an attempt that leaves a job in the given state.
func (f *fixture) finish(job *store.Job, state model.DeliveryState, wait time.Duration) *store.Result {
	f.Helper()
	after := *job
	after.Attempts++
	attempt := &model.Attempt{Number: after.Attempts, At: time.Now(), Duration: time.Millisecond, Outcome: model.Succeeded, Status: 200}
	if state != model.Delivered {
		after.Failures++
		attempt.Outcome, attempt.Status, attempt.Cause = model.Failed, 500, "http_500"
	}
	r := &store.Result{Job: &after, Attempt: attempt, State: state, Wait: wait, Cause: attempt.Cause}
	f.commit(&store.Batch{Results: []*store.Result{r}})
	f.must(r.Err)
	return r
}

func (f *fixture) delivery(job *store.Job) model.Delivery {
	f.Helper()
	d, err := f.Delivery(f.Context(), job.Event.Tenant, job.ID)
	f.must(err)
	return d
}

func (f *fixture) expectState(job *store.Job, state model.DeliveryState, attempts int) {
	f.Helper()
	d := f.delivery(job)
	equal(f, "state and attempts", fmt.Sprint(d.State, " ", d.Attempts), fmt.Sprint(state, " ", attempts))
}

func (f *fixture) count(table string) (n int) {
	f.Helper()
	f.must(f.engine.Reader().QueryRowContext(f.Context(), `SELECT count(*) FROM `+table).Scan(&n))
	return n
}
