// Package guard keeps what is made through the API from reaching the operator's
// private network, or going without TLS.
package guard

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"
	"golang.org/x/net/idna"

	"github.com/hooklab/hooklab/problem"
)

// Code is the code of every refusal.
const Code = "address_not_allowed"

const (
	saveLookupTimeout = 3 * time.Second
	dialTimeout       = 30 * time.Second
)

// Resolver looks names up. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// DialFunc opens a connection, as net.Dialer.DialContext does.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Guard decides which addresses may be reached. It is immutable.
type Guard struct {
	allowNetworks []netip.Prefix
	allowHTTP     bool
	resolver      Resolver
	dial          DialFunc
}

// Option replaces a Guard's view of the network.
type Option func(*Guard)

// WithResolver replaces the system's resolver.
func WithResolver(r Resolver) Option { return func(g *Guard) { g.resolver = r } }

// WithDialer replaces the system's dialer.
func WithDialer(dial DialFunc) Option { return func(g *Guard) { g.dial = dial } }

// New makes a Guard that permits public addresses with TLS, public addresses
// without it if allowHTTP is set, and anything in allowNetworks.
func New(allowNetworks []netip.Prefix, allowHTTP bool, options ...Option) *Guard {
	g := &Guard{allowNetworks, allowHTTP, net.DefaultResolver, new(net.Dialer).DialContext}
	for _, option := range options {
		option(g)
	}
	return g
}

// CheckURL is the check on saving an http(s) or stomp(+tls) URL. A name that
// does not resolve yet is taken for a public one: every dial checks it again.
func (g *Guard) CheckURL(ctx context.Context, u *url.URL) error {
	secure := u.Scheme == "https" || strings.HasSuffix(u.Scheme, "+tls")
	ctx, cancel := context.WithTimeout(ctx, saveLookupTimeout)
	defer cancel()
	host := u.Hostname()
	addrs, err := g.lookup(ctx, host)
	switch {
	case problem.Code(err) == Code:
		return err
	case err != nil && !secure && !g.allowHTTP:
		return needsTLS(host)
	case slices.ContainsFunc(addrs, g.listed):
		return nil // localhost, say, with only one of its two addresses listed
	}
	for _, addr := range addrs {
		if err := g.check(host, addr, secure); err != nil {
			return err
		}
	}
	return nil
}

var public = ssrf.New()

func (g *Guard) check(host string, addr netip.Addr, secure bool) error {
	switch {
	case g.listed(addr):
		return nil
	case public.SafeAddr(addr.Unmap().WithZone("")) != nil:
		return notPublic(host)
	case !secure && !g.allowHTTP:
		return needsTLS(host)
	}
	return nil
}

func (g *Guard) listed(addr netip.Addr) bool {
	return slices.ContainsFunc(g.allowNetworks, func(p netip.Prefix) bool { return p.Contains(addr.Unmap()) })
}

// permitted gives those of a host's addresses that may be dialled: at least one, or an error.
func (g *Guard) permitted(ctx context.Context, host string, secure bool) ([]netip.Addr, error) {
	addrs, err := g.lookup(ctx, host)
	var permitted []netip.Addr
	for _, addr := range addrs {
		if err = g.check(host, addr, secure); err == nil {
			permitted = append(permitted, addr.Unmap())
		}
	}
	if len(permitted) == 0 {
		return nil, err
	}
	return permitted, nil
}

// Some resolvers and proxies read 2130706433, 127.1 and 0x7f.1 as addresses.
var endsInNumber = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)

// lookup gives at least one address, or an error.
func (g *Guard) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	switch name := strings.ToLower(strings.TrimSuffix(host, ".")); {
	case name == "localhost" || strings.HasSuffix(name, ".localhost"):
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case endsInNumber.MatchString(name):
		return nil, notPublic(host)
	}
	addrs, err := g.resolver.LookupNetIP(ctx, "ip", host)
	if err == nil && len(addrs) == 0 {
		err = &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return addrs, err
}

// The refusals leave out what a name resolved to, which would map the private network.

func notPublic(host string) error {
	return problem.New(http.StatusUnprocessableEntity, Code,
		fmt.Sprintf("%q is not a public address, and is not in allow_networks", host),
		"Use a public address, or have the operator add its range to allow_networks in the config file.")
}

func needsTLS(host string) error {
	return problem.New(http.StatusUnprocessableEntity, Code,
		fmt.Sprintf("%q would be reached without TLS, and is not in allow_networks", host),
		"Use https:// or stomp+tls://, or have the operator set allow_http, or add its range to allow_networks, in the config file.")
}
