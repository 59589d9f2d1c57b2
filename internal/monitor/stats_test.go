package monitor_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/internal/tally"
)

func TestWithoutSamplesTheViewsSayNull(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, watch(t, http.StatusOK, "").config)
		const nothing = `"success_rate":null,"attempt_success_rate":null,"latency_ms":{"p50":null,"p95":null,"p99":null}`
		for path, want := range map[string]string{
			"slo": nothing, "slo?endpoint=out": nothing, "stats?window=30d": nothing, "health": nothing, "backlog": `"backlog":0,"oldest_age_seconds":null`,
		} {
			if got := g.Manage(http.MethodGet, path, "").Expect(http.StatusOK).Body; !strings.Contains(got, want) {
				t.Errorf("%s gave %s", path, got)
			}
		}
		g.Manage(http.MethodGet, "slo?endpoint=absent", "").Expect(http.StatusNotFound)
		if got := g.Manage(http.MethodGet, "slo?window=2h", ""); got.Status/100 != 4 || !strings.Contains(got.Body, "24h") {
			t.Errorf("got %d %s", got.Status, got.Body)
		}
	})
}

func TestTheSLOAddsUpAcrossNodesAndRestarts(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(http.StatusServiceUnavailable), gatewaytest.Status(http.StatusGone)))
		nodes := startNodes(t, db, gatewaytest.OneEndpoint(receiver.URL, "retry: [200ms]"))
		g := nodes[0]
		publishMany(t, 10, nodes...)
		g.AwaitDeliveries(model.Delivered, 9)
		g.AwaitDeliveries(model.Dead, 1)
		restart(nodes)
		publishMany(t, 10, g) // these are not saved yet
		g.Await("19 to be counted", func() bool { return get[manage.SLO](g, "slo").Delivered == 19 })

		for _, window := range []string{"1h", "6h", "24h", "7d", "30d"} {
			series := get[manage.Series](g, "stats?endpoint=out&window="+window)
			slo, last := series.Total, series.Points[len(series.Points)-1]
			if slo.Counts != (tally.Counts{Events: 20, Delivered: 19, Failed: 2, Dead: 1}) || *slo.SuccessRate != .95 || *slo.AttemptSuccessRate != 19./21 {
				t.Errorf("%s: got %+v", window, slo)
			}
			if *slo.LatencyMS.P99 < 150 || *slo.LatencyMS.P50 > *slo.LatencyMS.P99 || *slo.AttemptMS.P50 <= 0 {
				t.Errorf("%s: the percentiles miss the retry's wait: %v, %v", window, *slo.LatencyMS.P50, *slo.LatencyMS.P99)
			}
			if age := time.Since(last.At); age < 0 || age > time.Duration(series.StepSeconds)*time.Second+gatewaytest.Patience {
				t.Errorf("%s: the last step starts at %v", window, last.At)
			}
		}
	})
}

func TestAConsumerSeesOnlyItsOwnEndpointsFigures(t *testing.T) {
	t.Parallel()
	g := gatewaytest.Start(t, storetest.SQLite.New(t), watch(t, http.StatusOK, "").config)
	ctx, acme := t.Context(), manage.ConsumerCaller("default", "acme")
	for endpoint, allowed := range map[string]bool{"out": true, "pager": false, "": false} {
		if _, err := g.Service.SLO(ctx, acme, "default", manage.StatsQuery{Endpoint: endpoint}); (err == nil) != allowed {
			t.Errorf("the SLO of %q: %v", endpoint, err)
		}
		if _, err := g.Service.EndpointHealth(ctx, acme, "default", endpoint); (err == nil) != allowed {
			t.Errorf("the health of %q: %v", endpoint, err)
		}
	}
	if list, err := g.Service.EndpointHealths(ctx, acme, "default", manage.ResourceQuery{}); err != nil || len(list.Items) != 1 || list.Items[0].Endpoint != "out" {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestOldFiguresAndRefusalsArePruned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, oneHook)
		ctx, source := t.Context(), g.Catalog.Source("default", "github").ID
		old, recent := time.Now().AddDate(0, 0, -32), time.Now().AddDate(0, 0, -6)
		for _, at := range []time.Time{old, recent} {
			if err := g.Store.AddTallies(ctx, map[store.Period]store.Tallies{{Span: time.Hour, At: at.UnixMilli()}: {1: new(tally.Tally)}}); err != nil {
				t.Fatal(err)
			}
			if err := g.Store.SaveRefusals(ctx, []store.Refusal{{Source: source, ID: model.FirstIDAt(at), Code: "c", LastAt: at}}); err != nil {
				t.Fatal(err)
			}
		}
		g.Restart()
		g.Await("only the recent ones to be left", func() bool {
			left, err := g.Store.Tallies(ctx, time.Hour, []int64{old.UnixMilli(), recent.UnixMilli()}, []model.ID{1})
			return err == nil && len(left) == 1 && left[0].At == recent.UnixMilli() && len(refusals(g)) == 1
		})
	})
}
