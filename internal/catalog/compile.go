package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unique"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
)

// batch is records compiled and ready to install, so that readers wait only for the indexing.
type batch struct {
	cipher   *secret.Cipher
	settings *Settings
	entries  []*entry // in the order of their ids
}

func (c *Catalog) compile(records []model.Record) (*batch, error) {
	b := &batch{cipher: c.Cipher(), settings: c.Settings()}
	changed := make(map[model.ID]model.Record, len(records))
	for _, record := range records {
		old := c.index.byID[record.ID]
		if old == nil && record.Deleted || old != nil && !record.Deleted && old.Spec == record.Spec && bytes.Equal(old.Secrets, record.Secrets) {
			continue // installed when this node saved it
		}
		changed[record.ID] = record
		var err error
		switch record.Kind {
		case recordKey:
			b.cipher, err = c.keys.Using(secret.KeyOf(record.Secrets))
		case RecordSettings:
			b.settings, err = c.loadSettings(record)
		}
		if err != nil {
			return nil, err
		}
	}
	if b.settings != c.Settings() {
		c.addDependants(changed, b.settings)
	}
	for _, record := range slices.SortedFunc(maps.Values(changed), func(a, b model.Record) int { return cmp.Compare(a.ID, b.ID) }) {
		e, err := b.compileRecord(record)
		if err != nil {
			return nil, err
		}
		b.entries = append(b.entries, e)
	}
	return b, nil
}

func (c *Catalog) loadSettings(record model.Record) (*Settings, error) {
	r, err := unseal(record, c.keys)
	if err != nil {
		return nil, err
	}
	return compileSpec(r, func(check checker, spec SettingsSpec) *Settings {
		return compileSettings(check, spec, c.Settings(), c.guardOptions)
	})
}

// addDependants adds the records that compile differently under new settings.
func (c *Catalog) addDependants(changed map[model.ID]model.Record, settings *Settings) {
	newDefaults := !bytes.Equal(encode(settings.spec.EndpointDefaults), encode(c.Settings().spec.EndpointDefaults))
	for id, e := range c.index.byID {
		depends := e.Kind == RecordEndpoint && newDefaults || e.Kind == RecordTenant && e.Name == model.DefaultTenant
		if _, listed := changed[id]; depends && !listed {
			changed[id] = e.Record
		}
	}
}

func (b *batch) compileRecord(record model.Record) (*entry, error) {
	// Many records repeat these, and each would keep a copy.
	record.Kind, record.Tenant = unique.Make(record.Kind).Value(), unique.Make(record.Tenant).Value()
	r, err := unseal(record, b.cipher)
	if err != nil {
		return nil, err
	}
	r.Consumer = unique.Make(r.Consumer).Value()
	e := &entry{Record: record, state: r.state}
	if !e.live() {
		return e, nil
	}
	e.tokens = r.Tokens
	switch r.kind {
	case RecordTenant:
		e.value, err = compileSpec(r, func(c checker, spec TenantSpec) *Tenant { return compileTenant(c, r, spec, b.settings) })
	case RecordSource:
		e.value, err = compileSpec(r, func(c checker, spec SourceSpec) *Source { return compileSource(c, r, spec) })
	case RecordEndpoint:
		e.value, err = compileSpec(r, func(c checker, spec EndpointSpec) *Endpoint { return compileEndpoint(c, r, spec, b.settings) })
	case RecordRoute:
		e.value, err = compileSpec(r, compileRoute)
	case RecordContract:
		e.value, err = compileSpec(r, compileContractVersion)
	case RecordToken:
		e.value, err = compileSpec(r, func(_ checker, spec TokenSpec) *Token { return compileToken(r, spec) })
	}
	return e, err
}

func compileSpec[S, T any](r *resource, compile func(checker, S) *T) (*T, error) {
	spec, err := specOf[S](r)
	if err != nil {
		return nil, r.unreadable(err)
	}
	c := newChecker()
	value := compile(c, spec)
	for _, m := range *c.found {
		err = errors.Join(err, r.unreadable(fmt.Errorf("%s: %s", m.Path, m.Detail)))
	}
	return value, err
}
