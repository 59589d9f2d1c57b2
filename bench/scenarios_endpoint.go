package main

import (
	"fmt"
	"time"
)

var endpointScenarios = []scenario{
	{"https", "published events of 1 KiB to one endpoint", []metric{deliveryRate, cpuEach, connections}, []variant{
		{"HTTP", gateway(oneEndpoint, traffic{})},
		{"HTTPS", gateway(`
endpoints:
  - {name: out, url: "{{.URL}}/0", ca_file: '{{.CAFile}}'}
routes:
  - {name: published, from: app, to: out}
`, traffic{https: true})},
	}},
	{"slow", "each event to 1,000 endpoints that answer in 200 ms", []metric{deliveryRate, ofLimit, cpuEach, peakMemory}, []variant{
		{"concurrency 1", slowEndpoints(1)},
		{"concurrency 2", slowEndpoints(2)},
	}},
	{"hanging", "one healthy endpoint beside 1,000 that never answer and have backlogs", []metric{deliveryRate, peakMemory}, []variant{
		{"the 1,000 are idle", gateway(hangingEndpoints, traffic{})},
		{"the 1,000 hang", gateway(hangingEndpoints, traffic{before: backlogs})},
	}},
	{"hanging-latency", "the same, at 100 events a second", []metric{latencyP50, latencyP99}, []variant{
		{"the 1,000 are idle", gateway(hangingEndpoints, traffic{load: lightLoad})},
		{"the 1,000 hang", gateway(hangingEndpoints, traffic{load: lightLoad, before: backlogs})},
	}},
}

func slowEndpoints(concurrency int) round {
	const answerTime = 200 * time.Millisecond
	return gateway(fmt.Sprintf(`
endpoint_defaults: {concurrency: %d}
endpoints:{{range 1000}}
  - {name: e{{.}}, url: "{{$.URL}}/{{.}}"}{{end}}
routes:{{range 1000}}
  - {name: r{{.}}, from: app, to: e{{.}}}{{end}}
`, concurrency), traffic{
		load: load{events: 20 * concurrency, conns: 4, fanOut: 1000}, answerTime: answerTime,
		limit: 1000 * float64(concurrency) / answerTime.Seconds(),
	})
}

// backlogs are longer than an endpoint's concurrency.
var backlogs = &load{github: true, events: 100, conns: 4}

const hangingEndpoints = `
endpoints:
  - {name: out, url: "{{.URL}}/0"}{{range 1000}}
  - {name: e{{.}}, url: "{{$.URL}}/hang"}{{end}}
routes:
  - {name: published, from: app, to: out}{{range 1000}}
  - {name: r{{.}}, from: github, to: e{{.}}}{{end}}
`
