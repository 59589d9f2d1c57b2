package dispatch

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/retry"
)

const (
	// replyBytes of a reply are read. After a longer one the connection is not used again.
	replyBytes = 16 << 10
	// replyWait is how long a reply's body may take once its status has decided the attempt.
	replyWait = time.Second
)

// HTTPSender posts messages. It follows no redirect, and keeps connections for reuse.
type HTTPSender struct {
	catalog *catalog.Catalog
	dial    guard.DialFunc

	mu         sync.Mutex
	guard      *guard.Guard
	transports map[transportKey]transport
}

type transportKey struct {
	guarded bool
	tls     string
}

type transport interface {
	http.RoundTripper
	CloseIdleConnections()
}

// NewHTTPSender makes a sender that reaches the config file's endpoints through dial,
// or the system's dialer if that is nil, and the others through the catalog's address guard.
func NewHTTPSender(c *catalog.Catalog, dial guard.DialFunc) *HTTPSender {
	if dial == nil {
		dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	return &HTTPSender{catalog: c, dial: dial, transports: map[transportKey]transport{}}
}

// Send implements Sender.
func (s *HTTPSender) Send(ctx context.Context, m *Message) Reply {
	ctx, cancel := context.WithTimeout(ctx, m.Endpoint.Timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL, bytes.NewReader(m.Body))
	if err != nil {
		return Reply{Err: err}
	}
	req.Header = make(http.Header, len(m.Headers)+1)
	req.Header["User-Agent"] = userAgent
	values := make([]string, len(m.Headers))
	for i, h := range m.Headers {
		values[i] = h.Value
		req.Header[http.CanonicalHeaderKey(h.Name)] = values[i : i+1]
	}

	resp, err := s.transport(m.Endpoint).RoundTrip(req)
	if err != nil {
		return Reply{Err: err}
	}
	defer resp.Body.Close()
	reply := Reply{Status: resp.StatusCode}
	if resp.StatusCode/100 != 2 {
		reply.Location = resp.Header.Get("Location")
		reply.RetryAfter = retry.After(resp.Header.Get("Retry-After"), time.Now())
	}
	if resp.ContentLength != 0 && resp.StatusCode >= http.StatusOK {
		defer time.AfterFunc(replyWait, cancel).Stop()
		reply.ContentType = resp.Header.Get("Content-Type")
		reply.Body, _ = io.ReadAll(io.LimitReader(resp.Body, replyBytes)) // what came of it is excerpt enough
	}
	return reply
}

var userAgent = []string{"HookLab"}

func (s *HTTPSender) transport(e *catalog.Endpoint) transport {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A connection that an earlier guard allowed must not be used under a stricter one.
	if current := s.catalog.Settings().Guard; current != s.guard {
		s.closeIdle()
		s.guard = current
	}
	key := transportKey{guarded: !e.FromFile, tls: e.TLSKey}
	t := s.transports[key]
	if t == nil {
		base := &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: s.dial, TLSClientConfig: e.TLS.Clone(),
			ForceAttemptHTTP2: true, DisableCompression: true, TLSHandshakeTimeout: 30 * time.Second,
			MaxIdleConns: maxRequests, MaxIdleConnsPerHost: maxRequests, IdleConnTimeout: 50 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
		}
		if t = base; key.guarded {
			t = s.guard.Transport(base)
		}
		s.transports[key] = t
	}
	return t
}

// Close closes the connections that are kept for reuse.
func (s *HTTPSender) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeIdle()
}

func (s *HTTPSender) closeIdle() {
	for _, t := range s.transports {
		t.CloseIdleConnections()
	}
	clear(s.transports)
}
