package store

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

const (
	// Never is the due time of a delivery that waits for its order key.
	Never = math.MaxInt64
	// SmallBody is the largest body that a claim brings along.
	SmallBody = 256 << 10
)

// ErrRefused marks a batch that the database certainly rolled back because of
// something in it, as against one that it could not be asked about.
var ErrRefused = errors.New("refused by the database")

// Batch is the work of one commit, applied in the order of its fields. Waits
// are durations, because only the database's clock counts.
//
// An engine sets every field marked "out" afresh, since it may see an operation twice.
type Batch struct {
	// Lease is the token of the leases that this batch grants. It is a new id, so
	// it names the node and the time, and no two leases on a delivery share it.
	Lease model.ID
	// LeaseFor is how long the leases of accepts and renewals last.
	LeaseFor time.Duration

	Results  []*Result
	Renewals []*Renewal
	Hurries  []*Hurry
	Accepts  []*Accept
	Claims   []*Claim
}

// Op is what every operation has.
type Op struct {
	// Err is set by Store.Commit. The operation may have been applied all the same.
	Err error
}

// Job is an open delivery, with what a sender needs.
type Job struct {
	ID       model.DeliveryID
	Endpoint model.ID
	// Event has ID, Tenant, Type, ReceivedAt and Forward at least.
	Event    *model.Event
	BodyID   model.ID
	Size     int64
	Body     []byte // nil if it has yet to be read
	Digest   string // of the body as it was sent, if the log will show the attempt
	OrderKey []byte // nil if it has none
	Lease    model.ID
	Held     bool // out, of an Accept: its order key is busy, so it was stored due Never
	// Attempts were recorded so far. Failures have used a retry. Interruptions came in a row.
	Attempts, Failures, Interruptions int
}

// Accept stores an event with its deliveries, unless its key is taken.
type Accept struct {
	Op
	Event *model.Event
	// Replay adds deliveries to a stored event, and marks that as accepted.
	Replay bool
	Key    *Key // nil if the event is never a duplicate
	Bodies []Body
	// Jobs with a Lease are stored leased, unless they are Held.
	Jobs []*Job

	Original *Original // out: the key was taken, and nothing was stored
	Gone     bool      // out: the event to replay is erased or expired, and nothing was stored
}

// Stored reports whether the event and its deliveries are now on disk.
func (a *Accept) Stored() bool { return a.Err == nil && a.Original == nil && !a.Gone }

// Body is a body to store.
type Body struct {
	ID   model.ID
	Data []byte
}

// Key is a hashed duplicate key.
type Key struct {
	High, Low   int64
	Fingerprint int64
	Window      time.Duration
}

// Original is the event that holds a key.
type Original struct {
	EventID     model.ID
	Fingerprint int64
}

// Result ends a lease. It is applied only while Job.Lease is on the row and has not expired.
type Result struct {
	Op
	// Job carries the counts to store.
	Job     *Job
	Attempt *model.Attempt // nil if nothing was sent
	// State is Delivered, Dead or Pending. Ending an ordered delivery makes the next one of its key due.
	State model.DeliveryState
	// Wait is how long a pending delivery waits. With none it goes back to its old place in the queue.
	Wait  time.Duration
	Cause string // why it is dead

	Applied  bool // out
	Promoted bool // out: the next delivery of its order key is now due
}

// Renewal extends a lease, on the same terms as a Result.
type Renewal struct {
	Op
	Job     *Job
	Applied bool // out
}

// Hurry makes the deliveries that wait for a retry at an endpoint due, oldest first.
type Hurry struct {
	Op
	Endpoint model.ID
}

// Claim leases an endpoint's due deliveries, longest due first. One whose lease
// had expired gets an interrupted attempt, which its counts include.
type Claim struct {
	Op
	Endpoint model.ID
	Limit    int
	// MaxBytes ends the claim once the jobs taken reach that size.
	MaxBytes int64
	LeaseFor time.Duration

	Jobs []*Job // out
	// More says that the endpoint has rows which are not waiting for an order key, leased ones
	// included, and NextIn how soon the first of them is due (out).
	More   bool
	NextIn time.Duration
}

// Len counts the batch's operations.
func (b *Batch) Len() int {
	return len(b.Results) + len(b.Renewals) + len(b.Hurries) + len(b.Accepts) + len(b.Claims)
}

// Commit applies a batch and sets each operation's Err. One bad operation does not fail the others.
func (s *Store) Commit(ctx context.Context, b *Batch) {
	err := s.engine.Commit(ctx, b)
	if errors.Is(err, ErrRefused) && b.Len() > 1 {
		head, tail := b.split()
		s.Commit(ctx, head)
		s.Commit(ctx, tail)
		return
	}
	setErr(b.Results, err)
	setErr(b.Renewals, err)
	setErr(b.Hurries, err)
	setErr(b.Accepts, err)
	setErr(b.Claims, err)
}

func (o *Op) op() *Op { return o }

func setErr[T interface{ op() *Op }](ops []T, err error) {
	for _, o := range ops {
		o.op().Err = err
	}
}

func (b *Batch) split() (*Batch, *Batch) {
	head, tail := *b, *b
	room := b.Len() / 2
	head.Results, tail.Results = take(b.Results, &room)
	head.Renewals, tail.Renewals = take(b.Renewals, &room)
	head.Hurries, tail.Hurries = take(b.Hurries, &room)
	head.Accepts, tail.Accepts = take(b.Accepts, &room)
	head.Claims, tail.Claims = take(b.Claims, &room)
	return &head, &tail
}

func take[T any](ops []T, room *int) (taken, rest []T) {
	n := min(*room, len(ops))
	*room -= n
	return ops[:n], ops[n:]
}
