package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
)

const (
	documentPath = managementRoot + "openapi.json"
	tenantPath   = managementRoot + "tenants/{tenant}"
	// accessField is where the document gives an operation's least role, or "admin" or "any".
	accessField = "x-hooklab-role"
)

func newDocument() *huma.OpenAPI {
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title: "HookLab", Version: "1", License: &huma.License{Name: "MIT", Identifier: "MIT"},
			Description: "Receive, publish and deliver webhooks. Every error is application/problem+json with a code, a detail and a fix.",
		},
		// Relative to the document, so that it holds under a path prefix too.
		Servers: []*huma.Server{{URL: "../.."}},
		Components: &huma.Components{
			Schemas: huma.NewMapRegistry("#/components/schemas/", schemaName),
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"management":  {Type: "http", Scheme: "bearer", Description: "The admin token, or an owner's, developer's or viewer's. Pull and settle also take their endpoint's."},
				"application": {Type: "http", Scheme: "bearer", Description: "The token of a source of type application."},
			},
		},
	}
}

// openAPI serves the document, which needs no token.
func (m *management) openAPI() {
	m.describeIntake()
	document := sync.OnceValues(func() ([]byte, error) { return json.MarshalIndent(m.huma.OpenAPI(), "", "  ") })
	m.methods[documentPath] = []string{http.MethodGet}
	m.mux.HandleFunc("GET "+documentPath, func(w http.ResponseWriter, _ *http.Request) {
		text, err := document()
		if err != nil {
			m.api.refuse(w, err)
			return
		}
		w.Header()["Content-Type"] = jsonContentType
		_, _ = w.Write(text)
		_, _ = w.Write([]byte("\n"))
	})
}

func (m *management) describe(op operation) huma.Operation {
	method, path, _ := strings.Cut(op.Route, " ")
	if rest, absolute := strings.CutPrefix(path, "/"); absolute {
		path = managementRoot + rest
	} else {
		path = tenantPath + "/" + path
	}
	role, needs := string(op.Access.Role), "Needs the role "+string(op.Access.Role)+" or above."
	switch {
	case op.AnyCaller:
		role, needs = "any", "Takes any management token."
	case op.Access.Pullers:
		needs = "Takes the endpoint's token, or needs the role " + role + "."
	case role == "":
		role, needs = "admin", "Needs the admin token."
	}
	return huma.Operation{
		OperationID: op.ID, Method: method, Path: path, Tags: []string{op.Tag}, DefaultStatus: op.Status,
		Summary: op.Summary, Description: strings.TrimSpace(op.Description + " " + needs),
		Security: []map[string][]string{{"management": {}}}, Extensions: map[string]any{accessField: role},
		Parameters: pathParameters(path),
	}
}

// describeBodies follows the registration, since huma would itself read a body that it knew of.
func (m *management) describeBodies(path string, op operation) {
	item := m.huma.OpenAPI().Paths[path]
	for _, described := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
		if described == nil || described.OperationID != op.ID {
			continue
		}
		described.RequestBody = m.requestBody(described.Method, op)
		if op.AlsoStatus != 0 {
			described.Responses[strconv.Itoa(op.AlsoStatus)] = &huma.Response{
				Description: http.StatusText(op.AlsoStatus), Content: described.Responses[strconv.Itoa(described.DefaultStatus)].Content,
			}
		}
	}
}

func (m *management) requestBody(method string, op operation) *huma.RequestBody {
	if op.Body == nil {
		return nil
	}
	schema := m.schema(op.Body)
	if method == http.MethodPatch {
		schema = &huma.Schema{
			Type:                 huma.TypeObject,
			Description:          "A JSON merge patch (RFC 7396) of a " + schemaName(op.Body, "") + ": the fields to change, and null for those to remove.",
			AdditionalProperties: true,
		}
	}
	return &huma.RequestBody{Required: !op.OptionalBody, Content: jsonContent(schema)}
}

func (m *management) schema(t reflect.Type) *huma.Schema {
	return m.huma.OpenAPI().Components.Schemas.Schema(t, true, "")
}

func jsonContent(schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/json": {Schema: schema}}
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func pathParameters(path string) (parameters []*huma.Param) {
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		parameters = append(parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	return parameters
}
