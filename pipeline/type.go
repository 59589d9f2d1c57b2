package pipeline

import (
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hooklab/hooklab/problem"
)

// MaxTypeBytes is the length of the longest event type.
const MaxTypeBytes = 255

// CheckType gives a 400 invalid_event_type problem for a type that could not be
// written to a header, a log or a text column. An event may have no type.
func CheckType(eventType string) error {
	var fault string
	switch {
	case len(eventType) > MaxTypeBytes:
		fault = fmt.Sprintf("is longer than %d bytes", MaxTypeBytes)
	case !utf8.ValidString(eventType):
		fault = "is not valid UTF-8"
	case strings.ContainsFunc(eventType, unicode.IsControl):
		fault = "has a control character"
	default:
		return nil
	}
	return problem.New(http.StatusBadRequest, "invalid_event_type", "the event type "+fault, "Use a short name such as order.created.")
}
