package stomp

import "time"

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
	if len(c.full) > 0 {
		c.core.Excuse(time.Now())
	}
	if err := c.core.Tick(time.Now()); err != nil {
		c.end(err)
	}
	c.flush()
	if at, ok := c.core.Deadline(); ok {
		return time.After(time.Until(at))
	}
	return nil
}
