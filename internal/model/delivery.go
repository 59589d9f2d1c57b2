package model

import "time"

// DeliveryState is where a delivery stands.
type DeliveryState string

// The states of a delivery.
const (
	Pending   DeliveryState = "pending"
	InFlight  DeliveryState = "in_flight"
	Delivered DeliveryState = "delivered"
	Dead      DeliveryState = "dead"
	Cancelled DeliveryState = "cancelled"
)

// Delivery is one event on its way to one endpoint, as people look it up.
type Delivery struct {
	ID         DeliveryID
	Tenant     string
	EventID    ID
	EventType  string
	Source     string
	Consumer   string
	EndpointID ID
	Endpoint   string
	// BodyID is EventID unless a transform gave the delivery its own body.
	BodyID   ID
	State    DeliveryState
	Attempts int
	// Last is the newest attempt, without its detail, excerpt and location.
	Last Attempt
	// DueAt is when a pending delivery goes next. It is zero while the delivery waits for its order key.
	DueAt time.Time
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes of an attempt.
const (
	Succeeded Outcome = "delivered"
	Failed    Outcome = "failed"
	// Interrupted attempts lost their worker, so nobody knows whether they arrived.
	Interrupted Outcome = "interrupted"
)

// Attempt is one try at a delivery. Its texts are redacted before they are stored.
type Attempt struct {
	Number   int
	At       time.Time
	Duration time.Duration
	Outcome  Outcome
	Status   int    // the HTTP status, or 0 if there was none
	Cause    string // a short, stable name for a failure: "http_503", "timeout"
	Detail   string
	Excerpt  string // the start of the reply
	Location string // where a redirect pointed
}
