package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

func TestTenantsAreApart(t *testing.T) {
	n := newNode(t)
	acme := must(n.CreateTenant(n.ctx, "admin", []byte(`{"name":"acme"}`)))
	owner := n.TokenByValue(acme.Token)
	equal(t, owner.Tenant == "acme" && owner.Role.Includes(catalog.RoleDeveloper) && !catalog.RoleViewer.Includes(owner.Role), true)
	equal(t, must(n.ListTokens("acme", catalog.Filter{})).Items[0], *owner)
	equal(t, len(must(n.ListTenants(catalog.Filter{})).Items), 2)
	refused(t, second(n.CreateTenant(n.ctx, "admin", []byte(`{"name":"acme"}`))), catalog.CodeNameTaken)
	refused(t, second(n.IssueToken(n.ctx, actor, "acme", []byte(`{"role":"admin"}`))), catalog.CodeInvalid, "role")
	refused(t, n.RevokeToken(n.ctx, actor, home, owner.ID), catalog.CodeNotFound)

	n.source(`{"name":"app","type":"application","token":"shared-token"}`)
	n.endpoint(`{"name":"a","url":"pull:"}`)
	n.route(`{"name":"r","from":"hooklab","to":"a"}`)
	equal(t, len(n.Routes(n.Source("acme", "hooklab"), "")), 0)
	refused(t, second(n.ManageEndpoints().Get("acme", "a")), catalog.CodeNotFound)
	refused(t, second(n.ManageRoutes().Create(n.ctx, actor, "acme", []byte(`{"name":"r","from":"app","to":"a"}`))), catalog.CodeInvalid, "from", "to")
	refused(t, second(n.ManageSources().Create(n.ctx, actor, "acme", []byte(`{"name":"app","type":"application","token":"shared-token"}`))), catalog.CodeTokenTaken)
}

func TestTenantSettings(t *testing.T) {
	n := newNode(t)
	patch := func(body string, operator bool) error {
		return second(n.PatchTenant(n.ctx, actor, home, []byte(body), operator))
	}
	n.ok(patch(`{"quota":{"backlog":5}}`, true))
	n.ok(patch(`{"portal_origins":["https://App.example.com/"]}`, false))
	equal(t, fmt.Sprint(n.Tenant(home).Quota, n.Tenant(home).PortalOrigins), "{0 0 5} [https://app.example.com]")
	refused(t, patch(`{"quota":null}`, false), "forbidden")
	refused(t, patch(`{"portal_origins":["*"],"name":"x"}`, false), catalog.CodeInvalid, "portal_origins.0", "name")
	refused(t, patch(`[`, false), catalog.CodeInvalid, "")

	n.file("quota: {events_per_hour: 7}")
	equal(t, n.Tenant(home).Quota, catalog.Quota{EventsPerHour: 7})
	equal(t, must(n.GetTenant(home)).Quota.EventsPerHour, 7)
	refused(t, patch(`{"quota":{"backlog":6}}`, true), catalog.CodeFromFile)
}

func TestContractVersions(t *testing.T) {
	n := newNode(t)
	n.source(`{"name":"app","type":"application"}`)
	add := func(n *node, body string) (catalog.ContractView, error) {
		return n.AddContract(n.ctx, actor, home, "app", []byte(body), false)
	}
	versions := make([]int, 6)
	var wg sync.WaitGroup
	for i := range versions {
		peer := n.peer()
		wg.Go(func() { versions[i] = must(add(peer, `{"type":"a","schema":{"type":"object"}}`)).Version })
	}
	wg.Wait()
	equal(t, fmt.Sprint(slices.Sorted(slices.Values(versions))), "[1 2 3 4 5 6]")

	refused(t, second(add(n, `{"type":"a","schema":{"type":"object","required":["id"]}}`)), "contract_incompatible", "id")
	refused(t, second(add(n, `{"type":"a.*","max_bytes":"big"}`)), catalog.CodeInvalid, "type", "max_bytes")
	equal(t, must(add(n, `{"type":"a","force":true,"schema":{"type":"object","required":["id"]}}`)).Version, 7)
	equal(t, problem.Code(n.Contract(n.Source(home, "app"), "a").Check(nil, payload.New([]byte("{}"), "", "", 0))), "contract_violation")
	equal(t, must(n.Try(home, "app", catalog.Sample{Type: "a", Body: []byte("{}")})).Refusal.Code, "contract_violation")
	equal(t, must(n.ListContracts(home, "app", catalog.Filter{Type: "a"})).Items[0].Version, 7)
	n.ok(n.DeleteContract(n.ctx, actor, home, "app", "a"))
	equal(t, n.Contract(n.Source(home, "app"), "a"), nil)
}

// unsure saves, and then says that it failed.
type unsure struct{ catalog.Store }

func (s unsure) SaveRecords(ctx context.Context, change model.CatalogChange) (bool, error) {
	return false, errors.Join(second(s.Store.SaveRecords(ctx, change)), errors.New("connection lost"))
}

