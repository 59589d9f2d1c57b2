package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
)

var orderScenarios = []scenario{
	{"ordered", "published events of 1 KiB to one endpoint, each with a random key", saturationColumns, []variant{
		{"unordered", gateway(oneEndpoint, traffic{load: keyed(1000)})},
		{"1,000 keys", gateway(orderedEndpoint, traffic{load: keyed(1000)})},
		{"100 keys", gateway(orderedEndpoint, traffic{load: keyed(100)})},
	}},
	{"stuck-key", "the same over 1,000 keys, beside a key at that endpoint whose first delivery fails", []metric{deliveryRate, latencyP50, latencyP99, peakMemory}, []variant{
		{"100,000 are only stored", gateway(orderedEndpoint, traffic{load: keyed(1000), before: &load{events: 100_000, eventType: "unrouted"}})},
		{"100,000 are stuck", gateway(orderedEndpoint, traffic{load: keyed(1000), before: &load{events: 100_000, body: bodyStarting(stuckStart)}})},
	}},
}

const orderedEndpoint = `
endpoints:
  - {name: out, url: "{{.URL}}/0", retry: [1h]}
routes:
  - {name: published, from: app, to: out, types: [push], order_by: key}
`

const (
	// keyStart opens a body that has a key. The blanks that follow are each event's to fill.
	keyStart, keyBlank = `{"key":"`, "______"
	// stuckStart opens the bodies that the receiver fails.
	stuckStart = keyStart + "stuck!"
)

func bodyStarting(start string) func() []byte {
	return func() []byte { return slices.Concat([]byte(start+`",`), bodyOfSize(1<<10 - len(start) - 1)()[1:]) }
}

func keyed(keys int) load { return load{keys: keys, body: bodyStarting(keyStart + keyBlank)} }

// setKey writes an event's key into its body.
func (l load) setKey(body []byte, event int) {
	if l.keys > 0 {
		key := rand.NewPCG(uint64(event), 0).Uint64() % uint64(l.keys)
		_ = fmt.Appendf(body[:len(keyStart)], "%0*d", len(keyBlank), key)
	}
}

// clearKey makes a body that arrived comparable with its pattern.
func (l load) clearKey(body []byte) {
	if l.keys > 0 && bytes.HasPrefix(body, []byte(keyStart)) {
		copy(body[len(keyStart):], keyBlank)
	}
}
