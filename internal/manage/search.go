package manage

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

const (
	// searchTime is how long one page looks before it hands back a cursor.
	searchTime  = 15 * time.Millisecond
	searchBatch = 100
	batchedBody = 4 << 10
	maxWords    = 10
)

// search lists the events that show every word. It redacts each body before it looks, even one that could
// not match, so that neither the result, the cursor nor the time taken says anything of a hidden value.
func (s *Service) search(ctx context.Context, text string, f store.EventFilter, span store.Span) (found store.Page[model.Event], err error) {
	words := bytes.Fields([]byte(strings.ToLower(text)))
	if len(words) == 0 {
		return s.o.Store.Events(ctx, f, span)
	} else if len(words) > maxWords {
		return found, invalidParameter("q", "has more than 10 words")
	}
	limit, deadline := span.Limit, time.Now().Add(searchTime)
	for span.Limit = searchBatch; ; {
		batch, bodies, err := s.candidates(ctx, f, span)
		if err != nil {
			return found, err
		}
		for i, event := range batch.Items {
			var shown Content
			if raw, ok := bodies[event.ID]; ok {
				shown = s.redacted(&event, raw, event.Forward.Get("Content-Type"), "")
			} else if shown, _, err = s.content(ctx, &event, event.ID); err != nil {
				return found, err
			}
			if showsAll(&event, shown.Body, words) {
				found.Items = append(found.Items, event)
			}
			// Small bodies that were read already cost too little to stop for.
			if _, small := bodies[event.ID]; i < len(batch.Items)-1 && (len(found.Items) == limit || !small && time.Now().After(deadline)) {
				found.Next = event.ID
				return found, nil
			}
		}
		if span.Before, found.Next = batch.Next, batch.Next; found.Next == 0 || len(found.Items) == limit || time.Now().After(deadline) {
			return found, nil
		}
	}
}

func (s *Service) candidates(ctx context.Context, f store.EventFilter, span store.Span) (store.Page[model.Event], map[model.ID][]byte, error) {
	batch, err := s.o.Store.Events(ctx, f, span)
	if err != nil {
		return batch, nil, err
	}
	var small []model.ID
	for _, event := range batch.Items {
		if event.Size <= batchedBody && event.Forward.Get("Content-Encoding") == "" {
			small = append(small, event.ID)
		}
	}
	bodies, err := s.o.Store.SmallBodies(ctx, small)
	return batch, bodies, err
}

func showsAll(e *model.Event, body []byte, words [][]byte) bool {
	text := append([]byte(strings.Join([]string{e.ID.Text(model.EventPrefix), e.Type, e.Key, e.Source, e.Consumer, ""}, " ")), body...)
	text = bytes.ToLower(appendUnescaped(text, body))
	return !slices.ContainsFunc(words, func(word []byte) bool { return !bytes.Contains(text, word) })
}

// appendUnescaped adds the strings that JSON spells with escapes, so that é finds \u00e9.
func appendUnescaped(text, json []byte) []byte {
	if bytes.IndexByte(json, '\\') < 0 {
		return text
	}
	start, escaped := -1, false
	for i := 0; i < len(json); i++ {
		switch {
		case json[i] == '\\':
			i, escaped = i+1, true
		case json[i] != '"':
		case start < 0:
			start, escaped = i, false
		default:
			if escaped {
				text = append(append(text, ' '), gjson.ParseBytes(json[start:i+1]).Str...)
			}
			start = -1
		}
	}
	return text
}
