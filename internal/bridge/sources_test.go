package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/stomp/frame"
)

const jobs = "sources/jobs"

func expectEvents(t *testing.T, g *gatewaytest.Gateway, n int) []model.Event {
	t.Helper()
	events := g.Events()
	if len(events) != n {
		t.Fatalf("%d events are stored, want %d: %+v", len(events), n, events)
	}
	return events
}

func TestAMessageBecomesASignedWebhook(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b, r := newBroker(t), gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, fromQueue(b, r, "prefetch: 7,", "")+
			"  - {name: paid, from: jobs, to: out, types: [order.*], when: [{header: region, equals: eu}], transform: [{set: {path: eu, value: true}}]}")
		p := b.subscriber()
		expectHeader(t, p.subscription, "destination:/queue/jobs", "ack:client-individual", "prefetch-count:7", "activemq.prefetchSize:7")

		p.deliver(`{"a":1}`, "region:eu", "content-type:text/x-job", "content-encoding:UTF-8", "ce-id:7")
		got := r.Next()
		expectSigned(t, got.Header, []byte(got.Body))
		if h := got.Header; got.Body != `{"a":1}` || h.Get("Content-Type") != "text/x-job" || h.Get("Content-Encoding")+h.Get("Region") != "" || h.Get("Ce-Id") != "7" {
			t.Errorf("got %+v", got)
		}
		p.deliver(`{"a":2}`, "region:eu", "type:order.paid", "type:other", "content-type:bad\x01")
		two := []gatewaytest.Received{r.Next(), r.Next()}
		if !slices.ContainsFunc(two, func(got gatewaytest.Received) bool {
			return got.Body == `{"a":2,"eu":true}` && got.Header.Get("Hooklab-Event-Type") == "order.paid"
		}) {
			t.Errorf("got %+v", two)
		}
		g.AwaitDeliveries(model.Delivered, 3)
	})
}

func TestOnlyTheProducersIDMakesADuplicate(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b, r := newBroker(t), gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, fromQueue(b, r, "", ""))
		p := b.subscriber()
		p.deliver("first", "webhook-id:1")
		p.deliver("again", "webhook-id:1")
		p.deliver("no id")
		p.deliver("no id")
		p.expectAcks(4)
		expectEvents(t, g, 3)
		if got := r.Next().Body + r.Next().Body + r.Next().Body; !strings.Contains(got, "first") {
			t.Errorf("got %q", got)
		}

		reload(t, g, fromQueue(b, r, "id: [{path: n}], event_type: [{header: kind}],", ""))
		p.expect("")
		p = b.subscriber()
		p.deliver(`{"n":5}`, "webhook-id:1", "kind:made", "type:ignored")
		p.deliver(`{"n":5,"again":true}`, "webhook-id:2")
		p.expectAcks(2)
		if e := expectEvents(t, g, 4)[0]; e.Key != "5" || e.Type != "made" {
			t.Errorf("got %+v", e)
		}
	})
}

func TestARefusedMessageIsKeptAndAcknowledged(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b, r := newBroker(t), gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, fromQueue(b, r, "", "transform: [{copy: {from: a, to: b}}],")+
			"contracts: [{source: jobs, type: strict, schema: {required: [c]}}]")
		p := b.subscriber()
		p.deliver(`{"a":1}`, "type:strict")
		p.deliver(`not JSON`)
		p.deliver(`{"a":2}`, "type:line\nbreak")
		p.deliver(`{"a":3}`)
		p.expectAcks(4)
		events := expectEvents(t, g, 4)
		for _, e := range events[1:] {
			if e.State != model.Rejected || e.Refusal == "" {
				t.Errorf("got %+v, want it rejected, with the reason", e)
			}
		}
		if got := r.Next(); got.Body != `{"a":3,"b":3}` || len(g.Deliveries("")) != 1 {
			t.Errorf("got %+v", got)
		}
	})
}

// disk fails the commits that hold an event for which broken is true.
type disk struct {
	store.Engine
	broken atomic.Pointer[func(body string) bool]
}

func (d *disk) use(o *server.Options) {
	o.WrapEngine = func(e store.Engine) store.Engine { d.Engine = e; return d }
}

