package catalog_test

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/config"
	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/sqlite"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
	"github.com/hooklab/hooklab/signature"
)

const (
	home  = "default"
	actor = "tester"
)

// fakeDNS knows one name, which is private.
type fakeDNS struct{}

func (fakeDNS) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if host == "inside.test" {
		return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
	}
	return nil, errors.New("no such host")
}

// node is a Catalog on a real database.
type node struct {
	*catalog.Catalog
	t     testing.TB
	ctx   context.Context
	store *store.Store
	key   string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newNode(t testing.TB) *node {
	s := must(store.Open(t.Context(), must(sqlite.Open(filepath.Join(t.TempDir(), "hooklab.db")))))
	t.Cleanup(func() { s.Close() })
	return (&node{t: t, ctx: t.Context(), store: s, key: secret.NewKey()}).peer()
}

func (n *node) open(s catalog.Store, key string, oldKeys ...string) (*node, error) {
	c, err := catalog.Open(n.ctx, s, must(secret.NewCipher(key, oldKeys...)), guard.WithResolver(fakeDNS{}))
	return &node{c, n.t, n.ctx, n.store, key}, err
}

// peer is another node on the same database, or this one after a restart.
func (n *node) peer() *node { return must(n.open(n.store, n.key)) }

func (n *node) ok(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// tryFile applies a config file in which each variable's value is its name in lower case.
func (n *node) tryFile(text string) error {
	n.t.Helper()
	path := filepath.Join(n.t.TempDir(), "hooklab.yaml")
	n.ok(os.WriteFile(path, []byte("version: 1\n"+text), 0o600))
	file, err := config.Load(path, func(name string) (string, bool) {
		if name == "SLACK_URL" {
			return "https://slack.test/services/hunter2", true
		}
		return strings.ToLower(name), true
	})
	n.ok(err)
	return n.Apply(n.ctx, file)
}

func (n *node) file(text string) {
	n.t.Helper()
	n.ok(n.tryFile(text))
}

func (n *node) source(body string) catalog.SourceView {
	return must(n.ManageSources().Create(n.ctx, actor, home, []byte(body)))
}

func (n *node) endpoint(body string) catalog.EndpointView {
	return must(n.ManageEndpoints().Create(n.ctx, actor, home, []byte(body)))
}

func (n *node) route(body string) catalog.RouteView {
	return must(n.ManageRoutes().Create(n.ctx, actor, home, []byte(body)))
}

func (n *node) patch(name, body string) error {
	_, err := n.ManageEndpoints().Patch(n.ctx, actor, home, name, []byte(body))
	return err
}

// targets lists the endpoints that a source's routes lead to for a consumer.
func (n *node) targets(source, consumer string) string {
	var names []string
	for _, r := range n.Routes(n.Source(home, source), consumer) {
		names = append(names, r.To)
	}
	return strings.Join(names, " ")
}

func (n *node) version() int64 {
	_, version, err := n.store.Records(n.ctx, 0)
	n.ok(err)
	return version
}

// audit lists a tenant's audit log, oldest first.
func (n *node) audit(tenant string) (lines []string) {
	for _, e := range slices.Backward(must(n.store.Audit(n.ctx, tenant, store.Span{Limit: 100})).Items) {
		lines = append(lines, strings.TrimSpace(e.Actor+": "+e.Action+" "+e.Subject+" "+e.Detail))
	}
	return lines
}

func second[T any](_ T, err error) error { return err }

// refused wants a problem with a code, whose mistakes are at exactly the given paths.
func refused(t testing.TB, err error, code string, paths ...string) {
	t.Helper()
	p, ok := errors.AsType[*problem.Error](err)
	if !ok || p.Code != code || p.Fix == "" {
		t.Fatalf("got %v, want %s", err, code)
	}
	var got []string
	for _, m := range p.Errors {
		got = append(got, m.Path)
	}
	if slices.Sort(got); paths != nil && !slices.Equal(got, slices.Sorted(slices.Values(paths))) {
		t.Errorf("got mistakes at %q, want %q: %v", got, paths, err)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret is shown: %v", err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// signsWith says whether a receiver with a secret accepts what an endpoint is sent at a time.
func signsWith(e *catalog.Endpoint, provider, secret string, at time.Time) bool {
	return accepts(must(signature.NewVerifier(signature.Config{Provider: provider, Secrets: []string{secret}})), e.Signer(at), at)
}

func accepts(v *signature.Verifier, s *signature.Signer, at time.Time) bool {
	signed := must(s.Sign(signature.Message{ID: "1", Body: []byte("{}")}, at))
	request := signature.Request{Header: http.Header{}, Body: payload.New(signed.Body, "", "", 0)}
	for _, h := range signed.Headers {
		request.Header.Set(h.Name, h.Value)
	}
	return second(v.Verify(request, at)) == nil
}
