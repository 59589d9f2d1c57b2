package stomp

import (
	"fmt"
	"slices"
	"time"

	"github.com/hooklab/hooklab/stomp/session"
)

const readBuffer = 64 << 10

// readLoop waits for the application only under Backpressure, so receipts and heart-beats are otherwise always read.
func (c *Conn) readLoop() {
	own := make([]byte, readBuffer)
	for buffer := own; ; {
		n, err := c.link.Read(buffer)
		room, alive := c.receive(buffer[:n], err)
		if !alive {
			return
		}
		if len(c.full) > 0 {
			c.awaitRoom()
		}
		if buffer = own; len(room) >= len(own) { // A large body is read straight into place.
			buffer = room
		}
	}
}

// holdUp has the reader wait for a subscription before it reads on. It is called with mu held.
func (c *Conn) holdUp(sub *Subscription) {
	if !slices.Contains(c.full, sub) {
		c.full = append(c.full, sub)
	}
}

func (c *Conn) awaitRoom() {
	for _, sub := range c.full {
		sub.awaitRoom()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.full = nil
	c.core.Excuse(time.Now())
}

func (c *Conn) receive(data []byte, readErr error) (room []byte, alive bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	events, err := c.core.Receive(time.Now(), data)
	for i := range events {
		c.handle(&events[i])
	}
	switch {
	case err != nil:
		c.end(err)
	case readErr != nil && c.linkMayEnd:
		c.end(ErrClosed)
	case readErr != nil:
		c.end(connectionLost(readErr))
	}
	c.changed.broadcast()
	return c.core.Room(), c.err == nil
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