func TestSaveWithUnknownOutcomeLeavesMemoryRight(t *testing.T) {
	n := newNode(t)
	token := must(n.IssueToken(n.ctx, actor, home, []byte(`{"role":"owner"}`)))
	n = must(n.open(unsure{n.store}, n.key))
	equal(t, n.RevokeToken(n.ctx, actor, home, token.ID) != nil, true)
	equal(t, n.TokenByValue(token.Value), nil)
}

// picture is all that the read side says about the names that the test below uses.
func (n *node) picture() string {
	var b strings.Builder
	for _, name := range []string{"x", "y", "z"} {
		if e := n.Endpoint(home, name); e != nil {
			fmt.Fprintln(&b, name, e.ID, e.Consumer, e.Paused)
		}
		for _, consumer := range []string{"", "c"} {
			if s := n.Source(home, name); s != nil {
				for _, r := range n.Routes(s, consumer) {
					fmt.Fprintln(&b, s.ID, consumer, r.Name, r.To, n.Endpoint(home, r.To).Serves(consumer), n.SourceByToken("token_for_"+name) == s)
				}
			}
		}
	}
	for _, r := range must(n.ManageRoutes().List(home, catalog.Filter{Consumer: "c"})).Items {
		fmt.Fprintln(&b, r.Name, r.From, r.To)
	}
	return b.String()
}

// However changes are cut into syncs, a node ends up as one that loads everything afresh.
func TestIncrementalViewEqualsFreshOne(t *testing.T) {
	n := newNode(t)
	lagging := n.peer()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var reading sync.WaitGroup
	defer reading.Wait()
	n.OnChange(func(catalog.Change) { reading.Go(func() { n.targets("hooklab", "c") }) }) // for the race detector
	for step := range 300 {
		a, b, c, owner := pick("x", "y", "z"), pick("x", "y", "z"), pick("x", "y", "z"), pick("", "c", "*")
		var err error
		switch random.IntN(12) {
		case 0:
			err = n.tryFile(fmt.Sprintf("sources: [{name: %s, type: application, token_env: TOKEN_FOR_%[1]s}]\nendpoints: [{name: %s, url: 'pull:', consumer: %q}]\n"+
				"routes: [{name: f, from: %[1]s, to: %s}]", a, b, owner))
		case 1:
			_, _, err = n.ManageSources().Put(n.ctx, actor, home, a, fmt.Appendf(nil, `{"type":"application","token":"token_for_%s"}`, a))
		case 2, 3:
			_, _, err = n.ManageEndpoints().Put(n.ctx, actor, home, a, fmt.Appendf(nil, `{"url":"pull:","consumer":%q}`, owner))
		case 4:
			err = n.ManageSources().Delete(n.ctx, actor, home, a)
		case 5:
			err = n.ManageEndpoints().Delete(n.ctx, actor, home, a)
		case 6:
			_, err = n.ManageEndpoints().Pause(n.ctx, actor, home, a)
		case 7:
			n.ok(lagging.Sync(n.ctx))
			equal(t, lagging.picture(), n.picture())
		default:
			_, _, err = n.ManageRoutes().Put(n.ctx, actor, home, a+b, fmt.Appendf(nil, `{"from":%q,"to":%q}`, pick(b, b, "hooklab"), c))
		}
		if err != nil && problem.Code(err) == "" {
			t.Fatal(err)
		}
		if got, want := n.picture(), n.peer().picture(); got != want || strings.Contains(got, "false true\n") || strings.Contains(got, "true false\n") {
			t.Fatalf("after step %d:\n%s\nwant:\n%s", step, got, want)
		}
	}
}

func TestLookupsDoNotAllocate(t *testing.T) {
	n := newNode(t)
	n.file(orders + ci + "routes: [{name: r, from: orders, to: ci}]")
	equal(t, testing.AllocsPerRun(100, func() {
		s := n.SourceByToken("new_token")
		n.Contract(s, "a")
		n.Endpoint(home, n.Routes(s, "")[0].To).Signer(time.Now())
	}), 0)
}

func TestViewsHaveOpenAPISchemas(t *testing.T) {
	registry := huma.NewMapRegistry("#/", huma.DefaultSchemaNamer)
	for view, field := range map[reflect.Type]string{
		reflect.TypeFor[catalog.SourceView]():   "body_limit",
		reflect.TypeFor[catalog.EndpointView](): "client_key",
		reflect.TypeFor[catalog.RouteView]():    "when",
		reflect.TypeFor[catalog.NewContract]():  "schema",
		reflect.TypeFor[catalog.TenantView]():   "quota",
		reflect.TypeFor[catalog.IssuedToken]():  "token",
	} {
		properties := registry.Schema(view, false, "").Properties
		for name := range properties {
			equal(t, name, strings.ToLower(name))
		}
		equal(t, properties[field] != nil, true)
	}
}
