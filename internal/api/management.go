package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/problem"
)

// managementRoot starts the path of every operation.
const managementRoot = "/api/v1/"

// operationGroups has a line for each file of operations.
var operationGroups = []func(*management){
	(*management).tenants,
	(*management).tokens,
	(*management).portal,
	(*management).resources,
	(*management).pulling,
	(*management).contracts,
	(*management).events,
	(*management).deliveries,
	(*management).recovery,
	(*management).monitoring,
}

// management serves the operations that need a token of the operator or of a tenant.
type management struct {
	service *manage.Service
	api     *API
	mux     *http.ServeMux
	huma    huma.API
	methods map[string][]string // by path
}

func newManagement(a *API) *management {
	m := &management{service: a.Manage, api: a, mux: http.NewServeMux(), methods: map[string][]string{}}
	m.huma = humago.New(m.mux, humaConfig())
	for _, group := range operationGroups {
		group(m)
	}
	m.openAPI()
	for path, methods := range m.methods {
		m.mux.HandleFunc(path, m.unserved(methods))
	}
	m.mux.HandleFunc("/", m.unserved(nil))
	return m
}

// unserved answers at a path that has only the given methods.
func (m *management) unserved(methods []string) http.HandlerFunc {
	allowed := strings.Join(slices.Sorted(slices.Values(methods)), ", ")
	return func(w http.ResponseWriter, r *http.Request) {
		switch _, err := m.authenticate(w, r); {
		case err != nil && strings.HasPrefix(r.URL.Path, managementRoot+"tenants"):
			m.api.refuse(w, err)
		case allowed == "":
			notFound(w, r)
		default:
			w.Header().Set("Allow", allowed)
			problem.New(http.StatusMethodNotAllowed, "method_not_allowed", "this path does not take this method", "Use "+allowed+".").Write(w)
		}
	}
}

func (m *management) authenticate(w http.ResponseWriter, r *http.Request) (manage.Caller, error) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	caller, err := m.service.Authenticate(bearerToken(r.Header.Get("Authorization")))
	if err != nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	return caller, err
}
