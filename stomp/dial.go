package stomp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"

	"github.com/hooklab/hooklab/stomp/session"
)

type scheme struct {
	port           string
	tls, webSocket bool
}

var schemes = map[string]scheme{
	"stomp":     {port: "61613"},
	"stomp+tls": {port: "61614", tls: true},
	"ws":        {port: "80", webSocket: true},
	"wss":       {port: "443", tls: true, webSocket: true},
}

// ParseURL checks a broker's URL as Dial does. Its errors never quote a password.
func ParseURL(rawURL string) (*url.URL, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, fmt.Errorf("%w: the broker's URL does not parse; write it like stomp://host:61613", ErrInvalid)
	}
	switch s, known := schemes[u.Scheme]; {
	case !known:
		return nil, fmt.Errorf("%w: the broker's URL must start with stomp://, stomp+tls://, ws:// or wss://", ErrInvalid)
	case u.Hostname() == "":
		return nil, fmt.Errorf("%w: the broker's URL has no host; write it like stomp://host:61613", ErrInvalid)
	case !s.webSocket && (len(u.Path) > 1 || u.RawQuery != ""):
		return nil, fmt.Errorf("%w: a %s:// URL takes no path or query; give the destination and virtual host separately", ErrInvalid, u.Scheme)
	}
	return u, nil
}

// Dial connects to a stomp://, stomp+tls://, ws:// or wss:// URL. The context bounds only the connecting.
func Dial(ctx context.Context, rawURL string, opts Options) (*Conn, error) {
	u, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	core, err := session.New(opts.config(u.User))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(opts.DialTimeout, DefaultDialTimeout))
	defer cancel()
	address := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), schemes[u.Scheme].port))
	link, err := openLink(ctx, u, address, &opts)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", address, err)
	}
	c := start(core, link)
	select {
	case <-c.connected:
	case <-c.done:
	case <-ctx.Done():
		c.stop(fmt.Errorf("the broker did not answer CONNECT: %w", context.Cause(ctx)))
	}
	if c.Info().Version != "" && ctx.Err() == nil {
		return c, nil
	}
	c.stop(context.Cause(ctx))
	if err = c.Err(); errors.Is(err, ErrConnectionLost) {
		err = fmt.Errorf("%w; check that this port speaks %s://", err, u.Scheme)
	}
	return nil, fmt.Errorf("connect to %s: %w", address, err)
}

func (o *Options) config(user *url.Userinfo) session.Config {
	config := session.Config{
		Versions: o.Versions, Host: o.Host, Login: o.Login, Passcode: o.Passcode, Header: o.Header, Limits: o.Limits,
	}
	if o.Login == "" && o.Passcode == "" {
		config.Login = user.Username()
		config.Passcode, _ = user.Password()
	}
	every := max(o.HeartBeat, 0)
	if o.HeartBeat == 0 && (len(o.Versions) == 0 || slices.Max(o.Versions) > V10) {
		every = DefaultHeartBeat
	}
	config.HeartBeat = session.HeartBeat{Send: every, Receive: every}
	return config
}
