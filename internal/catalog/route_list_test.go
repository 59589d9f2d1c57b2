package catalog_test

import (
	"fmt"
	"strings"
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
