package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

// maxManagementBody has room for a contract's schema, or a chain of certificates.
const maxManagementBody = 2 << 20

// operation describes one operation, to the router and to the OpenAPI document.
type operation struct {
	ID string
	// Route is the method and path, as in "GET events/{id}". A path is under the tenant's, or under /api/v1 if it starts with a slash.
	Route string
	// Access refuses a caller before anything is read. The service checks again, for callers that come another way.
	Access manage.Access
	// AnyCaller takes the place of Access.
	AnyCaller    bool
	Tag, Summary string
	Description  string
	Status       int // 200 if zero
	AlsoStatus   int // another that comes with the same body
	// Body is the type of the JSON that it takes, if any.
	Body         reflect.Type
	OptionalBody bool
}

// request is an authorised request, whose body has been read.
type request struct {
	context.Context
	Caller manage.Caller
	Tenant string
	Body   []byte
	// Status may be set in place of the operation's.
	Status int
	// Param gives a value from the path.
	Param func(name string) string
	raw   *http.Request
	w     http.ResponseWriter
}

type requestKey struct{}

// none is the query of an operation without one, and the result of one that answers 204.
type none = struct{}

type response[T any] struct {
	Status int
	Body   T
}

// add adds an operation that answers with a T. Q is a struct with a field for each query parameter.
func add[Q, T any](m *management, op operation, handle func(r *request, query Q) (T, error)) {
	register(m, op, func(r *request, query Q) (*response[T], error) {
		result, err := handle(r, query)
		return &response[T]{cmp.Or(r.Status, op.Status, http.StatusOK), result}, err
	})
}

// addJSON adds an operation whose body is decoded into a B, and may be empty if op says so.
func addJSON[B, T any](m *management, op operation, handle func(r *request, body B) (T, error)) {
	op.Body = reflect.TypeFor[B]()
	add(m, op, func(r *request, _ none) (result T, err error) {
		var body B
		if len(bytes.TrimSpace(r.Body)) > 0 || !op.OptionalBody {
			if err := decodeBody(r.Body, &body); err != nil {
				return result, err
			}
		}
		return handle(r, body)
	})
}

// addEmpty adds an operation that answers 204.
func addEmpty(m *management, op operation, handle func(r *request) error) {
	register(m, op, func(r *request, _ none) (*none, error) { return nil, handle(r) })
}

func register[Q, R any](m *management, op operation, handle func(*request, Q) (*R, error)) {
	described := m.describe(op)
	// A misspelt filter would otherwise give the whole list.
	described.RejectUnknownQueryParameters = reflect.TypeFor[Q]().NumField() > 0
	described.Middlewares = huma.Middlewares{m.admit(op)}
	m.methods[described.Path] = append(m.methods[described.Path], described.Method)
	huma.Register(m.huma, described, func(ctx context.Context, query *Q) (*R, error) {
		result, err := handle(ctx.Value(requestKey{}).(*request), *query)
		if err != nil {
			return nil, (*refusal)(m.api.problemFor(err))
		}
		return result, nil
	})
	m.describeBodies(described.Path, op)
}

// admit authenticates and authorises, and only then reads the body.
func (m *management) admit(op operation) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		raw, w := humago.Unwrap(ctx)
		r := &request{Context: raw.Context(), Tenant: raw.PathValue("tenant"), Param: raw.PathValue, raw: raw, w: w}
		var err error
		if r.Caller, err = m.authenticate(w, raw); err == nil && !op.AnyCaller {
			err = m.service.Authorize(r.Caller, r.Tenant, op.Access)
		}
		if err == nil && op.Body != nil {
			var room reservations
			r.Body, room, err = m.api.bodies.read(w, raw, r.Caller.Tenant, maxManagementBody)
			defer room.release()
		}
		if p, ok := errors.AsType[*problem.Error](err); ok && p.Status == http.StatusRequestEntityTooLarge {
			p.Fix = "Send a smaller one. Events go to /api/v1/publish/{type}, which takes more."
		}
		if err != nil {
			m.api.refuse(w, err)
			return
		}
		r.Body = bytes.TrimPrefix(r.Body, []byte("\ufeff"))
		next(huma.WithValue(ctx, requestKey{}, r))
	}
}

// decodeBody names the field that is wrong, and never its value.
func decodeBody[B any](text []byte, body *B) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(body)
	if err == nil && json.Valid(text) {
		return nil
	}
	mistake := problem.Mistake{Detail: "is not a JSON object with the fields that this operation takes"}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		mistake = problem.Mistake{Path: wrong.Field, Detail: "has the wrong type, or is out of range"}
	} else if err != nil {
		if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
			mistake = problem.Mistake{Path: strings.Trim(field[:min(len(field), 80)], `"`), Detail: "is not a known field"}
		}
	}
	return manage.InvalidBody(mistake)
}
