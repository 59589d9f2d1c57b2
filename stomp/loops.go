package stomp

import (
	"fmt"
	"time"

	"github.com/hooklab/hooklab/stomp/session"
)

const (
	readBuffer = 64 << 10
	// maxSpare is the largest write buffer kept for reuse.
	maxSpare = 4 << 20
	// lastWords is how long the reader gets, after a failed write, to find an ERROR that explains it.
	lastWords = time.Second
)

// readLoop never waits for the application, so receipts and heart-beats are always read.
func (c *Conn) readLoop() {
	buffer := make([]byte, readBuffer)
	for {
		n, err := c.link.Read(buffer)
		if !c.receive(buffer[:n], err) {
			return
		}
	}
}

func (c *Conn) receive(data []byte, readErr error) (alive bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	events, err := c.core.Receive(time.Now(), data)
	for i := range events {
		c.handle(&events[i])
	}
	if err != nil {
		c.end(err)
	} else if readErr != nil {
		c.end(connectionLost(readErr))
	}
	c.changed.broadcast()
	return c.err == nil
}

func (c *Conn) handle(event *session.Event) {
	switch event.Kind {
	case session.Connected:
		close(c.connected)
	case session.Confirmed:
		if receipt := c.receipts[event.Receipt]; receipt != nil {
			receipt.resolve(nil)
		}
	case session.Delivered:
		if sub := c.subscriptions[event.Subscription]; sub != nil && !sub.push(event) {
			sub.abandon(fmt.Errorf("%w: its buffer of %d messages or %d bytes is full; read faster, or use an ack mode and a prefetch",
				ErrOverflow, sub.opts.Buffer, sub.opts.BufferBytes))
		}
	case session.Overflowed:
		if sub := c.subscriptions[event.Subscription]; sub != nil {
			sub.abandon(fmt.Errorf("%w: %d messages are not acknowledged", ErrOverflow, session.DefaultMaxUnsettled))
		}
	}
}

// flush wakes the writer.
func (c *Conn) flush() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// writeLoop writes all that was queued during its last write in one go, which is what makes many callers cheap.
func (c *Conn) writeLoop() {
	var batch session.Batch
	for {
		select {
		case <-c.wake:
		case <-c.done:
			return
		}
		if batch = c.take(batch); len(batch.Data) == 0 {
			continue
		}
		if err := c.link.write(batch); err != nil {
			select {
			case <-c.done:
			case <-time.After(lastWords):
				c.fail(connectionLost(err))
			}
			return
		}
		if cap(batch.Data) > maxSpare {
			batch = session.Batch{}
		}
	}
}

func (c *Conn) take(spare session.Batch) session.Batch {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.batches++
	c.changed.broadcast()
	return c.core.Output(time.Now(), spare)
}

// beatLoop keeps the core's time. It is apart from the other loops because a dead link blocks both,
// and so it is also what closes the link under them.
func (c *Conn) beatLoop() {
	defer c.link.Close()
	select {
	case <-c.connected:
	case <-c.done:
		return
	}
	for {
		select {
		case <-c.tick():
		case <-c.done:
			return
		}
	}
}

// tick returns a channel for the next tick, or nil if none is needed.
func (c *Conn) tick() <-chan time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.core.Tick(time.Now()); err != nil {
		c.end(err)
	}
	c.flush()
	if at, ok := c.core.Deadline(); ok {
		return time.After(time.Until(at))
	}
	return nil
}
