package demo

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

// receivers are the demo's endpoints, one for each path. They verify what they get, as real ones should.
type receivers struct {
	verifier *signature.Verifier
	// warehouseDown lasts until the story ends it.
	warehouseDown atomic.Bool

	mu sync.Mutex
	// faults has the status that a path answers its next new delivery with. A retry then succeeds.
	faults map[string]int
}

func newReceivers(secret string) (*receivers, error) {
	verifier, err := signature.NewVerifier(signature.Config{Provider: "standard-webhooks", Secrets: []string{secret}})
	return &receivers{verifier: verifier, faults: map[string]int{}}, err
}

func (h *receivers) failNext(path string, status int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults[path] = status
}

func (h *receivers) takeFault(r *http.Request) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	status := h.faults[r.URL.Path]
	if r.Header.Get("Hooklab-Attempt") != "1" {
		return 0
	}
	delete(h.faults, r.URL.Path)
	return status
}

func (h *receivers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	raw, _ := io.ReadAll(r.Body) // a short body fails its signature
	body := payload.New(raw, r.Header.Get("Content-Type"), "", payload.DefaultLimit)
	_, err := h.verifier.Verify(signature.Request{Header: r.Header, Body: body}, time.Now())
	time.Sleep(time.Duration((4 + 12*rand.ExpFloat64()) * float64(time.Millisecond))) // its work

	w.Header().Set("Content-Type", "application/json")
	refuse := func(status int, why string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":%q}`, why)
	}
	switch fault := h.takeFault(r); {
	case err != nil:
		refuse(http.StatusUnauthorized, "the signature is wrong")
	case r.URL.Path == "/warehouse" && h.warehouseDown.Load():
		refuse(http.StatusServiceUnavailable, "down for maintenance")
	case fault >= http.StatusInternalServerError:
		refuse(fault, "the database timed out")
	case fault != 0:
		refuse(fault, "unknown field: a bad release, since rolled back")
	default:
		fmt.Fprint(w, `{"ok":true}`)
	}
}
