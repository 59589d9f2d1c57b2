package dispatch

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/redact"
)

// A shorter value is no credential worth the name, and would match by chance.
const shortestEcho = 8

// withoutCredentials hides the write-only values of a message where a receiver has repeated them, as in "unknown key …".
func (m *Message) withoutCredentials(reply []byte) []byte {
	if len(reply) < shortestEcho {
		return reply
	}
	for _, secret := range m.Endpoint.Secrets(time.Now()) {
		reply = without(reply, secret)
	}
	for _, h := range m.Headers {
		value := h.Value[strings.LastIndexByte(h.Value, ' ')+1:] // past a scheme such as Bearer
		if slices.Contains(m.Endpoint.Headers, h) {
			reply = without(without(reply, h.Value), value)
		} else if bytes.Contains(reply, []byte(value)) && redact.IsCredential(h.Name) {
			reply = without(reply, value)
		}
	}
	if m.Endpoint.SecretURL {
		if u, err := url.Parse(m.URL); err == nil {
			reply = without(without(reply, u.RawQuery), u.EscapedPath())
		}
	}
	return reply
}

// without masks a value as it is, and as JSON encoders and URLs spell it.
func without(reply []byte, value string) []byte {
	if len(value) < shortestEcho || len(value) > len(reply) {
		return reply
	}
	for _, spelling := range [...]string{value, strings.ReplaceAll(value, "/", `\/`), strings.ReplaceAll(value, "+", `\u002B`), url.QueryEscape(value)} {
		if bytes.Contains(reply, []byte(spelling)) {
			reply = bytes.ReplaceAll(reply, []byte(spelling), []byte(redact.Mask))
		}
	}
	return reply
}
