package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

// Options are Middleware's settings. The zero value passes every verified event on, once.
type Options struct {
	// Routes pick events and shape their bodies. The handler runs once for each
	// Delivery, so a retry after one of them fails runs them all again.
	Routes []*Route
	// Store remembers ids. The default is a MemoryStore of 100,000.
	Store Store
	// Window is how long an id is remembered. The default is seven days.
	Window time.Duration
	// MaxBytes limits a body, as sent and decompressed. The default is 25 MiB.
	MaxBytes int64
	// PublicURL is what stands before the request's path in the URL that the
	// sender uses, such as https://hooks.example.com. It is for providers that
	// sign the URL, behind a proxy.
	PublicURL string
	// Now is the clock. The default is time.Now.
	Now func() time.Time
	// OnError hears of each refusal and each error of the Store.
	OnError func(*http.Request, error)
}

// Middleware verifies a request and its freshness, answers the provider's
// handshake, routes, transforms and drops duplicates. The handler reads the
// body from the request and the rest from FromContext. Its answer is sent when
// it returns; if it writes nothing, the provider gets the answer it expects.
// Unless the handler ends with a 2xx, the event's id stays free for a retry.
func Middleware(verifier *signature.Verifier, o Options) func(http.Handler) http.Handler {
	if len(o.Routes) == 0 {
		o.Routes = []*Route{{}}
	}
	if o.Store == nil {
		o.Store = NewMemoryStore(100_000)
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.OnError == nil {
		o.OnError = func(*http.Request, error) {}
	}
	o.Window = max(cmp.Or(o.Window, 7*24*time.Hour), verifier.MinDuplicateWindow())
	o.MaxBytes = cmp.Or(o.MaxBytes, payload.DefaultLimit)
	return func(next http.Handler) http.Handler { return &receiver{o, verifier, next} }
}

type receiver struct {
	Options
	verifier *signature.Verifier
	next     http.Handler
}

func (h *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h.receive(w, r); err != nil {
		h.OnError(r, err)
		p, ok := errors.AsType[*problem.Error](err)
		if !ok {
			p = retryLater("unavailable", "the event cannot be taken now")
		}
		p.Write(w)
	}
}

func retryLater(code, detail string) *problem.Error {
	p := problem.New(http.StatusServiceUnavailable, code, detail, "Send it again shortly.")
	p.RetryAfter = 5 * time.Second
	return p
}

func (h *receiver) receive(w http.ResponseWriter, r *http.Request) error {
	body, err := h.read(w, r)
	if err != nil {
		return err
	}
	result, err := h.verifier.Verify(signature.Request{Method: r.Method, URL: h.url(r), Header: r.Header, Body: body}, h.Now())
	if err != nil {
		return err
	}
	if result.Handshake {
		result.Reply.Write(w)
		return nil
	}
	reply, err := h.once(r, result)
	if err == nil {
		reply.Write(w)
	}
	return err
}

func (h *receiver) read(w http.ResponseWriter, r *http.Request) (*payload.Body, error) {
	if r.Method != http.MethodPost && (r.Method != http.MethodGet || !h.verifier.AllowsGET()) {
		w.Header().Set("Allow", http.MethodPost)
		return nil, problem.New(http.StatusMethodNotAllowed, "method_not_allowed", "this method carries no webhook", "Use POST.")
	}
	raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, h.MaxBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
			fmt.Sprintf("the body is larger than %d bytes", h.MaxBytes), "Send a smaller body, or raise MaxBytes.")
	}
	return payload.New(raw, r.Header.Get("Content-Type"), r.Header.Get("Content-Encoding"), h.MaxBytes), err
}

func (h *receiver) url(r *http.Request) string {
	origin := "http://" + r.Host
	if r.TLS != nil {
		origin = "https://" + r.Host
	}
	target := r.RequestURI // as sent, whatever http.StripPrefix has done since
	if !strings.HasPrefix(target, "/") {
		target = r.URL.RequestURI()
	}
	return cmp.Or(strings.TrimSuffix(h.PublicURL, "/"), origin) + target
}

// once handles an event unless its id has been used.
func (h *receiver) once(r *http.Request, result signature.Result) (reply signature.Reply, err error) {
	if result.ID == "" {
		return h.handle(r, result)
	}
	switch state, err := h.Store.Claim(r.Context(), result.ID, h.Now()); {
	case err != nil:
		return reply, err
	case state == Done:
		reply = result.Reply
		reply.Header = http.Header{"Hooklab-Duplicate": {"true"}}
		for name, values := range result.Reply.Header {
			reply.Header[name] = values
		}
		return reply, nil
	case state == Busy: // not acknowledged, since the first copy may yet fail
		return reply, retryLater("duplicate_in_progress", "an event with this id is being handled")
	}
	defer func() { // also after a panic, or when the sender has gone
		var storeErr error
		if ctx := context.WithoutCancel(r.Context()); succeeded(reply.Status) {
			storeErr = h.Store.Finish(ctx, result.ID, h.Now().Add(h.Window))
		} else {
			storeErr = h.Store.Release(ctx, result.ID)
		}
		if storeErr != nil {
			h.OnError(r, storeErr)
		}
	}()
	return h.handle(r, result)
}

func succeeded(status int) bool { return status/100 == 2 }

func (h *receiver) handle(r *http.Request, result signature.Result) (signature.Reply, error) {
	if err := CheckType(result.Type); err != nil {
		return signature.Reply{}, err
	}
	deliveries, err := Plan(&Event{Type: result.Type, Header: r.Header, Body: result.Body}, h.Routes)
	if err != nil {
		return signature.Reply{}, err
	}
	reply := result.Reply
	for _, d := range deliveries {
		answer := recorder{signature.Reply{Header: http.Header{}}}
		h.next.ServeHTTP(&answer, handlerRequest(r, result, d))
		if answer.Status != 0 {
			if reply = answer.Reply; !succeeded(reply.Status) {
				break
			}
		}
	}
	return reply, nil
}
