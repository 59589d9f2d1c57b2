package bridge_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/stomp/frame"
)

func expectSigned(t *testing.T, header http.Header, body []byte) {
	t.Helper()
	verifier, err := signature.NewVerifier(signature.Config{Provider: "standard-webhooks", Secrets: []string{gatewaytest.EndpointSecret}})
	if err == nil {
		_, err = verifier.Verify(signature.Request{Method: http.MethodPost, Header: header, Body: payload.New(body, "", "", 0)}, time.Now())
	}
	if err != nil {
		t.Errorf("the signature in %v: %v", header, err)
	}
}

func TestAMessageIsDeliveredOnlyOnItsReceipt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b := newBroker(t)
		g := gatewaytest.Start(t, db, toQueue(b, "headers: {priority: '7'}"))
		awaitLink(g, "endpoints/out", model.LinkIdle, "")
		const body = "\x00\xff\n"
		for i := range 10 {
			m := signature.Message{ID: fmt.Sprint(i), Type: "push", ContentType: "application/octet-stream", Body: []byte(body)}
			g.Hook("github", "github", m, "Expires", "never").Expect(http.StatusOK)
		}
		p, sent := b.accept(), map[string]frame.Frame{}
		for range 10 {
			f := p.expect(frame.Send, "destination:/queue/events", "persistent:true", "type:push", "content-length:3", "priority:7", "expires:", "Expires:",
				"content-type:application/octet-stream", "Hooklab-Event-Type:push", "Hooklab-Attempt:1", "X-GitHub-Event:push")
			header := http.Header{}
			for _, name := range []string{"webhook-id", "webhook-timestamp", "webhook-signature"} {
				header.Set(name, f.Header.Get(name))
			}
			expectSigned(t, header, []byte(body))
			sent[header.Get("webhook-id")] = f
		}
		awaitLink(g, "endpoints/out", model.LinkConnected, "")
		for i, d := range g.AwaitDeliveries(model.InFlight, 10) {
			f := sent[d.ID.String()]
			expectHeader(t, f, "Hooklab-Event-Id:"+d.EventID.Text(model.EventPrefix))
			p.confirm(f)
			g.AwaitDeliveries(model.Delivered, i+1)
		}
		if len(b.peers) > 0 {
			t.Error("there was a second connection")
		}
		g.Manage(http.MethodPost, "endpoints/out/pause", "").Expect(http.StatusOK)
		p.expect("")
		awaitLink(g, "endpoints/out", model.LinkPaused, "")
	})
}

func TestAfterABreakOnlyAMessageThatFailsAloneUsesAnAttempt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b := newBroker(t)
		g := gatewaytest.Start(t, db, toQueue(b, "retry: []", "login: me", "passcode_env: PROVIDER_SECRET"))
		const poison = "3"
		for i := range 8 {
			g.Publish("a", fmt.Sprint(i)).Expect(http.StatusAccepted)
		}
		p, ids := b.accept(), map[string]string{}
		for range 8 {
			f := p.expect(frame.Send)
			ids[string(f.Body)] = f.Header.Get("webhook-id")
		}
		refuse := func() {
			p.write(frame.Error, "", "message:not for "+gatewaytest.ProviderSecret)
			p = b.accept()
		}
		refuse()
		for range 8 {
			f := p.expect(frame.Send, "Hooklab-Attempt:1")
			expectHeader(t, f, "webhook-id:"+ids[string(f.Body)])
			g.Events() // gives a second message the time to come
			if p.expectNothingYet(); string(f.Body) == poison {
				refuse()
			} else {
				p.confirm(f)
			}
		}
		for _, d := range g.AwaitDeliveries(model.Delivered, 7) {
			if d.Attempts != 1 {
				t.Errorf("a delivery took %d attempts", d.Attempts)
			}
		}
		dead := g.AwaitDeliveries(model.Dead, 1)[0]
		if a := g.Attempts(dead); dead.ID.String() != ids[poison] || len(a) != 1 || a[0].Cause != "broker_error" || !strings.Contains(a[0].Detail, "not for") ||
			strings.Contains(a[0].Detail+g.Logged(), gatewaytest.ProviderSecret) {
			t.Errorf("%s is dead after %+v; want %s, and the broker's reason without the passcode", dead.ID, a, ids[poison])
		}
	})
}

