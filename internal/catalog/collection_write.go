package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/problem"
)

type writeMode int

const (
	creating writeMode = iota
	replacing
	merging
)

// request is one write through the API.
type request struct {
	mode         writeMode
	tenant, name string
	body         []byte
	// also adds more to the same change, once the resource has been validated.
	also func(ch *change, c checker, r *resource) error
}

// sent is the parts of a body that are needed before, or apart from, its spec.
type sent map[string]json.RawMessage

func (s sent) text(field string) string { return gjson.ParseBytes(s[field]).Str }

func (k Collection[S, V]) write(ctx context.Context, actor string, req request) (view V, created bool, err error) {
	req.body = bytes.TrimPrefix(req.body, []byte("\ufeff"))
	var fields sent
	if json.Unmarshal(req.body, &fields) != nil || fields == nil || !utf8.Valid(req.body) {
		c := newChecker()
		c.failf(notAnObject)
		return view, false, c.err(k.rules.kind)
	}
	if req.mode == creating {
		req.name = fields.text("name")
	}
	// Names are resolved before the lock is taken, so that slow DNS holds up nobody else.
	refusal := k.catalog.checkAddress(ctx, fields.text("url"))

	var r *resource
	var made issued
	err = k.catalog.write(ctx, actor, func(ch *change) (err error) {
		if r, err = k.target(ch, req); err != nil {
			return err
		}
		created = r.spec == nil
		c := newChecker()
		if made, err = k.apply(ch, c, r, req, fields); err != nil {
			return err
		}
		if err = ch.save(r, ""); err == nil && req.also != nil {
			err = req.also(ch, c, r)
		}
		return cmp.Or(withRefusal(c, k.rules.kind, refusal), err)
	})
	if err != nil {
		return view, false, err
	}
	spec, err := specOf[S](r)
	view = k.rules.view(k.catalog, r, spec)
	if created {
		made = issued{cmp.Or(made.secret, fields.text("secret")), cmp.Or(made.token, fields.text("token"))}
	}
	if k.rules.reveal != nil {
		k.rules.reveal(&view, made)
	}
	return view, created, err
}

// target gives the resource that a request writes to, which may be new.
func (k Collection[S, V]) target(ch *change, req request) (*resource, error) {
	exists := ch.find(k.rules.kind, req.tenant, req.name) != nil
	switch {
	case ch.find(RecordTenant, req.tenant, req.tenant) == nil:
		return nil, notFound(RecordTenant, req.tenant)
	case exists && req.mode == creating:
		return nil, nameTaken(k.rules.kind, req.name)
	case !exists && req.mode != merging:
		return ch.create(k.rules.kind, req.tenant, req.name), nil
	}
	e, err := k.editable(ch, req.tenant, req.name)
	if err != nil {
		return nil, err
	}
	return k.catalog.open(e)
}

func (k Collection[S, V]) apply(ch *change, c checker, r *resource, req request, fields sent) (made issued, err error) {
	old, err := specOf[S](r)
	if err != nil {
		return made, err
	}
	body := req.body
	if req.mode == merging {
		body = mergePatch(encode(k.rules.mask(k.catalog.Settings(), old)), body)
	}
	spec := decodeRequest[S](c, body, k.rules.readOnly...)
	name := k.rules.name(&spec)
	if *name != "" && *name != r.name {
		c.at("name").rejectf("%s differs from the name in the URL, and a name never changes", quote(*name))
	}
	*name = r.name
	if paused, given := fields["paused"]; given && slices.Contains(k.rules.readOnly, "paused") && json.Unmarshal(paused, &r.Paused) != nil {
		c.at("paused").failf("must be true or false")
	}
	made = k.rules.set(ch, c, r, old, spec)
	if k.consumer != "" && r.Consumer != k.consumer {
		c.at("consumer").rejectf("must be %q", k.consumer)
	}
	return made, nil
}

// checkAddress gives the guard's refusal of a URL. What is no URL at all is left to validation.
func (c *Catalog) checkAddress(ctx context.Context, text string) *problem.Error {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || len(text) > maxURL {
		return nil
	}
	refusal, _ := errors.AsType[*problem.Error](c.Settings().Guard.CheckURL(ctx, u))
	return refusal
}

// withRefusal gives every mistake, under the guard's code if the address is one of them.
func withRefusal(c checker, kind string, refusal *problem.Error) error {
	if refusal == nil || c.at("url").failed() {
		return c.err(kind)
	}
	all := *refusal
	all.Errors = append([]problem.Mistake{{Path: "url", Detail: refusal.Detail}}, *c.found...)
	return &all
}

// No spec has objects in objects deeper than this.
const mergeDepth = 3

// mergePatch applies a JSON merge patch, and leaves every other value's bytes as they were.
func mergePatch(target, patch []byte) []byte { return mergeWithin(target, patch, mergeDepth) }

func mergeWithin(target, patch []byte, depth int) []byte {
	var changes, merged map[string]json.RawMessage
	if depth == 0 || json.Unmarshal(patch, &changes) != nil {
		return patch
	}
	if json.Unmarshal(target, &merged) != nil || merged == nil {
		merged = map[string]json.RawMessage{}
	}
	for key, change := range changes {
		if string(change) == "null" {
			delete(merged, key)
		} else {
			merged[key] = mergeWithin(merged[key], change, depth-1)
		}
	}
	return encode(merged)
}
