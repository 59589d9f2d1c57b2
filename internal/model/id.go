// Package model holds the gateway's domain types and states.
package model

import (
	"encoding/base32"
	"encoding/binary"
	"strings"
	"sync/atomic"
	"time"
)

// ID identifies a stored thing and sorts by the time it was made: 42 bits of
// milliseconds, 11 of sequence, and 10 for the node that made it.
type ID int64

const (
	// NodeSlots is how many nodes can make ids at once.
	NodeSlots = 1 << nodeBits

	nodeBits     = 10
	sequenceBits = 11
	epochMillis  = 946_684_800_000 // 2000-01-01; the ids last until 2139
)

// FirstIDAt is the smallest id made at or after t, which turns a time range into an id range.
func FirstIDAt(t time.Time) ID {
	millis := min(max(t.UnixMilli()-epochMillis, 0), 1<<(63-sequenceBits-nodeBits)-1)
	return ID(millis << (sequenceBits + nodeBits))
}

// Time is when the id was made.
func (id ID) Time() time.Time {
	return time.UnixMilli(int64(id>>(sequenceBits+nodeBits)) + epochMillis)
}

// IDs makes ids that only ever rise, whatever the clock does.
type IDs struct {
	last, slot atomic.Int64
}

// Move makes ids for another slot from now on, all greater than after.
func (g *IDs) Move(slot int, after ID) {
	for last := g.last.Load(); last < int64(after>>nodeBits); last = g.last.Load() {
		g.last.CompareAndSwap(last, int64(after>>nodeBits))
	}
	g.slot.Store(int64(slot))
}

// Next gives a new id.
func (g *IDs) Next() ID {
	now := int64(FirstIDAt(time.Now()) >> nodeBits)
	for {
		last := g.last.Load()
		if next := max(now, last+1); g.last.CompareAndSwap(last, next) {
			return ID(next<<nodeBits | g.slot.Load())
		}
	}
}

// The alphabet is in ASCII order, so the text sorts as the number does.
var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// Text is the id as users see it, after a prefix such as "evt_".
func (id ID) Text(prefix string) string {
	return encodeID(prefix, binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(id)))
}

// ParseID is the inverse of Text.
func ParseID(prefix, text string) (ID, bool) {
	raw, ok := decodeID(prefix, text, 8)
	if !ok {
		return 0, false
	}
	return ID(binary.BigEndian.Uint64(raw)), true
}

// EventPrefix starts the text of an event's id.
const EventPrefix = "evt_"

const deliveryPrefix = "dlv_"

// DeliveryID is a delivery's id and its webhook-id. Receivers drop a webhook-id
// that they have seen, so each process adds a random salt: the same id then
// cannot recur after a restore or on another installation.
type DeliveryID struct {
	ID   ID
	Salt int32
}

func (d DeliveryID) String() string {
	raw := binary.BigEndian.AppendUint64(make([]byte, 0, 12), uint64(d.ID))
	return encodeID(deliveryPrefix, binary.BigEndian.AppendUint32(raw, uint32(d.Salt)))
}

// ParseDeliveryID is the inverse of String.
func ParseDeliveryID(text string) (DeliveryID, bool) {
	raw, ok := decodeID(deliveryPrefix, text, 12)
	if !ok {
		return DeliveryID{}, false
	}
	return DeliveryID{ID(binary.BigEndian.Uint64(raw)), int32(binary.BigEndian.Uint32(raw[8:]))}, true
}

func encodeID(prefix string, raw []byte) string {
	return string(idEncoding.AppendEncode(append(make([]byte, 0, 32), prefix...), raw))
}

func decodeID(prefix, text string, size int) ([]byte, bool) {
	raw, err := idEncoding.DecodeString(strings.TrimPrefix(text, prefix))
	// Encoding it again refuses a missing prefix and other spellings of the same bytes.
	return raw, err == nil && len(raw) == size && encodeID(prefix, raw) == text
}
