package catalog

import (
	"context"
	"fmt"
)

// Collection is the API's access to one kind of resource, with spec S and view V.
//
// A body is the request's JSON as it came, so that every mistake in it is reported at
// once. The actor goes in the audit log. Refusals are *problem.Error.
type Collection[S, V any] struct {
	catalog  *Catalog
	rules    *rules[S, V]
	consumer string
}

// rules is what sets one kind of resource apart.
type rules[S, V any] struct {
	kind string
	// readOnly lists the fields that a view has and a spec has not.
	readOnly []string
	name     func(*S) *string
	// mask hides a spec's write-only values.
	mask func(*Settings, S) S
	// set validates a spec and makes it the resource's. Old is the spec that it had.
	set  func(ch *change, c checker, r *resource, old, spec S) issued
	view viewer[S, V]
	// reveal puts credentials in a view, and is nil for a kind that has none.
	reveal func(*V, issued)
}

// Of narrows a Collection to one consumer's resources. Any other is not found.
func (k Collection[S, V]) Of(consumer string) Collection[S, V] {
	k.consumer = consumer
	return k
}

func (k Collection[S, V]) own(e *entry, name string) (*entry, error) {
	if e == nil || k.consumer != "" && e.Consumer != k.consumer {
		return nil, notFound(k.rules.kind, name)
	}
	return e, nil
}

// Get gives a resource.
func (k Collection[S, V]) Get(tenant, name string) (view V, err error) {
	e, err := k.own(k.catalog.named(k.rules.kind, tenant, name), name)
	if err != nil {
		return view, err
	}
	return k.rules.view.of(k.catalog, e)
}

// List gives a page of resources, newest first.
func (k Collection[S, V]) List(tenant string, f Filter) (Page[V], error) {
	if k.consumer != "" {
		f.Consumer = k.consumer
	}
	return k.rules.view.page(k.catalog, k.rules.kind, tenant, f)
}

// Create makes a resource. Its view shows the secret and token, this once.
func (k Collection[S, V]) Create(ctx context.Context, actor, tenant string, body []byte) (V, error) {
	view, _, err := k.write(ctx, actor, request{mode: creating, tenant: tenant, body: body})
	return view, err
}

// Put creates or replaces a resource. It keeps the credentials that the body leaves out, and is safe to repeat.
func (k Collection[S, V]) Put(ctx context.Context, actor, tenant, name string, body []byte) (view V, created bool, err error) {
	return k.write(ctx, actor, request{mode: replacing, tenant: tenant, name: name, body: body})
}

// Patch changes a resource by a JSON merge patch (RFC 7396).
func (k Collection[S, V]) Patch(ctx context.Context, actor, tenant, name string, body []byte) (V, error) {
	view, _, err := k.write(ctx, actor, request{mode: merging, tenant: tenant, name: name, body: body})
	return view, err
}

// Delete removes a resource, and with it the routes and contracts that belong to it.
// An endpoint's open deliveries are cancelled.
func (k Collection[S, V]) Delete(ctx context.Context, actor, tenant, name string) error {
	return k.catalog.write(ctx, actor, func(ch *change) error {
		e, err := k.editable(ch, tenant, name)
		if err != nil {
			return err
		}
		ch.delete(e)
		for _, id := range ch.routesOf[e.ID] {
			ch.delete(ch.byID[id])
		}
		if e.Kind == RecordSource {
			for _, version := range ch.allOf(RecordContract, tenant) {
				if version.Source == e.ID {
					ch.delete(version)
				}
			}
		}
		return nil
	})
}

func (k Collection[S, V]) editable(ch *change, tenant, name string) (*entry, error) {
	e, err := k.own(ch.find(k.rules.kind, tenant, name), name)
	if err == nil && e.FromFile {
		err = fromFile(fmt.Sprintf("the %s %q", e.Kind, name))
	}
	return e, err
}
