package demo

import (
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
)

func TestTheStoryHappensAndLeavesNothing(t *testing.T) {
	ctx, admin := t.Context(), manage.AdminCaller()
	d, err := Start(ctx, Options{Listen: "127.0.0.1:0", Beat: 30 * time.Millisecond, Log: t.Output()})
	if err != nil {
		t.Fatal(err)
	}
	d.Play(ctx, io.Discard)
	deliveries := func(q manage.DeliveryQuery) []manage.Delivery {
		q.Limit = manage.MaxLimit
		page, _ := d.Service.Deliveries(ctx, admin, model.DefaultTenant, q)
		return page.Items
	}
	deadline, tick := time.After(time.Minute), time.Tick(50*time.Millisecond)
	for _, scene := range []struct {
		what     string
		happened func() bool
	}{
		{"a circuit opening", func() bool {
			health, _ := d.Service.EndpointHealth(ctx, admin, model.DefaultTenant, "warehouse")
			return health.Circuit == "open"
		}},
		{"a forgery refused and a duplicate dropped", func() bool {
			slo, _ := d.Service.SLO(ctx, admin, model.DefaultTenant, manage.StatsQuery{})
			return slo.Refused > 0 && slo.Duplicates > 0
		}},
		{"a retry succeeding", func() bool {
			return slices.ContainsFunc(deliveries(manage.DeliveryQuery{Endpoint: "billing", State: model.Delivered}), func(d manage.Delivery) bool { return d.Attempts == 2 })
		}},
		{"a dead letter", func() bool { return len(deliveries(manage.DeliveryQuery{Endpoint: "crm", Cause: "http_400"})) > 0 }},
		{"the consumer's dead letter", func() bool { return len(deliveries(manage.DeliveryQuery{Consumer: Consumer, Cause: "http_422"})) > 0 }},
	} {
		for !scene.happened() && !t.Failed() {
			select {
			case <-tick:
			case <-deadline:
				t.Errorf("the demo did not show %s", scene.what)
			}
		}
	}
	if err := d.Stop(ctx); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(d.folder); !os.IsNotExist(err) {
		t.Errorf("its folder is still there: %v", err)
	}
}
