package gatewaytest

import (
	"net/http"
	"strconv"
	"strings"
)

// Metrics scrapes the gateway. Its keys are as the page has them, such as `hooklab_events_total{result="accepted"}`.
func (g *Node) Metrics() map[string]float64 {
	g.t.Helper()
	samples := map[string]float64{}
	for line := range strings.Lines(g.As(AdminToken, http.MethodGet, "/metrics", "").Expect(http.StatusOK).Body) {
		if at := strings.LastIndexByte(line, ' '); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			if err != nil {
				g.t.Fatal(err)
			}
			samples[line[:at]] = value
		}
	}
	return samples
}

// AwaitMetrics returns once each of the series has its value.
func (g *Node) AwaitMetrics(want map[string]float64) {
	g.t.Helper()
	var wrong string
	defer func() {
		if wrong != "" {
			g.t.Log("last seen:", wrong)
		}
	}()
	g.Await("the metrics", func() bool {
		got := g.Metrics()
		wrong = ""
		for series, value := range want {
			if has, ok := got[series]; !ok {
				wrong += " no " + series
			} else if has != value {
				wrong += " " + series + " " + strconv.FormatFloat(has, 'f', -1, 64)
			}
		}
		return wrong == ""
	})
}
