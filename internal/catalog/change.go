package catalog

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/problem"
)

// change is one transaction in the making. Lookups through it see the catalog as it was before.
type change struct {
	*index
	catalog *Catalog
	cipher  *secret.Cipher
	actor   string
	now     time.Time
	staged  []*resource
	audit   []model.AuditEntry
}

// How long a save that has begun may outlast its caller.
const saveTimeout = time.Minute

// write has plan validate and stage a change against the newest catalog, and saves it.
// If another node saves first, plan runs again.
func (c *Catalog) write(ctx context.Context, actor string, plan func(*change) error) error {
	c.writing.Lock()
	defer c.unlockAndTell()
	for {
		if err := c.catchUp(ctx); err != nil {
			return err
		}
		ch := &change{index: &c.index, catalog: c, cipher: c.Cipher(), actor: actor, now: time.Now()}
		if err := plan(ch); err != nil || len(ch.staged)+len(ch.audit) == 0 {
			return err
		}
		if saved, err := c.commit(ctx, ch); saved || err != nil {
			return err
		}
	}
}

// writeFor is write for a plan that has a result, which is given only if the change was saved.
func writeFor[T any](ctx context.Context, c *Catalog, actor string, plan func(*change) (T, error)) (T, error) {
	var result, none T
	err := c.write(ctx, actor, func(ch *change) (err error) {
		result, err = plan(ch)
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

func (c *Catalog) commit(ctx context.Context, ch *change) (saved bool, err error) {
	if err := ch.checkTokensAreUnique(); err != nil {
		return false, err
	}
	records := make([]model.Record, len(ch.staged))
	for i, r := range ch.staged {
		records[i] = r.seal(ch.cipher)
	}
	// Compiling first means that nothing is saved which a node could not load.
	b, err := c.compile(records)
	if err != nil {
		return false, err
	}
	// A caller that hangs up must not leave memory behind the store.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	saved, err = c.store.SaveRecords(ctx, model.CatalogChange{Base: c.version, Records: records, Audit: ch.audit})
	if err != nil {
		_ = c.catchUp(ctx) // in case it was saved after all; err says more than a second failure would
		return false, fmt.Errorf("saving the catalog: %w", err)
	}
	if saved {
		c.install(b)
	}
	return saved, nil
}

func (ch *change) checkTokensAreUnique() error {
	staged := map[model.ID]bool{}
	for _, r := range ch.staged {
		staged[r.id] = true
	}
	seen := map[secret.Hash]bool{}
	for _, r := range ch.staged {
		for _, token := range r.Tokens {
			if r.deleted || r.Dormant || !token.validAt(ch.now) {
				continue
			}
			if holder := ch.tokenHolder(token.hash()); seen[token.hash()] || holder != nil && !staged[holder.ID] {
				return problem.New(http.StatusConflict, CodeTokenTaken, fmt.Sprintf("the token of %s %q is in use already", r.kind, r.name),
					"A token is unique across the installation: use another.")
			}
			seen[token.hash()] = true
		}
	}
	return nil
}

func (ch *change) create(kind, tenant, name string) *resource {
	return &resource{id: ch.catalog.store.NextID(), kind: kind, tenant: tenant, name: name}
}

func (c *Catalog) open(e *entry) (*resource, error) { return unseal(e.Record, c.keys) }

// stage adds a resource to the change as it is.
func (ch *change) stage(r *resource) { ch.staged = append(ch.staged, r) }

// save stages and audits a resource, unless it is as it was. An empty verb is "create" or "update".
func (ch *change) save(r *resource, verb string) error {
	old, usual := &resource{}, "create"
	if e := ch.byID[r.id]; e != nil {
		var err error
		if old, err = ch.catalog.open(e); err != nil {
			return err
		}
		if old.state == r.state && bytes.Equal(old.spec, r.spec) && bytes.Equal(encode(old.keyring), encode(r.keyring)) {
			return nil
		}
		usual = "update"
	}
	if verb == "" {
		verb = usual
	}
	r.Updated = ch.now.UnixMilli()
	ch.stage(r)
	ch.note(r, verb, strings.Join(changedFields(old, r), ", "))
	return nil
}

func (ch *change) delete(e *entry) {
	r := &resource{id: e.ID, kind: e.Kind, tenant: e.Tenant, name: e.Name, state: e.state, deleted: true}
	ch.stage(r)
	ch.note(r, "delete", "")
}

func (ch *change) note(r *resource, verb, detail string) {
	ch.audit = append(ch.audit, model.AuditEntry{
		ID: ch.catalog.store.NextID(), Tenant: r.tenant, At: ch.now, Actor: ch.actor,
		Action: r.kind + "." + verb, Subject: r.name, Detail: detail,
	})
}

func changedFields(old, r *resource) []string {
	before, after := gjson.ParseBytes(old.spec).Map(), gjson.ParseBytes(r.spec).Map()
	var names []string
	for _, fields := range []map[string]gjson.Result{before, after} {
		for name := range fields {
			if before[name].Raw != after[name].Raw && name != "name" {
				names = append(names, name)
			}
		}
	}
	if !bytes.Equal(encode(old.Secrets), encode(r.Secrets)) {
		names = append(names, "secret")
	}
	if !bytes.Equal(encode(old.Tokens), encode(r.Tokens)) {
		names = append(names, "token")
	}
	slices.Sort(names)
	return slices.Compact(names)
}
