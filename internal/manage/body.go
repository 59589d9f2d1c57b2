package manage

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/payload"
)

// largeBodiesAtOnce bounds the memory that redacting takes, which is several times a body's size.
const largeBodiesAtOnce = 1

// Content is what may be shown of a body. It is empty once the body is erased or has expired.
type Content struct {
	Body   json.RawMessage `json:"body,omitempty" doc:"The body with sensitive values hidden and its numbers unchanged. A form is shown as an object."`
	SHA256 string          `json:"sha256,omitempty" doc:"The digest of a body that cannot be parsed, which is not shown."`
}

// content redacts an event's own body, or a transformed copy, and gives its size.
func (s *Service) content(ctx context.Context, event *model.Event, body model.ID) (Content, int64, error) {
	contentType, encoding := event.Forward.Get("Content-Type"), event.Forward.Get("Content-Encoding")
	if event.Size > store.SmallBody || encoding != "" {
		select {
		case s.largeBodies <- struct{}{}:
			defer func() { <-s.largeBodies }()
		case <-ctx.Done():
			return Content{}, 0, ctx.Err()
		}
	}
	raw, err := s.o.Store.Body(ctx, body)
	if errors.Is(err, store.ErrNotFound) {
		return Content{}, 0, nil
	} else if err != nil {
		return Content{}, 0, err
	}
	if body != event.ID {
		contentType, encoding = "application/json", ""
	}
	return s.redacted(event, raw, contentType, encoding), int64(len(raw)), nil
}

func (s *Service) redacted(event *model.Event, raw []byte, contentType, encoding string) Content {
	limit := max(payload.DefaultLimit, int64(len(raw)))
	if source := s.o.Catalog.Source(event.Tenant, event.Source); source != nil {
		limit = max(limit, source.BodyLimit)
	}
	view := s.o.Catalog.Settings().Redactor.Body(payload.New(raw, contentType, encoding, limit))
	return Content{view.JSON, view.SHA256}
}
