package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooklab/hooklab/stomp/frame"
)

// Info is the outcome of the handshake.
type Info struct {
	Version   frame.Version
	HeartBeat HeartBeat
	Broker    Broker
	Header    frame.Header // of CONNECTED, with such as "server" and "session"
}

func (s *Session) connect() error {
	c := s.config
	versions := make([]string, len(c.Versions))
	for i, v := range c.Versions {
		versions[i] = string(v)
	}
	f := s.start(frame.Connect, field("accept-version", strings.Join(versions, ",")), field("host", c.Host))
	if c.Login != "" || c.Passcode != "" {
		f.Header.Add("login", c.Login)
		f.Header.Add("passcode", c.Passcode)
	}
	if slices.Max(c.Versions) > frame.V10 {
		f.Header.Add("heart-beat", c.HeartBeat.offer())
	} else if _, ok := c.Header.Lookup("heart-beat"); ok {
		return fmt.Errorf("%w: STOMP 1.0 has no heart-beats", ErrUnsupported)
	}
	_, err := s.queue(f, c.Header, false)
	return err
}

func (s *Session) connected(now time.Time, header frame.Header) error {
	version := cmp.Or(frame.Version(strings.TrimSpace(header.Get("version"))), frame.V10)
	if !slices.Contains(s.config.Versions, version) {
		return fmt.Errorf("%w: it chose version %.20q, and the offer was %s", ErrProtocol, version, s.config.Versions)
	}
	info := Info{Version: version, Broker: recognize(header), Header: header}
	if answer, ok := header.Lookup("heart-beat"); ok && version > frame.V10 {
		var err error
		if info.HeartBeat, err = s.config.HeartBeat.negotiate(answer); err != nil {
			return err
		}
	}
	s.state, s.info, s.lastHeard = open, info, now
	s.escapes, s.decoder.Version = info.Broker.escapes(version)
	s.events = append(s.events, Event{Kind: Connected})
	return nil
}
