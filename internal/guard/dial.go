package guard

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"time"
)

// How long one of a host's addresses is given before the next is tried as well.
const fallbackDelay = 300 * time.Millisecond

// DialContext opens a connection that the caller will wrap in TLS. It dials the
// very addresses that it checked, so a name cannot change its answer in between.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return g.dialChecked(ctx, network, address, true, g.dial)
}

// DialPlainContext is DialContext for a connection without TLS.
func (g *Guard) DialPlainContext(ctx context.Context, network, address string) (net.Conn, error) {
	return g.dialChecked(ctx, network, address, false, g.dial)
}

func (g *Guard) dialChecked(ctx context.Context, network, address string, secure bool, dial DialFunc) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addrs, err := g.permitted(ctx, host, secure)
	if err != nil {
		return nil, err
	}
	return dialFirst(ctx, addrs, func(ctx context.Context, addr netip.Addr) (net.Conn, error) {
		return dial(ctx, network, net.JoinHostPort(addr.String(), port))
	})
}

// dialFirst gives the first connection that opens, so that one dead address does not hide the others.
func dialFirst(ctx context.Context, addrs []netip.Addr, dial func(context.Context, netip.Addr) (net.Conn, error)) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	results := make(chan result)
	running := 0
	defer func() {
		cancel()
		for range running {
			if late := <-results; late.err == nil {
				late.conn.Close()
			}
		}
	}()
	var firstErr error
	for len(addrs) > 0 || running > 0 {
		var tryNext <-chan time.Time
		if len(addrs) > 0 {
			go func(addr netip.Addr) {
				conn, err := dial(ctx, addr)
				results <- result{conn, err}
			}(addrs[0])
			addrs, tryNext = addrs[1:], time.After(fallbackDelay)
			running++
		}
		select {
		case <-tryNext:
		case r := <-results:
			running--
			if r.err == nil {
				return r.conn, nil
			}
			firstErr = cmp.Or(firstErr, r.err)
		}
	}
	return nil, firstErr
}
