package bridge

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/stomp"
)

const (
	// A connection is closed when a whole idleAfter passes with no message.
	idleAfter = time.Minute
	// largestMessage is above any body that the gateway stores. How large one may be is for the broker to say.
	largestMessage = 128 << 20
	// wholeLine is the share of an outlet's line that leaves none for others.
	wholeLine = math.MaxInt32
)

// outlet is an endpoint's connection.
//
// A broker answers a bad message by ending the connection, and RabbitMQ does not say which it was. So a
// failure among others proves nothing: each goes again alone, and only a failure alone uses an attempt.
type outlet struct {
	sender   *Sender
	endpoint *catalog.Endpoint
	route    route
	link     *link
	users    sync.WaitGroup // the calls of send
	used     atomic.Bool
	// wanted ends when the outlet is retired.
	wanted context.Context
	end    context.CancelFunc
	// lost wakes the keeper when a connection ends or cannot be made.
	lost chan struct{}

	// line is shared by the messages in flight. Whoever has all of it may change the rest.
	line *semaphore.Weighted
	conn *stomp.Conn
	// wary holds from a failed send to a confirmed one. Meanwhile all go alone, or a
	// broker that takes messages and confirms none would be sent a whole backlog again and again.
	wary bool
	// refusing says that the last thing to fail was a message, so that a new connection is no good news yet.
	refusing bool
	backoff  backoff
	redialAt time.Time
}

func newOutlet(s *Sender, e *catalog.Endpoint) *outlet {
	o := &outlet{
		sender: s, endpoint: e, route: routeTo(s.catalog, e.Broker, e.FromFile), link: s.links.open(catalog.RecordEndpoint, e.Tenant, e.Name, e.ID),
		lost: make(chan struct{}, 1), line: semaphore.NewWeighted(wholeLine),
	}
	o.wanted, o.end = context.WithCancel(context.Background())
	return o
}

var (
	// errReady is alone's answer to a message that has no need to go alone any more.
	errReady = errors.New("the connection is ready")
	// errNoTurn says that a message was not tried.
	errNoTurn = errors.New("the message's turn did not come")
)

func (o *outlet) send(ctx context.Context, m stomp.Outgoing) dispatch.Reply {
	for {
		tried, err := o.together(ctx, m)
		if tried && err != nil || !tried && err == nil {
			err = o.alone(ctx, m, tried)
		}
		switch {
		case errors.Is(err, errReady):
		case errors.Is(err, errNoTurn):
			return dispatch.Reply{Unsent: true}
		default:
			return dispatch.Reply{Err: o.route.explain(err)}
		}
	}
}

// together sends a message beside others, if the connection is in order.
func (o *outlet) together(ctx context.Context, m stomp.Outgoing) (tried bool, err error) {
	if !o.line.TryAcquire(1) {
		waiting, cancel := o.patience(ctx)
		defer cancel()
		if o.line.Acquire(waiting, 1) != nil {
			return false, errNoTurn
		}
	}
	defer o.line.Release(1)
	if o.wary || !o.connected() {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, o.endpoint.Timeout)
	defer cancel()
	return true, o.confirm(ctx, m)
}

// alone connects if need be, and sends a message with no other in flight.
func (o *outlet) alone(ctx context.Context, m stomp.Outgoing, failed bool) error {
	waiting, cancel := o.patience(ctx)
	defer cancel()
	if o.line.Acquire(waiting, wholeLine) != nil {
		return errNoTurn
	}
	defer o.line.Release(wholeLine)
	o.wary = o.wary || failed
	connected := o.connected()
	if o.wanted.Err() != nil || !connected && !sleep(waiting, time.Until(o.redialAt)) {
		return errNoTurn
	}
	if !connected {
		if err := o.connect(); err != nil {
			return err
		}
	}
	if !o.wary {
		return errReady
	}

	ctx, cancel = context.WithTimeout(ctx, o.endpoint.Timeout)
	defer cancel()
	err := o.confirm(ctx, m)
	switch {
	case err == nil:
		o.wary, o.refusing = false, false
		o.link.report(model.LinkConnected, nil)
	case !o.connected():
		o.refusing = true
		o.down(err)
	}
	return err
}

// patience bounds the wait for a turn. A message that gives up is back in the queue, with no attempt used.
func (o *outlet) patience(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, o.endpoint.Timeout)
	stop := context.AfterFunc(o.wanted, cancel)
	return ctx, func() { stop(); cancel() }
}

// confirm sends a message and waits for its receipt. A connection that does not give one in time is ended.
func (o *outlet) confirm(ctx context.Context, m stomp.Outgoing) error {
	err := o.conn.Send(ctx, m)
	if err != nil && ctx.Err() != nil {
		_ = o.conn.Disconnect(ctx) // With an ended context it only closes.
	}
	return err
}

func (o *outlet) connected() bool { return o.conn != nil && o.conn.Err() == nil }

func (o *outlet) connect() error {
	conn, err := o.route.dial(o.wanted, stomp.Options{Dial: o.sender.dial, DialTimeout: o.endpoint.Timeout, Limits: stomp.Limits{MaxBody: largestMessage}})
	if err != nil {
		if o.wanted.Err() != nil {
			return errNoTurn
		}
		o.refusing = false
		o.down(err)
		return err
	}
	if o.conn, o.backoff = conn, 0; !o.refusing {
		o.link.report(model.LinkConnected, nil)
	}
	o.sender.keepers.Go(func() {
		<-conn.Done()
		ring(o.lost)
	})
	return nil
}

func (o *outlet) down(err error) {
	o.redialAt = time.Now().Add(o.backoff.next())
	o.link.report(model.LinkDown, o.route.explain(err))
	ring(o.lost)
}

// keep connects again while no message does, so that the link's state stays true, and ends an outlet that is no longer used.
func (o *outlet) keep() {
	idleAt := time.Now().Add(idleAfter)
	for wait := longestBackoff; o.wanted.Err() == nil; {
		select {
		case <-o.lost:
			wait = firstBackoff
			continue
		case <-time.After(wait):
		case <-o.wanted.Done():
			continue
		}
		if wait = longestBackoff; o.used.Swap(false) {
			idleAt = time.Now().Add(idleAfter)
		}
		if !o.line.TryAcquire(wholeLine) {
			continue
		}
		if o.connected() || !time.Now().Before(o.redialAt) && o.connect() == nil {
			if time.Now().After(idleAt) {
				o.sender.retireIdle(o)
			}
		} else {
			wait = time.Until(o.redialAt)
		}
		o.line.Release(wholeLine)
	}
	if o.users.Wait(); o.conn != nil {
		o.conn.Close()
	}
}
