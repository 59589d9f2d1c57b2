package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/contract"
)

// NewContract asks for the next version of an event type's contract.
type NewContract struct {
	ContractSpec
	Force bool `json:"force,omitempty" doc:"Register it even if it may refuse events that the last version accepts."`
}

// ContractView is one version of a contract, as the API shows it.
type ContractView struct {
	Source string `json:"source"`
	ContractSpec
	Version   int       `json:"version"`
	FromFile  bool      `json:"from_file" doc:"Whether the config file declares it."`
	CreatedAt time.Time `json:"created_at"`
}

var viewContract viewer[numberedContract, ContractView] = func(_ *Catalog, r *resource, spec numberedContract) ContractView {
	source, _, _ := strings.Cut(r.name, "/")
	return ContractView{source, spec.ContractSpec, spec.Version, r.FromFile, r.meta().CreatedAt}
}

// AddContract registers the next version of a contract, even for a source that the config file
// declares. The body is a NewContract; force is for a caller that is told so in another way.
func (c *Catalog) AddContract(ctx context.Context, actor, tenant, source string, body []byte, force bool) (ContractView, error) {
	check := newChecker()
	ask := decodeRequest[NewContract](check, body)
	compileContract(check, ask.ContractSpec)
	return writeFor(ctx, c, actor, func(ch *change) (view ContractView, err error) {
		owner, versions, err := ch.editableContract(tenant, source, ask.Type)
		if err = cmp.Or(err, check.err(RecordContract)); err != nil {
			return view, err
		}
		verb := "create"
		if len(versions) > 0 {
			last, err := c.openContract(versions[len(versions)-1])
			if err != nil {
				return view, err
			}
			if refusal := contract.Refusal(contract.Diff(last.rules(check), ask.rules(check))); refusal != nil {
				if verb = "force"; !force && !ask.Force {
					return view, refusal
				}
			}
		}
		r := ch.nextContract(tenant, source, owner.ID, ask.ContractSpec)
		spec, err := specOf[numberedContract](r)
		return viewContract(c, r, spec), cmp.Or(err, ch.save(r, verb))
	})
}

// DeleteContract removes every version of an event type's contract.
func (c *Catalog) DeleteContract(ctx context.Context, actor, tenant, source, eventType string) error {
	return c.write(ctx, actor, func(ch *change) error {
		_, versions, err := ch.editableContract(tenant, source, eventType)
		if err == nil && len(versions) == 0 {
			return notFound(RecordContract, eventType)
		}
		for _, version := range versions {
			ch.delete(version)
		}
		return err
	})
}

func (ch *change) editableContract(tenant, source, eventType string) (owner *entry, versions []*entry, err error) {
	if owner = ch.find(RecordSource, tenant, source); owner == nil {
		return nil, nil, notFound(RecordSource, source)
	}
	if newest := ch.newestContract(owner.ID, eventType); newest != nil && newest.FromFile {
		return nil, nil, fromFile(fmt.Sprintf("the contract for %q", eventType))
	}
	return owner, ch.contracts[contractKey{owner.ID, eventType}], nil
}

// ListContracts gives a page of the versions of a source's contracts, newest first.
func (c *Catalog) ListContracts(tenant, source string, f Filter) (Page[ContractView], error) {
	if f.Source = source; c.Source(tenant, source) == nil {
		return Page[ContractView]{}, notFound(RecordSource, source)
	}
	return viewContract.page(c, RecordContract, tenant, f)
}

// ContractsInForce gives the newest version of each of a tenant's contracts, by source and type.
func (c *Catalog) ContractsInForce(tenant string) ([]ContractView, error) {
	var newest []*entry
	c.mu.RLock()
	for _, e := range c.index.allOf(RecordContract, tenant) {
		if e == c.index.newestContract(e.Source, compiled[contractVersion](e).eventType) && c.index.byID[e.Source].live() {
			newest = append(newest, e)
		}
	}
	c.mu.RUnlock()
	views := make([]ContractView, len(newest))
	for i, e := range newest {
		var err error
		if views[i], err = viewContract.of(c, e); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(views, func(a, b ContractView) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Type, b.Type))
	})
	return views, nil
}
