package catalog

import (
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
)

// entry is a record and what it compiles to. It is immutable.
type entry struct {
	model.Record
	state
	// value is the *Source, *Endpoint, … that goes with Kind, and nil unless the entry is live.
	value  any
	tokens credentials
}

// compiled gives an entry's value, or nil if there is no such entry or it is of another kind.
func compiled[T any](e *entry) *T {
	if e == nil {
		return nil
	}
	value, _ := e.value.(*T)
	return value
}

func (e *entry) live() bool { return e != nil && !e.Deleted && !e.Dormant }

// ids is a sorted set. New ids are the largest, so adding one rarely moves any.
type ids []model.ID

func (s ids) with(id model.ID) ids {
	if i, found := slices.BinarySearch(s, id); !found {
		return slices.Insert(s, i, id)
	}
	return s
}

func (s ids) without(id model.ID) ids {
	if i, found := slices.BinarySearch(s, id); found {
		return slices.Delete(s, i, i+1)
	}
	return s
}

// idsBy is a set of ids for each key.
type idsBy[K comparable] map[K]ids

// move files id under another key. The zero key is none.
func (m idsBy[K]) move(id model.ID, from, to K) {
	var none K
	if from != none && from != to {
		if m[from] = m[from].without(id); len(m[from]) == 0 {
			delete(m, from)
		}
	}
	if to != none {
		m[to] = m[to].with(id)
	}
}

// shelf holds one tenant's live entries of one kind.
type shelf struct {
	byName     map[string]*entry
	all        ids
	byConsumer idsBy[string]
}

type shelfKey struct{ kind, tenant string }

func shelfFor(kind, tenant string) shelfKey {
	if kind == RecordTenant {
		tenant = ""
	}
	return shelfKey{kind, tenant}
}

type contractKey struct {
	source    model.ID
	eventType string
}

// index finds entries. A change touches only the entries that it names and their routes.
type index struct {
	byID    map[model.ID]*entry // dormant ones too
	shelves map[shelfKey]*shelf
	byToken map[secret.Hash]tokenOwner
	// The routes to an endpoint, and the routes from a source.
	routesOf  idsBy[model.ID]
	routes    map[audience]*routeList
	contracts map[contractKey][]*entry // oldest version first
	brokers   ids                      // the stomp sources and endpoints
}

type tokenOwner struct {
	*entry
	credential
}

func newIndex() index {
	return index{
		byID: map[model.ID]*entry{}, shelves: map[shelfKey]*shelf{}, byToken: map[secret.Hash]tokenOwner{},
		routesOf: idsBy[model.ID]{}, routes: map[audience]*routeList{}, contracts: map[contractKey][]*entry{},
	}
}

func (x *index) find(kind, tenant, name string) *entry {
	if s := x.shelves[shelfFor(kind, tenant)]; s != nil {
		return s.byName[name]
	}
	return nil
}

func (x *index) allOf(kind, tenant string) (entries []*entry) {
	if s := x.shelves[shelfFor(kind, tenant)]; s != nil {
		for _, id := range s.all {
			entries = append(entries, x.byID[id])
		}
	}
	return entries
}

func (x *index) tokenHolder(hash secret.Hash) *entry {
	if owner, ok := x.byToken[hash]; ok && (owner.Until.IsZero() || owner.validAt(time.Now())) {
		return owner.entry
	}
	return nil
}

// put adds, replaces or removes an entry.
func (x *index) put(e *entry) {
	old := x.byID[e.ID]
	if old == nil {
		old = &entry{Record: model.Record{Deleted: true}}
	}
	if x.byID[e.ID] = e; e.Deleted {
		delete(x.byID, e.ID)
	}
	x.shelve(old, e)
	x.putTokens(old, e)
	if e.hasBroker() {
		x.brokers = x.brokers.with(e.ID)
	} else if old.hasBroker() {
		x.brokers = x.brokers.without(e.ID)
	}
	switch e.Kind {
	case RecordEndpoint:
		if old.live() != e.live() {
			for _, id := range x.routesOf[e.ID] {
				x.link(x.byID[id])
			}
		}
	case RecordRoute:
		x.routesOf.move(e.ID, old.Source, e.Source)
		x.routesOf.move(e.ID, old.Endpoint, e.Endpoint)
		if old.live() {
			x.unlink(old)
		}
		if e.live() {
			x.link(e)
		}
	case RecordContract:
		x.putContract(old, e)
	}
}

func (x *index) shelve(old, e *entry) {
	key := shelfFor(e.Kind, e.Tenant)
	s := x.shelves[key]
	if s == nil {
		s = &shelf{byName: map[string]*entry{}, byConsumer: idsBy[string]{}}
		x.shelves[key] = s
	}
	if e.live() {
		s.byName[e.Name], s.all = e, s.all.with(e.ID)
		s.byConsumer.move(e.ID, old.Consumer, e.Consumer)
		return
	}
	if s.byName[e.Name] == old { // another may have taken the name in the same change
		delete(s.byName, e.Name)
	}
	s.all = s.all.without(e.ID)
	s.byConsumer.move(e.ID, old.Consumer, "")
}

func (x *index) putTokens(old, e *entry) {
	for _, token := range old.tokens {
		if x.byToken[token.hash()].entry == old {
			delete(x.byToken, token.hash())
		}
	}
	for _, token := range e.tokens {
		if token.validAt(time.Now()) { // one that has expired may be another's by now
			x.byToken[token.hash()] = tokenOwner{e, token}
		}
	}
}

func (x *index) putContract(old, e *entry) {
	if v := compiled[contractVersion](old); v != nil {
		key := contractKey{old.Source, v.eventType}
		x.contracts[key] = slices.DeleteFunc(x.contracts[key], func(other *entry) bool { return other == old })
		if len(x.contracts[key]) == 0 {
			delete(x.contracts, key)
		}
	}
	if v := compiled[contractVersion](e); v != nil {
		key := contractKey{e.Source, v.eventType}
		x.contracts[key] = append(x.contracts[key], e)
		slices.SortFunc(x.contracts[key], func(a, b *entry) int {
			return compiled[contractVersion](a).number - compiled[contractVersion](b).number
		})
	}
}

// newestContract gives the version that is in force, or nil.
func (x *index) newestContract(source model.ID, eventType string) *entry {
	if versions := x.contracts[contractKey{source, eventType}]; len(versions) > 0 {
		return versions[len(versions)-1]
	}
	return nil
}
