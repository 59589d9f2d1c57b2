package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/signature"
)

const listenToken = "test-pull-credential"

func startPulled(t *testing.T, db string, settings ...string) *gatewaytest.Gateway {
	t.Setenv(tokenVariable, listenToken)
	return gatewaytest.Start(t, db, gatewaytest.OneEndpoint("pull:", append(settings, "token_env: PULL_TOKEN")...),
		gatewaytest.Env(map[string]string{"PULL_TOKEN": listenToken}))
}

// listening is a listen command that runs beside its test.
type listening struct {
	t      *testing.T
	lines  chan string
	status chan int
	stop   context.CancelFunc
}

func startListening(t *testing.T, gatewayURL string, flags ...string) *listening {
	ctx, stop := context.WithCancel(t.Context())
	l := &listening{t, make(chan string, 100), make(chan int, 1), stop}
	r, w := io.Pipe()
	go func() {
		for lines := bufio.NewScanner(r); lines.Scan(); {
			l.lines <- lines.Text()
		}
	}()
	go func() {
		defer w.Close()
		l.status <- Run(ctx, append([]string{"listen", "out", "--url", gatewayURL}, flags...), nil, w, w)
	}()
	return l
}

// expect gives the next line that holds the text.
func (l *listening) expect(text string) string {
	l.t.Helper()
	for {
		select {
		case line := <-l.lines:
			if l.t.Log(line); strings.Contains(line, text) {
				return line
			}
		case <-time.After(gatewaytest.Patience):
			l.t.Fatalf("listen did not print %q", text)
		}
	}
}

func (l *listening) expectExit(want int) {
	l.t.Helper()
	select {
	case status := <-l.status:
		if status != want {
			l.t.Errorf("listen ended with %d, want %d", status, want)
		}
	case <-time.After(gatewaytest.Patience):
		l.t.Fatal("listen did not end")
	}
}

func TestListenForwardsExactBytesWithTheirSignature(t *testing.T) {
	for _, database := range storetest.Databases {
		for _, scheme := range []string{"standard-webhooks", "twilio"} {
			t.Run(database.Name+"/"+scheme, func(t *testing.T) {
				const body = "\xff\x00 not text\r\n"
				app := gatewaytest.NewReceiver(t, nil)
				g := startPulled(t, database.New(t), "sign_as: "+scheme)
				l := startListening(t, g.URL, "--to", strings.Replace(app.URL, "//", "//me:pw@", 1)+"/hook?a=1", "--count", "1")
				l.expect("me:xxxxx@")
				g.Hook("github", "github", signature.Message{ID: "1", Type: "push", ContentType: "image/png", Body: []byte(body)}).Expect(http.StatusOK)

				got := app.Next()
				v, err := signature.NewVerifier(signature.Config{Provider: scheme, Secrets: []string{gatewaytest.EndpointSecret}})
				if err == nil {
					_, err = v.Verify(signature.Request{URL: app.URL + got.Path, Header: got.Header, Body: payload.New([]byte(got.Body), "image/png", "", 0)}, time.Now())
				}
				if err != nil || got.Body != body || !strings.HasPrefix(got.Path, "/hook?a=1") || got.Header.Get("X-GitHub-Event") != "push" ||
					got.Header.Get("Content-Type") != "image/png" || got.Header.Get("Authorization") != "Basic bWU6cHc=" {
					t.Errorf("the app got %+v: %v", got, err)
				}
				l.expect(got.Header.Get("Webhook-Id") + "  push  200  ")
				l.expectExit(0)
				g.AwaitDeliveries(model.Delivered, 1)
			})
		}
	}
}

