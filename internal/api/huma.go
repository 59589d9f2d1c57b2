package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

// huma takes these settings only as globals.
func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = parameterRefusal
}

// humaConfig serves no docs page, and adds no $schema to answers.
func humaConfig() huma.Config {
	format := huma.Format{Unmarshal: json.Unmarshal, Marshal: func(w io.Writer, v any) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false) // bodies are shown as they are
		return encoder.Encode(v)
	}}
	return huma.Config{
		OpenAPI: newDocument(), DefaultFormat: "application/json",
		Formats: map[string]huma.Format{"application/json": format, "json": format},
	}
}

// refusal is a problem in the shape that huma writes.
type refusal problem.Error

func (r *refusal) Error() string             { return (*problem.Error)(r).Error() }
func (r *refusal) GetStatus() int            { return r.Status }
func (r *refusal) GetHeaders() http.Header   { return (*problem.Error)(r).Header() }
func (r *refusal) ContentType(string) string { return problem.ContentType }

// parameterRefusal stands in for huma's errors, which repeat the offending values. It reads no bodies, so they are all about parameters.
func parameterRefusal(_ int, _ string, errs ...error) huma.StatusError {
	p := manage.InvalidParameters()
	for _, err := range errs {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			if strings.HasPrefix(detail.Message, "invalid date/time") {
				detail.Message = "is not a time such as 2027-01-31T09:00:00Z; in a URL, write + as %2B"
			}
			p.Errors = append(p.Errors, problem.Mistake{Path: strings.TrimPrefix(detail.Location, "query."), Detail: detail.Message})
		}
	}
	return (*refusal)(p)
}

// schemaName names Go's types as users would: List[catalog.SourceView] is SourceList.
func schemaName(t reflect.Type, hint string) string {
	name := strings.TrimSuffix(huma.DefaultSchemaNamer(t, hint), "View")
	if item, ok := strings.CutPrefix(name, "List"); ok {
		return item + "List"
	}
	if t == reflect.TypeFor[refusal]() {
		return "Problem"
	}
	return name
}
