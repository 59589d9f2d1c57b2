package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/internal/retry"
)

const (
	// appPause is the wait between looks at an app that is down.
	appPause = 250 * time.Millisecond
	// A reply is cut to replyBytes, and may take replyWait once its status has come.
	replyBytes, replyWait = 4 * redact.MaxExcerpt, time.Second
)

// hangUpTime is how long a new connection is watched for being closed unused.
var hangUpTime = 20 * time.Millisecond

var errAppDown = errors.New("the app is down")

// localApp is the receiver that listen posts to.
type localApp struct {
	url, address string
	user         *url.Userinfo // kept from the gateway
	timeout      time.Duration
	transport    *http.Transport
}

func newLocalApp(to *url.URL, timeout time.Duration, concurrency int) *localApp {
	bare := *to
	bare.User, bare.Fragment = nil, ""
	port := cmp.Or(to.Port(), map[string]string{"http": "80", "https": "443"}[to.Scheme])
	a := &localApp{url: bare.String(), address: net.JoinHostPort(to.Hostname(), port), user: to.User, timeout: timeout}
	a.transport = &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return a.dial(ctx) },
		DisableCompression: true, MaxIdleConnsPerHost: concurrency, IdleConnTimeout: time.Second, // before the app closes one under a request
	}
	return a
}

// dial also fails for a port that Docker or ssh holds open for an app that is down: they accept, and then hang up.
func (a *localApp) dial(ctx context.Context) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: a.timeout / 2}).DialContext(ctx, "tcp", a.address)
	if err != nil {
		return nil, errAppDown
	}
	if err = conn.SetReadDeadline(time.Now().Add(min(hangUpTime, a.timeout/4))); err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) || conn.SetReadDeadline(time.Time{}) != nil {
		conn.Close()
		return nil, errAppDown
	}
	return conn, nil
}

// await returns once the app is up, or ctx ends.
func (a *localApp) await(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(appPause):
		}
		if conn, err := a.dial(ctx); err == nil {
			conn.Close()
			return
		}
	}
}

// post gives a delivery to the app. It is released if the app is down, or if ctx ends first.
func (a *localApp) post(ctx context.Context, d manage.PulledDelivery) manage.Outcome {
	o := manage.Outcome{ID: d.ID, Lease: d.Lease}
	timed, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	resp, err := a.send(timed, d)
	switch {
	case err == nil:
		defer resp.Body.Close()
		defer time.AfterFunc(replyWait, cancel).Stop()
		reply, _ := io.ReadAll(io.LimitReader(resp.Body, replyBytes)) // the status is the verdict
		o.Status, o.Response = resp.StatusCode, string(reply)
		o.RetryAfter = int(retry.After(resp.Header.Get("Retry-After"), time.Now()).Seconds())
	case ctx.Err() != nil || errors.Is(err, errAppDown):
		o.Release = true
	case timed.Err() != nil:
		o.Error = fmt.Sprintf("no answer in %v", a.timeout)
	default:
		o.Error = "no answer: " + err.Error()
	}
	return o
}

func (a *localApp) send(ctx context.Context, d manage.PulledDelivery) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, bytes.NewReader(d.Body))
	if err != nil {
		return nil, err
	}
	// A signature may need a query, but the gateway has no say in the host or the path.
	if _, query, ok := strings.Cut(d.URL, "?"); ok {
		req.URL.RawQuery = query
	}
	req.Header.Set("User-Agent", "HookLab")
	for name, value := range d.Headers {
		req.Header.Set(name, value)
	}
	if password, _ := a.user.Password(); a.user != nil {
		req.SetBasicAuth(a.user.Username(), password)
	}
	resp, err := a.transport.RoundTrip(req)
	if err == nil && (resp.StatusCode < 200 || resp.StatusCode > 599) {
		resp.Body.Close()
		return nil, fmt.Errorf("%d is no final HTTP status", resp.StatusCode)
	}
	return resp, err
}
