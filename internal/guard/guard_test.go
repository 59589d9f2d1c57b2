package guard

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/hooklab/hooklab/problem"
)

// publicAddr is only ever given to fake dialers.
const publicAddr = "93.184.216.34"

// network is a fake resolver and dialer. It connects only to the listeners in wires.
type network struct {
	mu      sync.Mutex
	names   map[string]string
	wires   map[string]string
	dialled []string
}

func (n *network) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var addrs []netip.Addr
	for text := range strings.FieldsSeq(n.names[host]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	return addrs, nil
}

func (n *network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dialled = append(n.dialled, address)
	if listener, ok := n.wires[address]; ok {
		return new(net.Dialer).DialContext(ctx, "tcp", listener)
	}
	return nil, errors.New("connection refused")
}

func (n *network) guard(allowHTTP bool, allow ...string) *Guard {
	var prefixes []netip.Prefix
	for _, text := range allow {
		prefixes = append(prefixes, netip.MustParsePrefix(text))
	}
	return New(prefixes, allowHTTP, WithResolver(n), WithDialer(n.dial))
}

func refused(err error) bool {
	return problem.Code(err) == Code && strings.Contains(err.Error(), "allow_networks")
}

func checkURL(t *testing.T, g *Guard, text string) error {
	t.Helper()
	u, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return g.CheckURL(t.Context(), u)
}

func TestPrivateAddressesAreRefusedOnSaveAndDial(t *testing.T) {
	for _, addr := range []string{
		"127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.7", "100.64.0.1", "224.0.0.1",
		"::1", "::", "fd00::1", "fe80::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::1",
	} {
		n := &network{names: map[string]string{"hooks.test": addr}}
		g := n.guard(true)
		for _, address := range []string{"hooks.test:443", net.JoinHostPort(addr, "443")} {
			if err := checkURL(t, g, "https://"+address); !refused(err) {
				t.Errorf("saving %s as %s: %v", addr, address, err)
			}
			if _, err := g.DialContext(t.Context(), "tcp", address); !refused(err) {
				t.Errorf("dialling %s as %s: %v", addr, address, err)
			}
		}
		if len(n.dialled) > 0 {
			t.Errorf("dialled %v", n.dialled)
		}
	}
}

func TestCheckURL(t *testing.T) {
	n := &network{names: map[string]string{"public.test": publicAddr, "mixed.test": publicAddr + " 10.0.0.1"}}
	strict, plain, loopback := n.guard(false), n.guard(true), n.guard(false, "127.0.0.0/8")
	for _, c := range []struct {
		guard *Guard
		url   string
		ok    bool
	}{
		{strict, "https://public.test:8443/x", true},
		{strict, "stomp+tls://public.test:61614", true},
		{strict, "https://not-yet.test", true},
		{strict, "http://public.test", false},
		{strict, "stomp://public.test:61613", false},
		{strict, "https://mixed.test", false},
		{strict, "https://localhost", false},
		{strict, "https://app.LOCALHOST.", false},
		{strict, "https://2130706433", false},
		{strict, "https://0x7f.1", false},
		{strict, "https://１２７.０.０.１", false},
		{strict, "https://[fe80::1%25eth0]", false},
		{plain, "http://public.test", true},
		{plain, "http://not-yet.test", true},
		{plain, "http://127.0.0.1", false},
		{loopback, "http://127.0.0.1:9090", true},
		{loopback, "http://localhost:9090", true},
		{loopback, "http://not-yet.test", false},
		{loopback, "http://public.test", false},
		{loopback, "https://10.0.0.1", false},
	} {
		if err := checkURL(t, c.guard, c.url); (err == nil) != c.ok || (err != nil && !refused(err)) {
			t.Errorf("%s: %v", c.url, err)
		}
	}
}

func TestNameThatChangesItsAnswer(t *testing.T) {
	n := &network{names: map[string]string{"hooks.test": "192.168.0.5"}}
	g := n.guard(false, "192.168.0.0/24")
	if err := checkURL(t, g, "http://hooks.test"); err != nil {
		t.Fatal(err)
	}
	for _, answer := range []string{"10.0.0.1", publicAddr} {
		n.names["hooks.test"] = answer
		if _, err := g.DialPlainContext(t.Context(), "tcp", "hooks.test:80"); !refused(err) {
			t.Errorf("%s: %v", answer, err)
		}
	}
	n.names["hooks.test"] = "10.0.0.1 " + publicAddr
	_, _ = g.DialContext(t.Context(), "tcp", "hooks.test:443")
	if want := []string{publicAddr + ":443"}; !slices.Equal(n.dialled, want) {
		t.Errorf("dialled %v, want %v", n.dialled, want)
	}
}

func TestSilentAddressDoesNotHideTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent, working := netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("192.0.2.1")
		want, _ := net.Pipe()
		got, err := dialFirst(t.Context(), []netip.Addr{silent, working}, func(ctx context.Context, addr netip.Addr) (net.Conn, error) {
			if addr == working {
				return want, nil
			}
			<-ctx.Done()
			return nil, ctx.Err()
		})
		if got != want {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
