package stomp

import (
	"context"
	"strconv"
	"sync"

	"github.com/hooklab/hooklab/stomp/session"
)

// A call waits while this many bytes are queued for the link. Sends stop first, so that they do not hold up ACKs.
const (
	sendBacklog    = 256 << 10
	controlBacklog = 8 << 20
)

// Conn is a connection to a broker.
type Conn struct {
	link      link
	loops     sync.WaitGroup
	writer    writer
	connected chan struct{}
	done      chan struct{}

	// mu guards the rest. It is never held during I/O or a wait.
	mu            sync.Mutex
	core          *session.Session
	err           error
	closing       bool   // Disconnect has begun
	linkMayEnd    bool   // and the broker has confirmed all that matters
	draining      bool   // Drain has begun
	batches       uint64 // how many the writer has taken
	lastID        uint64
	receipts      map[session.Receipt]*Receipt // those that somebody may wait for
	subscriptions map[string]*Subscription
	full          []*Subscription // those that the reader is waiting for; only it changes this
	changed       signal
}

func start(core *session.Session, l link) *Conn {
	c := &Conn{
		link:          l,
		writer:        writer{wake: make(chan struct{}, 1), turn: make(chan struct{}, 1)},
		connected:     make(chan struct{}),
		done:          make(chan struct{}),
		core:          core,
		receipts:      map[session.Receipt]*Receipt{},
		subscriptions: map[string]*Subscription{},
	}
	c.flush()
	c.loops.Go(c.readLoop)
	c.loops.Go(c.writeLoop)
	c.loops.Go(c.beatLoop)
	return c
}

// Info gives what was negotiated with the broker.
func (c *Conn) Info() Info {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.core.Info()
}

// Done is closed when the connection has ended. Its subscriptions and transactions end with it.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Err gives the reason that the connection ended, or nil.
func (c *Conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// newID gives an id that the connection never gives again, so that no straggler is taken for a newer one's.
func (c *Conn) newID(kind string) string {
	c.lastID++
	return kind + strconv.FormatUint(c.lastID, 10)
}

// await waits until ready, the end of the connection or that of ctx. It is called with mu held, as is ready.
func (c *Conn) await(ctx context.Context, ready func() bool) error {
	for {
		switch {
		case c.err != nil:
			return c.err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case ready():
			return nil
		}
		c.changed.wait(ctx, &c.mu)
	}
}

func (c *Conn) roomToSend() bool {
	// Half of the receipts are kept for other calls.
	return c.core.Buffered() < sendBacklog && c.core.Outstanding() < session.DefaultMaxReceipts/2
}

func (c *Conn) roomForControl() bool { return c.core.Buffered() < controlBacklog }

// request makes a call on the core once ready, both with mu held. The receipt is nil if the call asked for none.
func (c *Conn) request(ctx context.Context, ready func() bool, call func() (session.Receipt, error)) (*Receipt, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit(ctx, ready); err != nil {
		return nil, notSent(err)
	}
	return c.track(call())
}

// admit is await for a new call, which is refused once Disconnect has begun.
func (c *Conn) admit(ctx context.Context, ready func() bool) error {
	err := c.await(ctx, func() bool { return c.closing || ready() })
	if err == nil && c.closing {
		return ErrClosed
	}
	return err
}

// confirmed is request, and then the wait for its receipt.
func (c *Conn) confirmed(ctx context.Context, ready func() bool, call func() (session.Receipt, error)) error {
	receipt, err := c.request(ctx, ready, call)
	if receipt == nil {
		return err
	}
	return receipt.Wait(ctx)
}

// signal wakes all who wait for a change to what a mutex guards. Unlike sync.Cond, it heeds a context.
type signal struct{ next chan struct{} }

func (s *signal) wait(ctx context.Context, held *sync.Mutex) {
	if s.next == nil {
		s.next = make(chan struct{})
	}
	next := s.next
	held.Unlock()
	defer held.Lock()
	select {
	case <-next:
	case <-ctx.Done():
	}
}

func (s *signal) broadcast() {
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
