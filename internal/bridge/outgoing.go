package bridge

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/stomp"
)

// lowerCase has the headers that brokers and their consumers know by that spelling. STOMP's names are case-sensitive.
var lowerCase = []string{
	"webhook-id", "webhook-timestamp", "webhook-signature", "content-type", "content-encoding", "traceparent", "tracestate",
}

func outgoing(m *dispatch.Message) stomp.Outgoing {
	broker := m.Endpoint.Broker
	out := stomp.Outgoing{
		Destination: broker.Destination, Body: m.Body, Header: make(stomp.Header, 0, len(m.Headers)+1),
		// A broker would garble any other body by taking it for text.
		OmitLength: broker.Text && utf8.Valid(m.Body) && bytes.IndexByte(m.Body, 0) < 0,
	}
	if m.Type != "" {
		out.Header.Add("type", m.Type)
	}
	for i, h := range m.Headers {
		if slices.ContainsFunc(m.Headers[i+1:], func(later signature.Header) bool { return sameName(later.Name, h.Name) }) {
			continue
		}
		if at := slices.IndexFunc(lowerCase, func(name string) bool { return sameName(name, h.Name) }); at >= 0 {
			h.Name = lowerCase[at]
		}
		out.Header.Add(h.Name, h.Value)
	}
	return out
}

func sameName(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }
