package guard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Transport is an http.RoundTripper that reaches only what its Guard permits.
//
// A proxy is the operator's and may be private. It is given the address that was
// checked, never the name, which it might resolve differently.
type Transport struct {
	guard                       *Guard
	proxy                       func(*http.Request) (*url.URL, error)
	secure, plain, plainProxied *http.Transport
}

// Transport guards copies of base, whose dialers it replaces. Set base.Proxy to
// http.ProxyFromEnvironment to honour HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
func (g *Guard) Transport(base *http.Transport) *Transport {
	t := &Transport{guard: g, proxy: base.Proxy}
	if t.proxy == nil {
		t.proxy = http.ProxyURL(nil)
	}
	with := func(dial DialFunc) *http.Transport {
		clone := base.Clone()
		clone.Proxy, clone.DialContext, clone.DialTLSContext = nil, dial, nil
		return clone
	}
	t.secure, t.plain, t.plainProxied = with(t.dialSecure), with(g.DialPlainContext), with(g.dial)
	t.plainProxied.Proxy = func(r *http.Request) (*url.URL, error) {
		return r.Context().Value(proxyKey{}).(*url.URL), nil
	}
	return t
}

// proxyKey carries the proxy that was chosen for a name past that name's replacement by an address.
type proxyKey struct{}

// RoundTrip sends a request.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == "https" {
		return t.secure.RoundTrip(r)
	}
	proxy, err := t.proxy(r)
	if err == nil && proxy == nil {
		return t.plain.RoundTrip(r)
	}
	var pinned *http.Request
	if err == nil {
		pinned, err = t.pin(r, proxy)
	}
	if err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	}
	return t.plainProxied.RoundTrip(pinned)
}

// CloseIdleConnections closes the connections that are kept for reuse.
func (t *Transport) CloseIdleConnections() {
	t.secure.CloseIdleConnections()
	t.plain.CloseIdleConnections()
	t.plainProxied.CloseIdleConnections()
}

// pin addresses a plain request to a checked address, and leaves the name in its Host header.
func (t *Transport) pin(r *http.Request, proxy *url.URL) (*http.Request, error) {
	addrs, err := t.guard.permitted(r.Context(), r.URL.Hostname(), false)
	if err != nil {
		return nil, err
	}
	pinned := r.Clone(context.WithValue(r.Context(), proxyKey{}, proxy))
	pinned.Host = cmp.Or(r.Host, r.URL.Host)
	pinned.URL.Host = net.JoinHostPort(addrs[0].String(), cmp.Or(r.URL.Port(), "80"))
	if !strings.HasPrefix(proxy.Scheme, "socks") {
		// Without Opaque, net/http builds the request line from the Host header.
		pinned.URL.Opaque = "//" + pinned.URL.Host + cmp.Or(r.URL.EscapedPath(), "/")
	}
	return pinned, nil
}

func (t *Transport) dialSecure(ctx context.Context, network, address string) (net.Conn, error) {
	proxy, err := t.proxy(&http.Request{URL: &url.URL{Scheme: "https", Host: address}})
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return t.guard.DialContext(ctx, network, address)
	}
	return t.guard.dialChecked(ctx, network, address, true, func(ctx context.Context, _, target string) (net.Conn, error) {
		return t.tunnel(ctx, proxy, target)
	})
}

var proxyPorts = map[string]string{"http": "80", "https": "443"}

const maxConnectReply = 64 << 10

// tunnel opens a connection to target through a proxy's CONNECT.
func (t *Transport) tunnel(ctx context.Context, proxy *url.URL, target string) (net.Conn, error) {
	port, known := proxyPorts[proxy.Scheme]
	if !known {
		return nil, fmt.Errorf("the outbound proxy must be http:// or https://, not %s://", proxy.Scheme)
	}
	raw, err := t.guard.dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("reaching the outbound proxy: %w", err)
	}
	conn := raw
	if proxy.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: proxy.Hostname()})
	}
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	err = connect(conn, proxy.User, target)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		raw.Close()
		return nil, fmt.Errorf("tunnelling through the outbound proxy: %w", err)
	}
	return conn, nil
}

func connect(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer can be dropped: a TLS server says nothing until it is spoken to.
	reply, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxConnectReply)), request) //nolint:bodyclose // its body is the tunnel
	if err != nil {
		return err
	}
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", reply.StatusCode)
	}
	return nil
}
