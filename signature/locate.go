package signature

import (
	"cmp"
	"net/http"

	"github.com/hooklab/hooklab/payload"
)

// Locator finds the id and type of an event that came with no signature, such as a broker's message.
type Locator struct{ id, eventType finder }

// NewLocator takes fields as Config.ID and Config.Type do.
func NewLocator(id, eventType []Field) (*Locator, error) {
	findID, idErr := Config{}.override(id, allOf)
	findType, typeErr := Config{}.override(eventType, dotted)
	if err := cmp.Or(idErr, typeErr); err != nil {
		return nil, err
	}
	return &Locator{findID, findType}, nil
}

// Locate gives an event's id and type. Either is "" if the event has none.
func (l *Locator) Locate(header http.Header, body *payload.Body) (id, eventType string) {
	if l.id != nil {
		id = l.id(event{header, body})
	}
	if l.eventType != nil {
		eventType = l.eventType(event{header, body})
	}
	return id, eventType
}
