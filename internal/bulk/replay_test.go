package bulk_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

// lostAnswer stores the first batch of replays and then reports a failure, which leaves a job as a crash there would.
type lostAnswer struct {
	store.Engine
	happened atomic.Bool
}

func (e *lostAnswer) Commit(ctx context.Context, b *store.Batch) error {
	err := e.Engine.Commit(ctx, b)
	if err == nil && len(b.Accepts) > 0 && b.Accepts[0].Replay && !e.happened.Swap(true) {
		return errors.New("connection lost")
	}
	return err
}

func TestAReplayThatIsCutShortSendsNothingTwice(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, twoEndpoints, func(o *server.Options) {
			o.WrapEngine = func(e store.Engine) store.Engine { return &lostAnswer{Engine: e} }
		})
		s.answer(accept)
		s.publishMany(20)
		s.Manage(post, "endpoints/other/test", "")
		s.AwaitDeliveries(model.Delivered, 41)
		s.received(41)

		s.finish(s.begin(`{"action":"replay","endpoint":"other"}`), 20, 0)
		s.AwaitLog("a job is failing")
		equal(t, "deliveries", len(s.Deliveries("")), 61)
		for range 20 {
			equal(t, "the path", s.receiver.Next().Path, "/other")
		}
	})
}

func TestRejectedEventsAreReplayedOrDiscarded(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const copying = `
endpoints: [{name: out, url: "%[1]s"}]
routes: [{name: all, from: app, to: out, transform: [{copy: {from: old, to: id}}]}]`
		s := start(t, db, copying)
		s.answer(accept)
		s.publish("order", `{"new":1}`)
		hopeless, single := s.publish("order", `{}`), s.publish("refund", `{}`)
		groups := gatewaytest.Decode[manage.List[manage.RejectedGroup]](s.Manage(get, "rejected-events", "")).Items
		equal(t, "the groups", []any{len(groups), groups[0].Source, groups[0].Type, groups[0].Count}, []any{2, "app", "order", int64(2)})
		equal(t, "accepted events", s.count(`{"action":"replay"}`).Count, 0)

		s.WriteConfig(s.config(strings.Replace(copying, "from: old", "from: new", 1)))
		equal(t, "the reload", s.Reload(t.Context()), nil)
		job := s.finish(s.begin(`{"action":"replay","rejected":true,"type":"order"}`), 1, 1)
		if !strings.HasPrefix(job.Note, hopeless+": ") || !strings.Contains(job.Note, "transform_failed") {
			t.Errorf("the note is %q", job.Note)
		}
		equal(t, "bodies", s.received(1), []string{`{"new":1,"id":1}`})
		s.Manage(post, "events/"+s.Events()[2].ID.Text(model.EventPrefix)+"/discard", "").Refused(http.StatusConflict, "not_rejected")

		s.Manage(post, "events/"+single+"/discard", "").Expect(http.StatusOK)
		s.finish(s.begin(`{"action":"discard","rejected":true}`), 1, 0)
		equal(t, "discarded", len(gatewaytest.Decode[manage.List[manage.Event]](s.Manage(get, "events?state=discarded", "")).Items), 2)
	})
}

func TestAReplaysDeliveriesAreCounted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, oneEndpoint)
		s.answer(accept)
		s.publishMany(3)
		s.finish(s.begin(`{"action":"replay"}`), 3, 0)
		metrics := s.Metrics()
		equal(t, "deliveries", metrics["hooklab_deliveries_planned_total"], 6)
		equal(t, "events", metrics[`hooklab_events_total{result="accepted"}`], 3)
	})
}
