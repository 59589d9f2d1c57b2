// Package pipeline takes a webhook from its bytes to what each endpoint is to
// be sent, with no database or network. Plan routes and transforms one event;
// Middleware also verifies it and drops duplicates, for a net/http server.
package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"net/http"
	"strings"

	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline/route"
	"github.com/hooklab/hooklab/pipeline/transform"
	"github.com/hooklab/hooklab/problem"
)

// Event is a webhook that has been authenticated.
type Event struct {
	Type   string
	Header http.Header
	Body   *payload.Body
}

// Route sends the events that it matches to the endpoint named by To.
type Route struct {
	Name, To  string
	Match     *route.Matcher       // nil takes every event
	Transform *transform.Transform // nil leaves the body alone
}

// Delivery is one thing to send to Route.To.
type Delivery struct {
	// Route is the first route that gave this body for this endpoint.
	Route *Route
	// Body is uncompressed JSON, or nil for the event's own bytes. Deliveries
	// with equal bodies share one slice, which must not be changed.
	Body []byte
	// OrderKey is shared by deliveries that go one at a time. It is "" for the rest.
	OrderKey string
}

// Plan gives an event's deliveries, in the order of the routes. An endpoint gets
// the event once unless routes give it different bodies. The error is a 422
// transform_failed problem, or a 413 for gzip that expands past the limit.
func Plan(e *Event, routes []*Route) ([]Delivery, error) {
	if _, err := e.Body.Decoded(); err != nil {
		return nil, err
	}
	type target struct {
		to   string
		body *byte // nil for the event's own bytes
	}
	var (
		deliveries []Delivery
		planned    = map[target]int{}
		bodies     = bodies{event: e.Body}
	)
	for _, r := range routes {
		if !r.Match.Match(e.Type, e.Header, e.Body) {
			continue
		}
		body, err := bodies.of(r)
		if err != nil {
			return nil, err
		}
		t := target{to: r.To}
		if body != nil && !bytes.Equal(body, e.Body.Raw) {
			t.body = &body[0]
		}
		i, ok := planned[t]
		if !ok {
			i, planned[t] = len(deliveries), len(deliveries)
			deliveries = append(deliveries, Delivery{Route: r, Body: body})
		}
		// An endpoint that any of its routes wants in order gets the event in order.
		if deliveries[i].OrderKey == "" {
			deliveries[i].OrderKey = r.Match.OrderKey(e.Body)
		}
	}
	return deliveries, nil
}

// bodies makes each distinct transformed body of one event once.
type bodies struct {
	event       *payload.Body
	byTransform map[string][]byte
	byHash      map[uint64][]byte
}

var hashSeed = maphash.MakeSeed()

func (b *bodies) of(r *Route) ([]byte, error) {
	if r.Transform == nil {
		return nil, nil
	}
	if body, ok := b.byTransform[r.Transform.ID()]; ok {
		return body, nil
	}
	body, err := r.Transform.Apply(b.event)
	if err != nil {
		if p, ok := errors.AsType[*problem.Error](err); ok && r.Name != "" {
			err = problem.New(p.Status, p.Code, fmt.Sprintf("route %s: %s", r.Name, p.Detail), p.Fix)
		}
		return nil, err
	}
	if b.byTransform == nil {
		b.byTransform, b.byHash = map[string][]byte{}, map[uint64][]byte{}
	}
	switch hash := maphash.Bytes(hashSeed, body); {
	case bytes.Equal(body, b.event.Raw) && b.event.ContentEncoding == "" && strings.HasPrefix(b.event.ContentType, "application/json"):
		body = nil
	case bytes.Equal(body, b.byHash[hash]):
		body = b.byHash[hash]
	default:
		b.byHash[hash] = body
	}
	b.byTransform[r.Transform.ID()] = body
	return body, nil
}
