package dispatch

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/signature"
)

// Message is one signed attempt at a delivery.
type Message struct {
	Endpoint *catalog.Endpoint
	Type     string
	URL      string
	// Headers are in order of precedence: of two with one name, the later counts.
	Headers []signature.Header
	Body    []byte
}

// NewMessage signs a job's next attempt.
func NewMessage(e *catalog.Endpoint, job *store.Job, body []byte, now time.Time) (*Message, error) {
	m := &Message{Endpoint: e, Type: job.Event.Type, Headers: make([]signature.Header, 0, 16)}
	add := func(name, value string) { m.Headers = append(m.Headers, signature.Header{Name: name, Value: value}) }

	transformed, contentType := job.BodyID != job.Event.ID, ""
	for name, value := range job.Event.Forward.All() {
		if strings.EqualFold(name, "Content-Type") {
			contentType = value
		} else if !transformed || !strings.EqualFold(name, "Content-Encoding") {
			add(name, value)
		}
	}
	if transformed && !strings.Contains(contentType, "+json") {
		contentType = "application/json"
	}
	if contentType != "" {
		add("Content-Type", contentType)
	}
	m.Headers = append(m.Headers, e.Headers...)

	id := job.ID.String()
	add("Webhook-Id", id)
	add("Hooklab-Event-Id", job.Event.ID.Text(model.EventPrefix))
	add("Hooklab-Event-Type", job.Event.Type)
	add("Hooklab-Event-Time", job.Event.ReceivedAt.UTC().Format("2006-01-02T15:04:05.000Z"))
	add("Hooklab-Attempt", strconv.Itoa(job.Attempts+1))

	signed, err := e.Signer(now).Sign(signature.Message{
		ID: id, Type: job.Event.Type, Method: http.MethodPost, URL: e.URL, ContentType: contentType, Body: body, Headers: m.Headers,
	}, now)
	if err != nil {
		return nil, err
	}
	m.Headers, m.Body, m.URL = append(m.Headers, signed.Headers...), signed.Body, signed.URL
	return m, nil
}