func TestListenReportsWhatTheAppAnswers(t *testing.T) {
	app := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(500), gatewaytest.Hang, gatewaytest.Status(302, "Location", "/")))
	g := startPulled(t, storetest.SQLite.New(t), "retry: [0s, 0s, 0s]")
	g.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
	l := startListening(t, g.URL, "--to", app.URL, "--timeout", "1s", "--count", "3", "--json")
	for i, want := range []forwarded{{Status: 500, State: model.Pending}, {Error: "no answer in 1s", State: model.Pending}, {Status: 302, State: model.Dead}} {
		var got forwarded
		if err := json.Unmarshal([]byte(l.expect("{")), &got); err != nil || got.Attempt != i+1 || got.Status != want.Status || got.Error != want.Error || got.State != want.State {
			t.Errorf("got %+v, want %+v: %v", got, want, err)
		}
	}
	l.expectExit(0)
}

// hangsUp is the port of a container whose app is down.
type hangsUp struct {
	net.Listener
	up atomic.Bool
}

func (h *hangsUp) Accept() (net.Conn, error) {
	for {
		conn, err := h.Listener.Accept()
		if err != nil || h.up.Load() {
			return conn, err
		}
		conn.Close()
	}
}

func TestDeliveriesWaitForAnAppThatIsDown(t *testing.T) {
	g := startPulled(t, storetest.SQLite.New(t), "retry: []")
	g.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
	g.Publish("order.sent", `{}`).Expect(http.StatusAccepted)

	gone := httptest.NewServer(nil)
	gone.Close()
	l := startListening(t, g.URL, "--to", gone.URL)
	l.expect("Nothing is listening")
	l.stop()
	l.expectExit(0)

	app := httptest.NewUnstartedServer(gatewaytest.Status(200))
	port := &hangsUp{Listener: app.Listener}
	app.Listener = port
	app.Start()
	defer app.Close()
	defer func(usual time.Duration) { hangUpTime = usual }(hangUpTime)
	hangUpTime = 500 * time.Millisecond // for a busy machine
	l = startListening(t, g.URL, "--to", app.URL, "--count", "2")
	l.expect("Nothing is listening")
	port.up.Store(true)
	l.expect("order.paid  200")
	l.expect("order.sent  200")
	l.expectExit(0)
	for _, d := range g.AwaitDeliveries(model.Delivered, 2) {
		if d.Attempts != 1 {
			t.Errorf("waiting took %d attempts", d.Attempts)
		}
	}
}

func TestListenOutlastsItsGatewayAndGivesBackWhatItHolds(t *testing.T) {
	app := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(200), gatewaytest.Hang))
	g := startPulled(t, storetest.SQLite.New(t))
	var behind atomic.Pointer[url.URL]
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(behind.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusNotFound) }, // as tunnels do
	})
	defer proxy.Close()
	behind.Store(&url.URL{Scheme: "http", Host: g.Addr().String()})
	l := startListening(t, proxy.URL, "--to", app.URL, "--concurrency", "4")
	defer l.stop()
	l.expect("Forwarding")
	g.Stop()
	l.expect("Waiting for the gateway")
	g.Start()
	behind.Store(&url.URL{Scheme: "http", Host: g.Addr().String()})
	g.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
	l.expect("order.paid  200")

	g.Publish("order.sent", `{}`).Expect(http.StatusAccepted)
	app.Next()
	app.Next()
	l.stop()
	l.expectExit(0)
	if pending := g.Deliveries(model.Pending); len(pending) != 1 || pending[0].Attempts != 0 {
		t.Errorf("after Ctrl-C, these are pending: %+v", pending)
	}
}

func TestListenRefusesWhatCannotWork(t *testing.T) {
	g := startPulled(t, storetest.SQLite.New(t))
	for _, c := range []struct {
		token, args string
		status      int
		says        string
	}{
		{listenToken, "out --to localhost:3000", 2, "whole URL"},
		{listenToken, "out --to http://localhost:1 --timeout 1h", 2, "--timeout"},
		{listenToken, "other --to http://localhost:1", 1, "no such endpoint"},
		{"wrong", "out --to http://localhost:1", 1, "token"},
	} {
		t.Setenv(tokenVariable, c.token)
		if status, _, stderr := runWithBody(t, "", strings.Fields("listen --url "+g.URL+" "+c.args)...); status != c.status || !strings.Contains(stderr, c.says) {
			t.Errorf("%s: got %d %s", c.args, status, stderr)
		}
	}
}
