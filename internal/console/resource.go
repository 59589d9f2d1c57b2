package console

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
)

// resource is the pages and actions that sources, endpoints and routes have in common, for spec S and view V.
type resource[S, V any] struct {
	noun string
	in   func(*manage.Service) manage.Resources[S, V]
	spec func(V) S
	form func(*request) (form, error)
	// secret and token describe those credentials.
	secret, token credential
	issued        func(V) (secret, token string)
}

type formPage struct {
	Form         form
	Noun, Cancel string
	Editing      bool
}

func (k resource[S, V]) list(r *request) string { return r.Base + "/" + k.noun + "s" }

func (k resource[S, V]) get(r *request) (V, error) {
	return k.in(r.service).Get(r.Caller, r.Tenant, r.PathValue("name"))
}

// page is the part of the list that the request asks for.
func (k resource[S, V]) page(r *request) (manage.List[V], error) {
	return k.in(r.service).List(r.Caller, r.Tenant, r.resourceQuery())
}

func (r *request) resourceQuery() manage.ResourceQuery {
	return manage.ResourceQuery{Paging: r.paging(), Consumer: r.Param("consumer"), Source: r.Param("source"), Endpoint: r.Param("endpoint")}
}

func (k resource[S, V]) showNew(r *request) error {
	f, err := k.form(r)
	if err = cmp.Or(r.service.Authorize(r.Caller, r.Tenant, manage.Developer), err); err != nil {
		return err
	}
	return r.show("form", "New "+k.noun, formPage{f.fill(r, nil), k.noun, k.list(r), false})
}

func (k resource[S, V]) showEdit(r *request) error {
	view, getErr := k.get(r)
	f, err := k.form(r)
	if err = cmp.Or(r.service.Authorize(r.Caller, r.Tenant, manage.Developer), getErr, err); err != nil {
		return err
	}
	name := r.PathValue("name")
	return r.show("form", "Edit "+name, formPage{f.fill(r, encode(k.spec(view))), k.noun, k.list(r) + "/" + name, true})
}

func (k resource[S, V]) sent(r *request) ([]byte, error) {
	f, err := k.form(r)
	if err != nil {
		return nil, err
	}
	spec, err := f.read(r)
	return encode(spec), err
}

func (k resource[S, V]) reveal(r *request, made catalog.Rotated) {
	k.secret.Value, k.token.Value = made.Secret, made.Token
	k.secret.OldUntil, k.token.OldUntil = made.OldCredentialUntil, made.OldCredentialUntil
	r.reveal(k.secret)
	r.reveal(k.token)
}

func (k resource[S, V]) revealIssued(r *request, view V) {
	if k.issued != nil {
		secret, token := k.issued(view)
		k.reveal(r, catalog.Rotated{Secret: secret, Token: token})
	}
}

// create answers with the new resource's page, since a redirect could not carry its credentials.
func (k resource[S, V]) create(show handler) handler {
	return func(r *request) error {
		body, err := k.sent(r)
		if err != nil {
			return err
		}
		view, err := k.in(r.service).Create(r.ctx, r.Caller, r.Tenant, body)
		if err != nil {
			return err
		}
		k.revealIssued(r, view)
		return k.showNamed(r, r.Sent("name"), show)
	}
}

func (k resource[S, V]) showNamed(r *request, name string, show handler) error {
	r.SetPathValue("name", name)
	r.Self = k.list(r) + "/" + name
	clear(r.query)
	return show(r)
}

func (k resource[S, V]) save(r *request) error {
	_, getErr := k.get(r)
	body, err := k.sent(r)
	if err = cmp.Or(getErr, err); err != nil {
		return err
	}
	view, _, err := k.in(r.service).Put(r.ctx, r.Caller, r.Tenant, r.PathValue("name"), body)
	if err != nil {
		return err
	}
	// A change of type can make a credential, which the form then shows.
	if k.revealIssued(r, view); r.Revealed != nil {
		return nil
	}
	return r.done(k.list(r)+"/"+r.PathValue("name"), "saved")
}

func (k resource[S, V]) delete(r *request) error {
	if err := k.in(r.service).Delete(r.ctx, r.Caller, r.Tenant, r.PathValue("name")); err != nil {
		return err
	}
	return r.done(k.list(r), "deleted")
}

var rotationForm = form{{Fields: []field{{Name: "credential"}, {Name: "secret"}, {Name: "grace"}, {Name: "revoke_old", Kind: flagField}}}}

// operate gives the actions on a source's or an endpoint's page, with any more.
func operate[S, V any](k resource[S, V], in func(*manage.Service) manage.Operables[S, V], more actions) actions {
	all := actions{
		"delete": k.delete,
		"pause": func(r *request) error {
			_, err := in(r.service).Pause(r.ctx, r.Caller, r.Tenant, r.PathValue("name"))
			return r.doneUnless(err, "paused")
		},
		"resume": func(r *request) error {
			_, err := in(r.service).Resume(r.ctx, r.Caller, r.Tenant, r.PathValue("name"))
			return r.doneUnless(err, "resumed")
		},
		"rotate": func(r *request) error {
			ask, _ := rotationForm.read(r) // text cannot be wrong
			rotated, err := in(r.service).Rotate(r.ctx, r.Caller, r.Tenant, r.PathValue("name"), encode(ask))
			if err != nil || r.Sent("revoke_old") != "" {
				return r.doneUnless(err, "revoked")
			}
			k.reveal(r, rotated)
			return nil
		},
	}
	maps.Copy(all, more)
	return all
}

// names gives the newest names of a kind of resource, for a menu.
func names[S, V any](r *request, in manage.Resources[S, V], name func(V) string) ([]string, error) {
	page, err := in.List(r.Caller, r.Tenant, manage.ResourceQuery{Paging: manage.Paging{Limit: 200}})
	found := make([]string, len(page.Items))
	for i, view := range page.Items {
		found[i] = name(view)
	}
	slices.Sort(found)
	return found, err
}
