package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

// FileActor is who the audit log says made the config file's changes.
const FileActor = "config file"

// Apply makes the catalog match the config file, in one change or not at all.
func (c *Catalog) Apply(ctx context.Context, f *File) error {
	return c.write(ctx, FileActor, func(ch *change) error {
		a := newApplier(ch)
		check := newChecker()
		walk := f.resources(check, a.start)
		if err := cmp.Or(a.err, check.err("config file"), a.clashError()); err != nil {
			return err
		}
		for _, r := range walk.all {
			if r.kind == RecordRoute && r.Source == 0 {
				r.Source = ch.sourceID(r.tenant, AlertSource)
			}
			a.keep(ch.save(r, ""))
		}
		for _, spec := range f.Contracts {
			a.keep(a.contract(walk.byName[RecordSource][spec.Source], spec.ContractSpec))
		}
		for _, id := range slices.Sorted(maps.Keys(a.unclaimed)) {
			a.keep(a.retire(a.unclaimed[id]))
		}
		return a.err
	})
}

// identity is what makes a resource in the file the same one as before.
type identity struct{ kind, name, consumer string }

type applier struct {
	*change
	previous  map[identity]*entry
	unclaimed map[model.ID]*entry
	clashes   []string
	err       error
}

func newApplier(ch *change) *applier {
	a := &applier{change: ch, previous: map[identity]*entry{}, unclaimed: map[model.ID]*entry{}}
	for id, e := range ch.byID {
		if !e.FromFile {
			continue
		}
		key := identity{kind: e.Kind, name: e.Name}
		if e.Kind == RecordEndpoint {
			key.consumer = e.Consumer
		}
		a.previous[key], a.unclaimed[id] = e, e
	}
	return a
}

func (a *applier) keep(err error) { a.err = errors.Join(a.err, err) }

func (a *applier) start(kind, name, consumer string) *resource {
	if e := a.find(kind, model.DefaultTenant, name); e != nil && !e.FromFile {
		a.clashes = append(a.clashes, fmt.Sprintf("%s %q", kind, name))
	}
	if e := a.previous[identity{kind, name, consumer}]; e != nil {
		delete(a.unclaimed, e.ID)
		r, err := a.catalog.open(e)
		if err == nil {
			return r
		}
		a.keep(err)
	}
	return a.create(kind, model.DefaultTenant, name)
}

func (a *applier) clashError() error {
	if len(a.clashes) == 0 {
		return nil
	}
	return problem.New(http.StatusConflict, CodeNameTaken,
		"the config file declares what was made through the API already: "+strings.Join(a.clashes, ", "),
		"Give it another name in the file, or leave it out until the other has been deleted through the API.")
}

// contract adds a version if the file's contract has changed. The file is the
// operator's word, so the new version need not be compatible.
func (a *applier) contract(source *resource, spec ContractSpec) error {
	for _, version := range a.contracts[contractKey{source.id, spec.Type}] {
		delete(a.unclaimed, version.ID)
	}
	if e := a.newestContract(source.id, spec.Type); e != nil && e.FromFile {
		newest, err := a.catalog.openContract(e)
		if err != nil || bytes.Equal(encode(newest.ContractSpec), encode(spec)) {
			return err
		}
	}
	r := a.nextContract(source.tenant, source.name, source.id, spec)
	r.FromFile = true
	return a.save(r, "")
}

// retire deals with what has left the file. A source or endpoint waits, with its id, for its return.
func (a *applier) retire(e *entry) error {
	if e.Kind != RecordSource && e.Kind != RecordEndpoint {
		a.delete(e)
		return nil
	}
	r, err := a.catalog.open(e)
	if err != nil {
		return err
	}
	r.Dormant, r.spec, r.Tokens = true, nil, nil
	if !r.Generated {
		r.Secrets = nil
	}
	return a.save(r, "retire")
}