func TestABrokerThatConfirmsNothingTimesOut(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, toQueue(newBroker(t), "retry: []", "timeout: 300ms"))
		g.Publish("a", "1").Expect(http.StatusAccepted)
		if a := g.Attempts(g.AwaitDeliveries(model.Dead, 1)[0]); len(a) != 1 || a[0].Cause != "timeout" {
			t.Errorf("got attempts %+v", a)
		}
		awaitLink(g, "endpoints/out", model.LinkDown, "timeout")
	})
}

func TestAnEndpointsLinkFollowsItsBrokerWithoutTraffic(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		b := newBroker(t)
		b.down.Store(true)
		g := gatewaytest.Start(t, db, toQueue(b, "retry: [1h]"), b.reach)
		g.Publish("a", "1").Expect(http.StatusAccepted)
		awaitLink(g, "endpoints/out", model.LinkDown, "connection")
		g.Await("the attempt", func() bool { return g.Deliveries("")[0].Attempts == 1 && len(g.Deliveries(model.Pending)) == 1 })
		b.down.Store(false)
		awaitLink(g, "endpoints/out", model.LinkConnected, "")
		b.down.Store(true)
		b.accept().conn.Close()
		awaitLink(g, "endpoints/out", model.LinkDown, "connection")
	})
}

func TestTextMessagesHaveNoLengthUnlessThatWouldGarbleThem(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	g := gatewaytest.Start(t, storetest.SQLite.New(t), toQueue(b, "message: text"))
	var p *peer
	for body, length := range map[string]string{"héllo": "", "a\x00b": "3", "\xff": "1"} {
		if g.Hook("github", "github", signature.Message{ID: fmt.Sprint(len(body)), Type: "push", Body: []byte(body)}).Expect(http.StatusOK); p == nil {
			p = b.accept()
		}
		f := p.expect(frame.Send, "content-length:"+length)
		if p.confirm(f); string(f.Body) != body {
			t.Errorf("got %q, want %q", f.Body, body)
		}
	}
}

func TestTheAPIsBrokersAreBehindTheAddressGuard(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		from, to := newBroker(t), newBroker(t)
		g := gatewaytest.Start(t, db, "")
		source := fmt.Sprintf(`{"name":"jobs","type":"stomp","url":%q,"destination":"/queue/jobs"}`, from.url)
		endpoint := fmt.Sprintf(`{"name":"out","url":%q,"destination":"/queue/events"}`, to.url)
		g.Manage(http.MethodPost, "sources", source).Refused(http.StatusUnprocessableEntity, "address_not_allowed")
		g.Manage(http.MethodPost, "endpoints", endpoint).Refused(http.StatusUnprocessableEntity, "address_not_allowed")

		reload(t, g, "allow_networks: [127.0.0.0/8]")
		g.Manage(http.MethodPost, "sources", source).Expect(http.StatusCreated)
		g.Manage(http.MethodPost, "endpoints", endpoint).Expect(http.StatusCreated)
		g.Manage(http.MethodPost, "routes", `{"name":"r","from":"jobs","to":"out"}`).Expect(http.StatusCreated)
		in := from.subscriber()
		in.deliver("1")
		in.expect(frame.Ack)
		out := to.accept()
		out.confirm(out.expect(frame.Send, "type:"))
		// A view can be sent back as it is.
		g.Manage(http.MethodPut, "sources/jobs", g.Manage(http.MethodGet, "sources/jobs", "").Body).Expect(http.StatusOK)

		reload(t, g, "")
		in.expect("")
		out.expect("")
		g.Manage(http.MethodPost, "endpoints/out/test", "").Expect(http.StatusAccepted)
		awaitLink(g, "sources/jobs", model.LinkDown, "address_not_allowed")
		awaitLink(g, "endpoints/out", model.LinkDown, "address_not_allowed")
	})
}

func reload(t *testing.T, g *gatewaytest.Gateway, config string) {
	t.Helper()
	g.WriteConfig(config)
	if err := g.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
}
