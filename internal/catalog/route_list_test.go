package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/pipeline"
)

// accountRoutes is a config file in which the route ri takes the events of the account first+i.
func accountRoutes(first, count int) string {
	var file strings.Builder
	file.WriteString("sources: [{name: app, type: application, token_env: TOKEN}]\nendpoints: [{name: e, url: 'https://e.test'}]\nroutes:\n")
	for i := range count {
		fmt.Fprintf(&file, "  - {name: r%d, from: app, to: e, when: [{path: account, equals: %d}]}\n", i, first+i)
	}
	return file.String()
}

func (n *node) plan(source *catalog.Source, body string) []pipeline.Delivery {
	event := &pipeline.Event{Body: payload.New([]byte(body), "", "", 0)}
	return must(pipeline.Plan(event, n.RoutesFor(source, "", event)))
}

func TestManyRoutesFollowChanges(t *testing.T) {
	n := newNode(t)
	for _, c := range []struct {
		first, count int
		want         string
	}{{0, 60, "r50"}, {10, 60, "r40"}, {10, 40, ""}, {49, 2, "r1"}, {0, 0, ""}} {
		n.file(accountRoutes(c.first, c.count))
		var got string
		for _, d := range n.plan(n.Source(home, "app"), `{"account":50}`) {
			got += d.Route.Name
		}
		equal(t, got, c.want)
	}
}

// The index changes neither the deliveries nor their order, and no reader sees a part of a change.
func TestManyRoutesPlanAsIfEachWereTried(t *testing.T) {
	n, random := newNode(t), rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	// Each file has one route, under a name that changes, for the account "always".
	apply := func() {
		var file strings.Builder
		file.WriteString("sources: [{name: app, type: application, token_env: TOKEN}]\nendpoints:\n")
		for i := range 12 {
			fmt.Fprintf(&file, "  - {name: e%d, url: 'https://e.test', consumer: %q}\n", i, []string{"c", "*"}[i%2])
		}
		fmt.Fprintf(&file, "routes:\n  - {name: %s, from: app, to: %s, when: [{path: account, equals: always}]}\n", pick("x", "y"), pick("e0", "e1"))
		for _, i := range random.Perm(150)[:120] {
			fmt.Fprintf(&file, "  - {name: r%d, from: app, to: e%d, types: [%s], when: [{path: account, %s}]}\n", i, random.IntN(12),
				pick("", "a", "a.b", "'a.*'"), pick("equals: 1", "equals: 2.0", "equals: '1'", "in: [2, 3]", "equals: [1]", "exists: false"))
		}
		n.file(file.String())
	}
	apply()
	source := n.Source(home, "app")
	plan := func(eventType, body string, indexed bool) (names []string, tried int) {
		event := &pipeline.Event{Type: eventType, Body: payload.New([]byte(body), "", "", 0)}
		routes := n.Routes(source, "c")
		if indexed {
			routes = n.RoutesFor(source, "c", event)
		}
		for _, d := range must(pipeline.Plan(event, routes)) {
			names = append(names, d.Route.Name)
		}
		return names, len(routes)
	}
	var reading sync.WaitGroup
	defer reading.Wait()
	for range 5 {
		reading.Go(func() {
			for range 500 {
				if names, _ := plan("a", `{"account":"always"}`, true); len(names) != 1 {
					t.Errorf("during a change, the event took the routes %v", names)
					return
				}
			}
		})
		apply()
		for range 40 {
			eventType, body := pick("a", "a.b", "b"), pick(`{"account":1e0}`, `{"account":1,"\u0061ccount":2}`, `{"account":"1"}`, `{"account":[1.0]}`, `{}`, `no`)
			want, all := plan(eventType, body, false)
			got, tried := plan(eventType, body, true)
			equal(t, fmt.Sprint(got), fmt.Sprint(want))
			equal(t, tried < all, true)
		}
	}
}

// BenchmarkManyRoutes has one source with many routes, of which one matches.
func BenchmarkManyRoutes(b *testing.B) {
	for _, count := range []int{20, 100, 10_000} {
		n := newNode(b)
		n.file(accountRoutes(0, count))
		b.Run(fmt.Sprint("plan/", count), func(b *testing.B) {
			for source := n.Source(home, "app"); b.Loop(); {
				n.plan(source, `{"account":7}`)
			}
		})
		first := 0
		b.Run(fmt.Sprint("change-all/", count), func(b *testing.B) {
			for b.Loop() {
				first++
				n.file(accountRoutes(first, count))
			}
		})
	}
}
