package session

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hooklab/hooklab/stomp/frame"
)

// The capacities that a zero Config stands for.
const (
	DefaultMaxSubscriptions = 1 << 14
	DefaultMaxTransactions  = 1 << 10
	DefaultMaxReceipts      = 1 << 16
	DefaultMaxUnsettled     = 1 << 18
)

// Config is what a session offers the broker, and what it will hold. The zero Config is usable.
type Config struct {
	// Versions are offered to the broker; all three by default.
	Versions []frame.Version
	// Host is the virtual host. The default, "/", is the one that RabbitMQ has, and ActiveMQ ignores it.
	Host            string
	Login, Passcode string
	// HeartBeat is the offer; none by default. It is refused if only 1.0 is offered.
	HeartBeat HeartBeat
	// Header is added to CONNECT.
	Header frame.Header
	// Limits bounds the frames received. MaxBody bounds the bodies sent too.
	Limits frame.Limits

	MaxSubscriptions int // counting closed ones that have unsettled messages
	MaxTransactions  int // open at once
	MaxReceipts      int // outstanding at once
	MaxUnsettled     int // messages, for each subscription
}

// HeartBeat is the interval in each direction. Zero means no heart-beats that way.
type HeartBeat struct{ Send, Receive time.Duration }

func (c Config) complete() (Config, error) {
	if len(c.Versions) == 0 {
		c.Versions = []frame.Version{frame.V10, frame.V11, frame.V12}
	}
	c.Versions = slices.Compact(slices.Sorted(slices.Values(c.Versions)))
	for _, v := range c.Versions {
		if !v.Valid() {
			return c, fmt.Errorf("%w: STOMP has no version %q; choose 1.0, 1.1 or 1.2", ErrInvalid, v)
		}
	}
	if c.HeartBeat != (HeartBeat{}) && slices.Max(c.Versions) == frame.V10 {
		return c, fmt.Errorf("%w: STOMP 1.0 has no heart-beats", ErrUnsupported)
	}
	if min(c.HeartBeat.Send, c.HeartBeat.Receive) < 0 || min(c.Limits.MaxLine, c.Limits.MaxHeaders, c.Limits.MaxBody,
		c.MaxSubscriptions, c.MaxTransactions, c.MaxReceipts, c.MaxUnsettled) < 0 {
		return c, fmt.Errorf("%w: an interval, limit or capacity is negative", ErrInvalid)
	}
	c.Host = cmp.Or(c.Host, "/")
	c.Limits = c.Limits.OrDefaults()
	c.MaxSubscriptions = cmp.Or(c.MaxSubscriptions, DefaultMaxSubscriptions)
	c.MaxTransactions = cmp.Or(c.MaxTransactions, DefaultMaxTransactions)
	c.MaxReceipts = cmp.Or(c.MaxReceipts, DefaultMaxReceipts)
	c.MaxUnsettled = cmp.Or(c.MaxUnsettled, DefaultMaxUnsettled)
	return c, nil
}
