// Package bridge joins the gateway to STOMP brokers. A Sender puts deliveries in queues,
// Sources turn queues' messages into events, and Links says how their connections are doing.
package bridge

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/stomp"
)

// CauseBroker is the cause of a failure that the broker gave its reason for.
const CauseBroker = "broker_error"

// route is the way to a broker.
type route struct {
	*catalog.Broker
	guard *guard.Guard // nil for the config file's brokers
}

func routeTo(c *catalog.Catalog, broker *catalog.Broker, fromFile bool) route {
	if fromFile {
		return route{Broker: broker}
	}
	return route{broker, c.Settings().Guard}
}

// dial adds the broker's settings to opts. Its Dial is used only where there is no guard.
func (r route) dial(ctx context.Context, opts stomp.Options) (*stomp.Conn, error) {
	opts.Login, opts.Passcode, opts.Host, opts.TLS = r.Login, r.Passcode, r.Host, r.TLS
	switch {
	case r.guard == nil:
	case strings.HasPrefix(r.URL, "stomp+tls:"):
		opts.Dial = r.guard.DialContext
	default:
		opts.Dial = r.guard.DialPlainContext
	}
	return stomp.Dial(ctx, r.URL, opts)
}

// explain turns a broker's ERROR into a problem, less the passcode, which a broker may echo.
func (r route) explain(err error) error {
	refusal, ok := errors.AsType[*stomp.BrokerError](err)
	if !ok {
		return err
	}
	hide := func(text string) string {
		if r.Passcode == "" {
			return text
		}
		return strings.ReplaceAll(text, r.Passcode, redact.Mask)
	}
	shown := stomp.BrokerError{Header: stomp.Header{{Name: "message", Value: hide(refusal.Message())}}, Body: []byte(hide(string(refusal.Body)))}
	return problem.New(http.StatusBadGateway, CauseBroker, shown.Error(),
		"Check login, passcode, host and destination, and the broker's log.")
}

const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 5 * time.Second
)

// backoff is the wait before the next connection. It is zero at first.
type backoff time.Duration

// next gives the wait after one more failure, with jitter, so that links to one broker do not all come back at once.
func (b *backoff) next() time.Duration {
	wait := min(max(2*time.Duration(*b), firstBackoff), longestBackoff)
	*b = backoff(wait)
	return wait - rand.N(wait/5)
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// ring wakes whoever waits on a channel with room for one, now or when it next does.
func ring(bell chan<- struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}
