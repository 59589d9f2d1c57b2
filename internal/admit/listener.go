// Package admit bounds what HTTP connections can take from the gateway.
//
// Each connection is charged for the memory that it is likely to hold, to one of two rooms. While the
// gateway waits for the client, it is in a room that makes space by closing whoever has been quiet the
// longest, so that slow clients cannot keep others out. Once its request is whole, it is never closed.
package admit

import (
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Limits size the rooms, in bytes. A plain connection costs at least Each.
type Limits struct{ Waiting, Served, Each int64 }

// DefaultLimits leave half of the process's file descriptors for deliveries and the database.
func DefaultLimits() Limits {
	const waiting, served = 128 << 20, 96 << 20
	return Limits{waiting, served, max(16<<10, (waiting+served)/(maxOpenFiles()/2))}
}

// Listener keeps account of the connections that it accepts.
type Listener struct {
	net.Listener
	limits Limits
	log    *slog.Logger

	waiting, served atomic.Int64
	lingering       sync.WaitGroup

	mu    sync.Mutex
	conns map[*conn]struct{}
	ended bool

	shedding sync.Mutex
	warned   time.Time
}

// Listen wraps a listener. TLS, if any, goes around the result.
func Listen(inner net.Listener, limits Limits, log *slog.Logger) *Listener {
	return &Listener{Listener: inner, limits: limits, log: log, conns: map[*conn]struct{}{}}
}

// Accept implements net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, listener: l, base: l.limits.Each}
	l.mu.Lock()
	l.conns[c] = struct{}{}
	l.mu.Unlock()
	c.enter(inHead, 0)
	return c, nil
}

// CloseAll closes the connections that are left once the server has stopped.
func (l *Listener) CloseAll() {
	l.mu.Lock()
	l.ended = true
	l.mu.Unlock()
	for _, c := range l.all() {
		_ = c.drop() // it may have closed meanwhile
	}
	l.lingering.Wait()
}

func (l *Listener) all() []*conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := make([]*conn, 0, len(l.conns))
	for c := range l.conns {
		all = append(all, c)
	}
	return all
}

// makeSpace closes more than it must, so that a flood does not cost a sort for each connection.
func (l *Listener) makeSpace() {
	if l.waiting.Load() <= l.limits.Waiting {
		return
	}
	l.shedding.Lock()
	defer l.shedding.Unlock()
	if l.waiting.Load() <= l.limits.Waiting {
		return
	}
	type candidate struct {
		*conn
		quietSince time.Time
	}
	var candidates []candidate
	for _, c := range l.all() {
		c.mu.Lock()
		candidates = append(candidates, candidate{c, c.since})
		c.mu.Unlock()
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.quietSince.Compare(b.quietSince) })
	for _, c := range candidates {
		if l.waiting.Load() <= l.limits.Waiting-l.limits.Waiting/32 {
			break
		}
		c.evict(c.quietSince)
	}
	if time.Since(l.warned) > time.Minute {
		l.warned = time.Now()
		l.log.Warn("too many connections are idle or slow, so the quietest are being closed", "connections", len(candidates))
	}
}
