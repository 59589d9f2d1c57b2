package pipeline

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

// Webhook is what Middleware tells its handler.
type Webhook struct {
	// ID is the provider's id for the event, or "" if it has none.
	ID, Type string
	// Route is the one that matched. It is empty if Options had no routes.
	Route *Route
	// Body holds the same bytes as the request, and reads paths in them.
	Body *payload.Body
}

type contextKey struct{}

// FromContext gives the Webhook of a request that came through Middleware, else nil.
func FromContext(ctx context.Context) *Webhook {
	w, _ := ctx.Value(contextKey{}).(*Webhook)
	return w
}

func handlerRequest(r *http.Request, result signature.Result, d Delivery) *http.Request {
	body := result.Body
	if d.Body != nil {
		body = payload.New(d.Body, "application/json", "", body.Limit())
	}
	r = r.Clone(context.WithValue(r.Context(), contextKey{}, &Webhook{ID: result.ID, Type: result.Type, Route: d.Route, Body: body}))
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body.Raw)), int64(len(body.Raw))
	for name, value := range map[string]string{
		"Content-Type": body.ContentType, "Content-Encoding": body.ContentEncoding, "Content-Length": strconv.Itoa(len(body.Raw)),
	} {
		if r.Header.Del(name); value != "" {
			r.Header.Set(name, value)
		}
	}
	return r
}

// recorder holds a handler's answer back until the event's id is settled.
type recorder struct{ signature.Reply }

func (r *recorder) Header() http.Header { return r.Reply.Header }

func (r *recorder) WriteHeader(status int) {
	if r.Status == 0 && status >= http.StatusOK {
		r.Status = status
	}
}

func (r *recorder) Write(b []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	r.Body = append(r.Body, b...)
	return len(b), nil
}
