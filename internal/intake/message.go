package intake

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

// notACoding matches what AMQP producers put in content-encoding that an HTTP receiver would refuse there.
var notACoding = regexp.MustCompile(`(?i)^(utf-?\d|(us-)?ascii|iso-?8859|windows-|binary)`)

// FromQueue gives the submission for a message of a stomp source.
func FromQueue(source *catalog.Source, header http.Header, raw []byte) Submission {
	encoding := header.Get("Content-Encoding")
	if notACoding.MatchString(encoding) {
		encoding = ""
	}
	s := Submission{
		Source: source, Consumer: source.Consumer, Header: header,
		Body: payload.New(raw, header.Get("Content-Type"), encoding, source.BodyLimit),
	}
	s.Key, s.Type = source.Locator.Locate(header, s.Body)
	for name, values := range header {
		if strings.HasPrefix(name, "Ce-") { // a CloudEvent in binary mode is nothing without them
			s.Forward = append(s.Forward, signature.Header{Name: name, Value: values[0]})
		}
	}
	return s
}
