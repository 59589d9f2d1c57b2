package dispatch

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/signature"
)

// A shorter value is no credential worth the name, and would match by chance.
const shortestEcho = 8

// withoutCredentials hides the write-only values of a message where a receiver has repeated them, as in "unknown key …".
func (m *Message) withoutCredentials(reply []byte) []byte {
	if len(reply) < shortestEcho {
		return reply
	}
	for _, h := range m.Headers {
		value := h.Value[strings.LastIndexByte(h.Value, ' ')+1:] // past a scheme such as Bearer
		if len(value) >= shortestEcho && bytes.Contains(reply, []byte(value)) && m.writeOnly(h) {
			reply = bytes.ReplaceAll(reply, []byte(value), []byte(redact.Mask))
		}
	}
	return reply
}

func (m *Message) writeOnly(h signature.Header) bool {
	return redact.IsCredential(h.Name) || slices.Contains(m.Endpoint.Headers, h)
}
