// Package catalog holds the gateway's tenants, sources, endpoints, routes, contracts and
// tokens: one validation for the config file and the API, and a compiled view in memory.
//
// A spec is what a user writes, a resource is a spec as it is kept, and Source,
// Endpoint and the like are what it compiles to. Those are immutable.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/problem"
)

// Store keeps the catalog's records.
type Store interface {
	NextID() model.ID
	// Records gives what has changed since a version, deleted records too, and the version now.
	Records(ctx context.Context, afterVersion int64) (records []model.Record, version int64, err error)
	// SaveRecords upserts by id, unless the version has moved past the change's Base.
	// It also cancels the open deliveries of each endpoint that is saved as deleted.
	SaveRecords(ctx context.Context, change model.CatalogChange) (saved bool, err error)
}

// Change names a resource that was made, changed or removed.
type Change struct {
	Kind, Tenant, Name string
	ID                 model.ID
}

// Catalog is safe for concurrent use.
type Catalog struct {
	store        Store
	keys         *secret.Cipher // as given: it seals with the key to rotate to
	guardOptions []guard.Option

	cipher   atomic.Pointer[secret.Cipher]
	settings atomic.Pointer[Settings]
	links    atomic.Pointer[func(model.ID) model.Link]

	// writing is held to sync or save. Its holder alone changes index, and so reads it without mu.
	writing sync.Mutex
	version int64
	pending []Change // not yet told to the listeners

	mu        sync.RWMutex
	index     index
	listeners []func(Change)
}

// Open loads the catalog, and makes the default tenant if the store is new.
func Open(ctx context.Context, store Store, cipher *secret.Cipher, guardOptions ...guard.Option) (*Catalog, error) {
	c := &Catalog{store: store, keys: cipher, guardOptions: guardOptions, index: newIndex()}
	c.cipher.Store(cipher)
	c.settings.Store(compileSettings(newChecker(), SettingsSpec{}, nil, guardOptions))
	err := c.write(ctx, "", func(ch *change) error {
		if ch.find(recordKey, model.DefaultTenant, recordKey) == nil {
			// Sealing this record tells every later start which key the database has.
			ch.stage(ch.create(recordKey, model.DefaultTenant, recordKey))
			tenant := ch.create(RecordTenant, model.DefaultTenant, model.DefaultTenant)
			tenant.spec = encode(TenantSpec{Name: tenant.name})
			ch.stage(tenant)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// OnChange has listener called after each change has become visible, with no lock held.
// Calls may overlap, so a listener looks the resource up rather than relying on their order.
func (c *Catalog) OnChange(listener func(Change)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, listener)
}

// Sync picks up what other nodes have changed.
func (c *Catalog) Sync(ctx context.Context) error {
	c.writing.Lock()
	defer c.unlockAndTell()
	return c.catchUp(ctx)
}

func (c *Catalog) unlockAndTell() {
	changes := c.pending
	c.pending = nil
	c.writing.Unlock()
	c.mu.RLock()
	listeners := c.listeners
	c.mu.RUnlock()
	for _, change := range changes {
		for _, listener := range listeners {
			listener(change)
		}
	}
}

func (c *Catalog) catchUp(ctx context.Context) error {
	records, version, err := c.store.Records(ctx, c.version)
	if err != nil {
		return fmt.Errorf("reading the catalog: %w", err)
	}
	if len(records) > 0 {
		b, err := c.compile(records)
		if errors.Is(err, secret.ErrUnknownKey) {
			return problem.New(http.StatusInternalServerError, CodeKeyMismatch,
				"the database's secrets are encrypted with another encryption key",
				"Set "+secret.KeyVariable+", or restore the key file beside the database, to the key that it was made with. "+
					"While rotating keys, set "+secret.OldKeyVariable+" as well.")
		}
		if err != nil {
			return fmt.Errorf("loading the catalog: %w", err)
		}
		c.install(b)
	}
	c.version = version
	return nil
}

func (c *Catalog) install(b *batch) {
	c.mu.Lock()
	c.cipher.Store(b.cipher)
	c.settings.Store(b.settings)
	for _, e := range b.entries {
		c.index.put(e)
	}
	listening := len(c.listeners) > 0
	c.mu.Unlock()
	for _, e := range b.entries {
		if listening && e.Kind != recordKey {
			c.pending = append(c.pending, Change{e.Kind, e.Tenant, e.Name, e.ID})
		}
	}
}