func (d *disk) Commit(ctx context.Context, b *store.Batch) error {
	for _, a := range b.Accepts {
		if broken := d.broken.Load(); broken != nil && (*broken)(string(a.Bodies[0].Data)) {
			return errors.New("disk full")
		}
	}
	return d.Engine.Commit(ctx, b)
}

func TestStorageTroubleHoldsBackTheAckAndKeepsTheOrder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b, r, d := newBroker(t), gatewaytest.NewReceiver(t, nil), new(disk)
		g := gatewaytest.Start(t, db, fromQueue(b, r, "", "order_by: key,"), d.use)
		body := func(n int) string { return fmt.Sprintf(`{"key":"k","n":%d}`, n) }
		d.broken.Store(new(func(got string) bool { return got == body(0) }))
		p := b.subscriber()
		p.deliver(body(0))
		awaitLink(g, jobs, model.LinkWaiting, "storage_unavailable")
		for n := 1; n < 20; n++ {
			p.deliver(body(n))
		}
		expectEvents(t, g, 0)
		p.expectNothingYet()

		d.broken.Store(nil)
		p.expectAcks(20)
		for n := range 20 {
			if got := r.Next().Body; got != body(n) {
				t.Fatalf("got %s, want %s", got, body(n))
			}
		}
		awaitLink(g, jobs, model.LinkConnected, "")
	})
}

func TestAQuotaPausesConsumption(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		release := make(chan struct{})
		b, r := newBroker(t), gatewaytest.NewReceiver(t, gatewaytest.Until(release))
		g := gatewaytest.Start(t, db, "quota: {backlog: 2}"+fromQueue(b, r, "", ""))
		p := b.subscriber()
		for n := range 4 {
			p.deliver(fmt.Sprint(n))
		}
		p.expectAcks(2)
		awaitLink(g, jobs, model.LinkWaiting, "quota_exceeded")
		expectEvents(t, g, 2)
		p.expectNothingYet()
		close(release)
		p.expectAcks(2)
		g.AwaitDeliveries(model.Delivered, 4)
	})
}

func TestAnOversizedMessageStopsTheSourceAfterThoseBeforeIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b, r := newBroker(t), gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, fromQueue(b, r, "body_limit: 5,", ""))
		p := b.subscriber()
		p.deliver("12345")
		p.deliver("123456")
		p.deliver("after")
		p.expect(frame.Ack, "id:12345")
		p.expect("")
		if link := awaitLink(g, jobs, model.LinkStopped, "body_too_large"); !strings.Contains(link.Detail, "body_limit") {
			t.Errorf("got %+v", link)
		}
		g.AwaitLog("body_too_large")
		expectEvents(t, g, 1)

		g.Manage(http.MethodPost, jobs+"/pause", "").Expect(http.StatusOK)
		awaitLink(g, jobs, model.LinkPaused, "")
		g.Manage(http.MethodPost, jobs+"/resume", "").Expect(http.StatusOK)
		p = b.subscriber()
		p.deliver("1", slices.Repeat([]string{"long:" + strings.Repeat("x", 60_000)}, 5)...)
		p.expect("")
		awaitLink(g, jobs, model.LinkStopped, "headers_too_large")

		reload(t, g, fromQueue(b, r, "", ""))
		p = b.subscriber()
		p.deliver("123456")
		p.expect(frame.Ack, "id:123456")
	})
}

func TestASourceOutlastsItsBroker(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b, r := newBroker(t), gatewaytest.NewReceiver(t, nil)
		b.down.Store(true)
		g := gatewaytest.Start(t, db, fromQueue(b, r, "", ""), b.reach)
		awaitLink(g, jobs, model.LinkDown, "connection")
		g.Do(http.MethodGet, "/readyz", "").Expect(http.StatusOK)
		b.down.Store(false)
		p := b.subscriber()
		awaitLink(g, jobs, model.LinkConnected, "")
		p.write(frame.Error, "", "message:queue deleted")
		awaitLink(g, jobs, model.LinkDown, "broker_error")
		p = b.subscriber()
		p.deliver("1")
		p.expect(frame.Ack)

		reload(t, g, "")
		p.expect("")
	})
}
