package catalog

import (
	"context"
	"time"
)

// Operable is a Collection of sources or endpoints, which can also be paused and have credentials.
type Operable[S, V any] struct{ Collection[S, V] }

// Of narrows an Operable to one consumer's resources. Any other is not found.
func (k Operable[S, V]) Of(consumer string) Operable[S, V] {
	return Operable[S, V]{k.Collection.Of(consumer)}
}

// reach opens a resource, which the config file may declare.
func (k Operable[S, V]) reach(ch *change, tenant, name string) (*resource, error) {
	e, err := k.own(ch.find(k.rules.kind, tenant, name), name)
	if err != nil {
		return nil, err
	}
	return k.catalog.open(e)
}

// Pause pauses a resource, even one that the config file declares.
func (k Operable[S, V]) Pause(ctx context.Context, actor, tenant, name string) (V, error) {
	return k.setPaused(ctx, actor, tenant, name, true, "pause")
}

// Resume undoes Pause.
func (k Operable[S, V]) Resume(ctx context.Context, actor, tenant, name string) (V, error) {
	return k.setPaused(ctx, actor, tenant, name, false, "resume")
}

func (k Operable[S, V]) setPaused(ctx context.Context, actor, tenant, name string, paused bool, verb string) (view V, err error) {
	err = k.catalog.write(ctx, actor, func(ch *change) error {
		r, err := k.reach(ch, tenant, name)
		if err != nil {
			return err
		}
		r.Paused = paused
		return ch.save(r, verb)
	})
	if err != nil {
		return view, err
	}
	return k.Get(tenant, name)
}

// SecretView is the secret that an endpoint's deliveries are signed with.
type SecretView struct {
	Secret             string    `json:"secret"`
	OldCredentialUntil time.Time `json:"old_credential_until,omitzero" doc:"Until when the secret that was rotated out signs as well."`
}

// EndpointSecret gives an endpoint's secret, once the audit log has the fact.
// A consumer other than "" finds only its own endpoints.
func (c *Catalog) EndpointSecret(ctx context.Context, actor, tenant, consumer, name string) (SecretView, error) {
	return writeFor(ctx, c, actor, func(ch *change) (SecretView, error) {
		r, err := c.ManageEndpoints().Of(consumer).reach(ch, tenant, name)
		if err != nil {
			return SecretView{}, err
		}
		ch.note(r, "read_secret", "")
		return SecretView{r.Secrets[0].Value, r.Secrets.graceEnd(ch.now)}, nil
	})
}
