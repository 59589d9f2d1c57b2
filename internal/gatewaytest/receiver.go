package gatewaytest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// Received is a request that a Receiver got.
type Received struct {
	Path   string
	Header http.Header
	Body   string
	At     time.Time
}

// Receiver is an endpoint on loopback.
type Receiver struct {
	URL string

	t   testing.TB
	got chan Received
}

// NewReceiver starts a receiver that notes each request and then lets reply answer it, or else answers 200.
// Start it before its gateway, so that it is closed after.
func NewReceiver(t testing.TB, reply http.HandlerFunc) *Receiver {
	r := &Receiver{t: t, got: make(chan Received, 1<<14)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return
		}
		r.got <- Received{req.URL.RequestURI(), req.Header, string(body), time.Now()}
		if reply != nil {
			reply(w, req)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL
	return r
}

// Next waits for the next request.
func (r *Receiver) Next() Received {
	r.t.Helper()
	select {
	case got := <-r.got:
		return got
	case <-time.After(Patience):
		r.t.Fatal("gave up waiting for a delivery")
		return Received{}
	}
}

// Waiting counts the requests that Next has not given yet.
func (r *Receiver) Waiting() int { return len(r.got) }
