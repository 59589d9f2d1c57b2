package admit

import (
	"io"
	"net"
	"sync"
	"time"
)

const (
	// headFactor is the most memory that a byte of unfinished headers takes: short lines make a large map.
	headFactor = 24

	// A client must take each writeStep of an answer within writeWait.
	writeStep = 128 << 10
	writeWait = 15 * time.Second

	// lingerTime is how long the rest of a refused request is read and thrown away.
	lingerTime = 5 * time.Second
)

type phase int

const (
	inHead    phase = iota // idle, or sending headers
	inBody                 // sending a body
	served                 // the gateway is at work on a whole request
	answering              // taking an answer
	refused                // answered before its request was whole
	closed
)

type conn struct {
	net.Conn
	listener *Listener
	body     body   // of the current request
	answer   answer // to the current request

	mu          sync.Mutex
	phase       phase
	base, extra int64     // its cost with no request, and the request's
	charged     int64     // what its room has been told
	since       time.Time // its last real progress: a trickle does not count
}

// move charges the connection to the room for a phase. The caller holds mu.
func (c *conn) move(to phase, extra int64) {
	if c.phase == closed {
		return
	}
	c.charge(-c.charged)
	if c.phase, c.extra = to, extra; to != closed {
		c.charge(c.base + extra)
	}
}

func (c *conn) charge(n int64) {
	if c.charged += n; c.phase == served {
		c.listener.served.Add(n)
	} else {
		c.listener.waiting.Add(n)
	}
}

// enter counts as progress. It adds to the request's cost, or with inHead starts a new request.
func (c *conn) enter(to phase, more int64) {
	c.mu.Lock()
	if to != inHead && c.phase != inHead {
		more += c.extra
	}
	c.since = time.Now()
	c.move(to, more)
	c.mu.Unlock()
	c.listener.makeSpace()
}

// grow adds to the cost if the connection is in the given phase.
func (c *conn) grow(in phase, more int64) {
	c.mu.Lock()
	if c.phase == in {
		c.move(in, c.extra+more)
	}
	c.mu.Unlock()
	c.listener.makeSpace()
}

func (c *conn) is(p phase) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.phase == p
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.grow(inHead, headFactor*int64(n))
	}
	return n, err
}

func (c *conn) Write(p []byte) (written int, err error) {
	working := c.is(served)
	for written < len(p) && err == nil {
		if working {
			c.enter(answering, 0)
		}
		_ = c.SetWriteDeadline(time.Now().Add(writeWait)) // fails only once closed, as the write then does
		var n int
		n, err = c.Conn.Write(p[written:min(len(p), written+writeStep)])
		written += n
	}
	if working {
		c.enter(served, 0)
	}
	return written, err
}

// CloseWrite lets net/http signal the end of a refusal.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// Close first drains a refused request. Closing on unread bytes would reset
// the connection, and a client that was still sending would never see why.
func (c *conn) Close() error {
	l := c.listener
	l.mu.Lock()
	linger := !l.ended && c.is(refused)
	if linger {
		l.lingering.Go(func() {
			// Any failure here only ends the courtesy early.
			_ = c.CloseWrite()
			_ = c.SetReadDeadline(time.Now().Add(lingerTime))
			_, _ = io.Copy(io.Discard, c.Conn)
			_ = c.drop()
		})
	}
	l.mu.Unlock()
	if linger {
		return nil
	}
	return c.drop()
}

// evict closes the connection, unless it is being served or has made progress since it was chosen.
func (c *conn) evict(quietSince time.Time) {
	c.mu.Lock()
	quiet := c.phase != served && c.since.Equal(quietSince)
	if quiet {
		c.move(closed, 0)
	}
	c.mu.Unlock()
	if quiet {
		_ = c.drop() // it may have closed meanwhile
	}
}

func (c *conn) drop() error {
	c.mu.Lock()
	c.move(closed, 0)
	c.mu.Unlock()
	c.listener.mu.Lock()
	delete(c.listener.conns, c)
	c.listener.mu.Unlock()
	return c.Conn.Close()
}
