package signature

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// template is the signed bytes, as literal text and slots for a request's values.
type template []part

type part struct {
	slot slot
	text string
}

type slot uint8

const (
	slotText slot = iota
	slotBody
	slotTimestamp
	slotID
	slotMethod
	slotURL
	slotNonce
	slotSecret
)

var slots = map[string]slot{"body": slotBody, "timestamp": slotTimestamp, "id": slotID, "method": slotMethod, "url": slotURL}

func parseTemplate(source string) (template, error) {
	var t template
	for source != "" {
		text, rest, opened := strings.Cut(source, "{")
		if text != "" {
			t = append(t, part{text: text})
		}
		if !opened {
			break
		}
		name, rest, closed := strings.Cut(rest, "}")
		slot, known := slots[name]
		if !closed || !known {
			return nil, fmt.Errorf("%q is not one of {body}, {timestamp}, {id}, {method} and {url}", "{"+name+"}")
		}
		t, source = append(t, part{slot: slot}), rest
	}
	return t, nil
}

func mustTemplate(source string) template {
	t, err := parseTemplate(source)
	if err != nil {
		panic(err)
	}
	return t
}

func (t template) has(s slot) bool {
	return slices.ContainsFunc(t, func(p part) bool { return p.slot == s })
}

// writeSigned writes the signed bytes to a hash or a buffer. It gathers the small
// parts in scratch, which it returns for reuse, and never copies the body.
func (c *claim) writeSigned(w io.Writer, scratch, secret []byte) []byte {
	scratch = scratch[:0]
	for _, p := range c.scheme.signed {
		switch p.slot {
		case slotText:
			scratch = append(scratch, p.text...)
		case slotTimestamp:
			scratch = append(scratch, c.timestamp...)
		case slotID:
			scratch = append(scratch, c.id...)
		case slotMethod:
			scratch = append(scratch, c.Method...)
		case slotURL:
			scratch = append(scratch, c.signedURL...)
		case slotNonce:
			scratch = append(scratch, c.nonce...)
		case slotSecret:
			scratch = append(scratch, secret...)
		case slotBody:
			_, _ = w.Write(scratch)
			_, _ = w.Write(c.content)
			scratch = scratch[:0]
		}
	}
	_, _ = w.Write(scratch)
	return scratch[:0]
}
