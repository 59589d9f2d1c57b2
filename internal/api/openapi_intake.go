package api

import (
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hooklab/hooklab/problem"
)

// Published is the answer to a publish.
type Published struct {
	ID         string `json:"id" doc:"The event's id. For a duplicate, the first one's."`
	Duplicate  bool   `json:"duplicate"`
	Deliveries int    `json:"deliveries" doc:"How many deliveries this request added."`
}

// describeIntake documents hooks and publishing, which are plain handlers for speed and to keep their bytes.
func (m *management) describeIntake() {
	header := func(name, description string) *huma.Param {
		return &huma.Param{Name: name, In: "header", Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
	}
	refused := &huma.Response{
		Description: "A refusal. Send it again after a 429 or a 503, as Retry-After says.",
		Content:     map[string]*huma.MediaType{problem.ContentType: {Schema: m.schema(reflect.TypeFor[refusal]())}},
	}
	published := jsonContent(m.schema(reflect.TypeFor[Published]()))
	publish := huma.Operation{
		Security: []map[string][]string{{"application": {}}},
		Parameters: []*huma.Param{
			header("Idempotency-Key", "Unique to the event, and the same on every retry. Required unless the event is a CloudEvent."),
			header("Hooklab-Consumer", "The customer that the event belongs to."),
		},
		RequestBody: &huma.RequestBody{Required: true, Description: "Delivered byte for byte.", Content: map[string]*huma.MediaType{
			"application/json": {Schema: &huma.Schema{}}, "application/cloudevents+json": {Schema: &huma.Schema{}},
		}},
		Responses: map[string]*huma.Response{
			"202": {Description: "On disk, with its deliveries.", Content: published},
			"200": {Description: "A duplicate: the same key, type and bytes came before.", Content: published}, "default": refused,
		},
	}
	hook := huma.Operation{
		Description: "The provider's signature authenticates it. A provider that checks the URL with a GET is answered as well.",
		Security:    []map[string][]string{{}},
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{"*/*": {}}},
		Responses: map[string]*huma.Response{"default": refused, "2XX": {
			Description: "On disk, or a duplicate. The body is what the provider wants, or empty.",
			Headers: map[string]*huma.Param{
				"Hooklab-Event-Id":  {Schema: &huma.Schema{Type: huma.TypeString}},
				"Hooklab-Duplicate": {Description: "true on a repeat.", Schema: &huma.Schema{Type: huma.TypeString}},
			},
		}},
	}
	for _, o := range []struct {
		huma.Operation
		id, path, summary string
	}{
		{publish, "publish", managementRoot + "publish/{type}", "Publish an event"},
		{publish, "publish-cloudevent", managementRoot + "publish", "Publish a CloudEvent, in structured or binary mode"},
		{hook, "receive-hook", "/hooks/{source}", "Receive a provider's webhook, for the default tenant"},
		{hook, "receive-tenant-hook", "/hooks/{tenant}/{source}", "Receive a provider's webhook"},
	} {
		o.OperationID, o.Method, o.Path, o.Summary, o.Tags = o.id, http.MethodPost, o.path, o.summary, []string{"Intake"}
		o.Parameters = append(pathParameters(o.path), o.Parameters...)
		m.huma.OpenAPI().AddOperation(&o.Operation)
	}
}
