package api

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
)

// kind is a kind of resource, such as "source".
type kind string

// operation fills in what follows from the kind. The route has %s for the path of its list.
func (k kind) operation(verb, route string, needs manage.Access, summary string) operation {
	return operation{
		ID: verb + "-" + string(k), Route: strings.Replace(route, "%s", string(k)+"s", 1), Access: needs,
		Tag: strings.ToUpper(string(k[:1])) + string(k[1:]) + "s", Summary: strings.Replace(summary, "%s", string(k), 1),
	}
}

func (m *management) resources() {
	addOperables(m, "source", m.service.Sources(), "A paused source answers 503, so that senders try again later.")
	addOperables(m, "endpoint", m.service.Endpoints(), "A paused endpoint keeps its events, and gets them when it is resumed.")
	addResources(m, "route", m.service.Routes())

	test := kind("endpoint").operation("test", "POST %s/{name}/test", manage.Developer.OrConsumer(), "Send a test event")
	test.Status, test.OptionalBody = http.StatusAccepted, true
	addJSON(m, test, func(r *request, ask manage.TestEvent) (manage.TestSent, error) {
		return m.service.TestEndpoint(r, r.Caller, r.Tenant, r.Param("name"), ask)
	})
	add(m, operation{
		ID: "get-endpoint-secret", Route: "GET endpoints/{name}/secret", Access: manage.Owner.OrConsumer(),
		Tag: test.Tag, Summary: "Read the signing secret", Description: "The audit log records each read.",
	}, func(r *request, _ none) (catalog.SecretView, error) {
		return m.service.EndpointSecret(r, r.Caller, r.Tenant, r.Param("name"))
	})
}

func addResources[S, V any](m *management, k kind, all manage.Resources[S, V]) {
	list := k.operation("list", "GET %s", all.Own(manage.Viewer), "List %ss")
	list.ID += "s"
	add(m, list, func(r *request, q manage.ResourceQuery) (manage.List[V], error) {
		return all.List(r.Caller, r.Tenant, q)
	})
	add(m, k.operation("get", "GET %s/{name}", all.Own(manage.Viewer), "Read one %s"),
		func(r *request, _ none) (V, error) { return all.Get(r.Caller, r.Tenant, r.Param("name")) })

	create := k.operation("create", "POST %s", manage.Developer, "Create one %s")
	put := k.operation("put", "PUT %s/{name}", manage.Developer, "Create or replace one %s")
	patch := k.operation("patch", "PATCH %s/{name}", manage.Developer, "Change one %s")
	create.Body, put.Body, patch.Body = reflect.TypeFor[S](), reflect.TypeFor[S](), reflect.TypeFor[S]()
	create.Status, put.AlsoStatus = http.StatusCreated, http.StatusCreated
	put.Description = "Safe to repeat: it keeps the credentials that the body leaves out."
	add(m, create, func(r *request, _ none) (V, error) { return all.Create(r, r.Caller, r.Tenant, r.Body) })
	add(m, put, func(r *request, _ none) (V, error) {
		view, created, err := all.Put(r, r.Caller, r.Tenant, r.Param("name"), r.Body)
		if created {
			r.Status = http.StatusCreated
		}
		return view, err
	})
	add(m, patch, func(r *request, _ none) (V, error) { return all.Patch(r, r.Caller, r.Tenant, r.Param("name"), r.Body) })
	addEmpty(m, k.operation("delete", "DELETE %s/{name}", all.Own(manage.Developer), "Delete one %s"),
		func(r *request) error { return all.Delete(r, r.Caller, r.Tenant, r.Param("name")) })
}

func addOperables[S, V any](m *management, k kind, all manage.Operables[S, V], whilePaused string) {
	addResources(m, k, all.Resources)
	pause := k.operation("pause", "POST %s/{name}/pause", manage.Developer, "Pause one %s")
	pause.Description = whilePaused
	add(m, pause, func(r *request, _ none) (V, error) { return all.Pause(r, r.Caller, r.Tenant, r.Param("name")) })
	add(m, k.operation("resume", "POST %s/{name}/resume", manage.Developer, "Resume one %s"),
		func(r *request, _ none) (V, error) { return all.Resume(r, r.Caller, r.Tenant, r.Param("name")) })
	rotate := k.operation("rotate", "POST %s/{name}/rotate", all.Own(manage.Developer), "Rotate one %s's secret or token")
	rotate.Body, rotate.OptionalBody = reflect.TypeFor[catalog.Rotation](), true
	rotate.Description = "The old one works as well for a grace period."
	add(m, rotate, func(r *request, _ none) (catalog.Rotated, error) {
		return all.Rotate(r, r.Caller, r.Tenant, r.Param("name"), r.Body)
	})
}
