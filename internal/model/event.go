package model

import "time"

// EventState says whether an event may be delivered.
type EventState string

// The states of an event.
const (
	Accepted EventState = "accepted"
	// Rejected events failed a contract or transform, and are kept for replay.
	Rejected EventState = "rejected"
	// Discarded events were rejected and then given up, so they expire.
	Discarded EventState = "discarded"
	// Erased events have lost their body and headers on request.
	Erased EventState = "erased"
)

// Event is something that a source sent. Its body is stored apart, under the same id.
type Event struct {
	ID       ID
	Tenant   string
	Source   string
	Consumer string
	Type     string
	// Key is the sender's own id for the event, in a form that can be shown.
	Key        string
	State      EventState
	Refusal    string // why it was rejected
	ReceivedAt time.Time
	Size       int64
	// Forward goes out with every delivery: the content headers, the trace and
	// the provider's descriptive headers.
	Forward Headers
	// Kept are the other headers that are not credentials, for conditions at replay.
	Kept Headers
}
