package server_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/signature/signaturetest"
)

// startOne starts a gateway with gatewaytest.OneEndpoint, and its receiver.
func startOne(t *testing.T, db string, reply http.HandlerFunc, settings ...string) (*gatewaytest.Gateway, *gatewaytest.Receiver) {
	t.Helper()
	receiver := gatewaytest.NewReceiver(t, reply)
	return gatewaytest.Start(t, db, gatewaytest.OneEndpoint(receiver.URL, settings...)), receiver
}

// startProviders starts a gateway with a source of each name, which takes that sender's events. They all go to the receiver.
func startProviders(t *testing.T, db, settings string, senders map[string]*signaturetest.Sender) (*gatewaytest.Gateway, *gatewaytest.Receiver) {
	t.Helper()
	receiver := gatewaytest.NewReceiver(t, nil)
	sources, routes, variables := "sources:\n", "routes:\n", map[string]string{}
	for name, sender := range senders {
		n := fmt.Sprint(len(variables))
		variables["KEY"+n], variables["TOKEN"+n] = sender.Config.Secrets[0], sender.Config.VerificationToken
		fields := "secret_env: KEY" + n
		if sender.Config.VerificationToken != "" {
			fields += ", verification_token_env: TOKEN" + n
		}
		sources += fmt.Sprintf("  - {name: %s, type: %s, %s}\n", name, sender.Config.Provider, fields)
		routes += fmt.Sprintf("  - {name: %s, from: %[1]s, to: out}\n", name)
	}
	config := fmt.Sprintf("%s\nendpoints: [{name: out, url: %q}]\n", settings, receiver.URL) + sources + routes
	return gatewaytest.Start(t, db, config, gatewaytest.Env(variables)), receiver
}

// startProvider is startProviders with one source, in.
func startProvider(t *testing.T, db string, sender *signaturetest.Sender) (*gatewaytest.Gateway, *gatewaytest.Receiver) {
	t.Helper()
	return startProviders(t, db, "", map[string]*signaturetest.Sender{"in": sender})
}

func wrapEngine(wrap func(store.Engine) store.Engine) gatewaytest.Option {
	return func(o *server.Options) { o.WrapEngine = wrap }
}

// signedRequest is a provider's request, in a form that can be changed and sent again.
type signedRequest struct {
	method, url, body string
	headers           []string
}

func capture(t *testing.T, r *http.Request) signedRequest {
	t.Helper()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		t.Fatal(err)
	}
	s := signedRequest{method: r.Method, url: r.URL.RequestURI(), body: string(body)}
	for name := range r.Header {
		s.headers = append(s.headers, name, r.Header.Get(name))
	}
	return s
}

func (s signedRequest) send(g *gatewaytest.Gateway) gatewaytest.Response {
	return g.Do(s.method, s.url, s.body, s.headers...)
}

// push posts GitHub's event of that name to the source github.
func push(g *gatewaytest.Gateway, id, body string, headers ...string) gatewaytest.Response {
	return g.Hook("github", "github", signature.Message{ID: id, Type: "push", Body: []byte(body)}, headers...)
}

type receipt struct {
	ID         string
	Duplicate  bool
	Deliveries int
}

func publish(t *testing.T, g *gatewaytest.Gateway, body string, headers ...string) receipt {
	t.Helper()
	return gatewaytest.Decode[receipt](g.Publish("order.paid", body, headers...).Expect(http.StatusAccepted))
}

func expectStored(t *testing.T, g *gatewaytest.Gateway, events, deliveries int) {
	t.Helper()
	if e, d := len(g.Events()), len(g.Deliveries("")); e != events || d != deliveries {
		t.Errorf("%d events and %d deliveries are stored, want %d and %d", e, d, events, deliveries)
	}
}

// expectDelivery takes the next request, which must have the body and the headers, given as name, value, name, value.
func expectDelivery(t *testing.T, r *gatewaytest.Receiver, body string, headers ...string) gatewaytest.Received {
	t.Helper()
	got := r.Next()
	if got.Body != body {
		t.Errorf("got body %.200q, want %.200q", got.Body, body)
	}
	for i := 0; i < len(headers); i += 2 {
		if value := strings.Join(got.Header.Values(headers[i]), ", "); value != headers[i+1] {
			t.Errorf("got %s: %q, want %q", headers[i], value, headers[i+1])
		}
	}
	return got
}

// awaitWaiting gives the newest delivery once it has failed so many times, and waits for its retry.
func awaitWaiting(g *gatewaytest.Gateway, attempts int) (d model.Delivery) {
	g.Await("a delivery to wait for its retry", func() bool {
		d = g.Deliveries("")[0]
		return d.State == model.Pending && d.Attempts == attempts
	})
	return d
}

func retryNow(t *testing.T, g *gatewaytest.Gateway, d model.Delivery) {
	t.Helper()
	expect2xx(t, g.Manage(http.MethodPost, "deliveries/"+d.ID.String()+"/retry", ""))
}

func replay(g *gatewaytest.Gateway, event string) gatewaytest.Response {
	return g.Manage(http.MethodPost, "events/"+event+"/replay", "")
}

func expect2xx(t *testing.T, r gatewaytest.Response) {
	t.Helper()
	if r.Status/100 != 2 {
		t.Fatalf("got %d %s, want a 2xx", r.Status, r.Body)
	}
}
