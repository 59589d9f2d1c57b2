package catalog_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/hooklab/hooklab/internal/catalog"
)

// populated has endpoints, ten to a consumer, each with a route from the source app.
func populated(b *testing.B, endpoints int) *node {
	n := newNode(b)
	file := &catalog.File{Sources: []catalog.SourceSpec{{Name: "app", Type: "application", ApplicationSpec: catalog.ApplicationSpec{Token: "token"}}}}
	for i := range endpoints {
		name := fmt.Sprint("endpoint-", i)
		file.Endpoints = append(file.Endpoints, catalog.EndpointSpec{Name: name, URL: "https://" + name + ".test/hooks", Consumer: fmt.Sprint("cus_", i/10)})
		file.Routes = append(file.Routes, catalog.RouteSpec{Name: name, From: "app", To: name})
	}
	n.ok(n.Apply(n.ctx, file))
	return n.peer()
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkCatalog(b *testing.B) {
	for _, size := range []int{100, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			n := populated(b, size)
			b.Run("open", func(b *testing.B) {
				var opened *node
				before := heap()
				for b.Loop() {
					opened = n.peer()
				}
				b.ReportMetric((heap()-before)/float64(size), "B/endpoint+route")
				runtime.KeepAlive(opened)
			})
			b.Run("lookup", func(b *testing.B) {
				for b.Loop() {
					n.Endpoint(home, n.Routes(n.SourceByToken("token"), "cus_7")[0].To)
				}
			})
			b.Run("list", func(b *testing.B) {
				for b.Loop() {
					must(n.ManageEndpoints().List(home, catalog.Filter{}))
				}
			})
			b.Run("add", func(b *testing.B) {
				for b.Loop() {
					must(n.CreateEndpointWithRoutes(n.ctx, actor, home, catalog.EndpointSpec{URL: "https://a.test", Consumer: "cus_1"}, []catalog.RouteSpec{{From: "app"}}))
				}
			})
		})
	}
}
