package model

import "time"

// LinkState is how the connection to a source's or an endpoint's broker is doing.
type LinkState string

// The states of a link.
const (
	LinkConnected LinkState = "connected"
	// LinkConnecting is a source that has no connection yet.
	LinkConnecting LinkState = "connecting"
	// LinkIdle is an endpoint that has no connection, and has had no need of one.
	LinkIdle   LinkState = "idle"
	LinkPaused LinkState = "paused"
	// LinkWaiting is a source that takes no messages until a quota or the database has room.
	LinkWaiting LinkState = "waiting"
	// LinkDown is a broker that could not be reached, and will be tried again.
	LinkDown LinkState = "down"
	// LinkStopped is a source whose next message cannot be taken. It needs a person.
	LinkStopped LinkState = "stopped"
)

// Troubled reports whether messages are held up by something that nobody asked for.
func (s LinkState) Troubled() bool { return s == LinkWaiting || s == LinkDown || s == LinkStopped }

// Link is the state of a connection to a broker.
type Link struct {
	State  LinkState `json:"state" enum:"connected,connecting,idle,paused,waiting,down,stopped"`
	Since  time.Time `json:"since,omitzero"`
	Cause  string    `json:"cause,omitempty" doc:"A stable name for the trouble, such as connection, broker_error or body_too_large."`
	Detail string    `json:"detail,omitempty"`
}

// Links are the links that one node holds, by the id of their source or endpoint.
type Links map[ID]Link
