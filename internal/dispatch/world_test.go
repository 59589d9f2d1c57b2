package dispatch_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/config"
	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/sqlite"
	"github.com/hooklab/hooklab/payload"
)

// world is the real store, catalog, intake and dispatcher on synctest's clock, without a network.
type world struct {
	*testing.T
	engine *sqlite.Engine
	file   *config.File
	skew   atomic.Int64 // how far the database's clock has been stepped
	nodes  []*node
}

// node is one run of the gateway.
type node struct {
	*dispatch.Dispatcher
	store.Engine
	intake *intake.Intake
	// commit stands between the store and the engine.
	commit  func(ctx context.Context, b *store.Batch) error
	send    func(ctx context.Context, r request) dispatch.Reply
	commits atomic.Int64
	stop    func()
}

// request is what a receiver sees.
type request struct {
	endpoint *catalog.Endpoint
	id, body string
}

// newWorld has a source named app, with a route to each endpoint for the types that start with its name, and for "all".
func newWorld(t *testing.T, endpoints map[string]string) *world {
	w := &world{T: t}
	w.configure(endpoints)
	var err error
	w.engine, err = sqlite.OpenOn(filepath.Join(t.TempDir(), "db"), "", func() time.Time { return time.Now().Add(time.Duration(w.skew.Load())) })
	w.must(err)
	t.Cleanup(func() {
		for _, n := range w.nodes {
			n.stop()
		}
		w.must(w.engine.Close())
	})
	return w
}

func (w *world) configure(endpoints map[string]string) {
	var list, routes strings.Builder
	for _, name := range sortedKeys(endpoints) {
		fmt.Fprintf(&list, "  - {name: %s, url: 'http://receiver.invalid', %s}\n", name, endpoints[name])
		fmt.Fprintf(&routes, "  - {name: %s, from: app, to: %[1]s, types: [all, %[1]s.*], order_by: %[1]s_key}\n", name)
	}
	path := filepath.Join(w.TempDir(), "hooklab.yaml")
	w.must(os.WriteFile(path, fmt.Appendf(nil,
		"version: 1\nallow_networks: [127.0.0.0/8]\nsources: [{name: app, type: application, token_env: T}]\nendpoints:\n%sroutes:\n%s", &list, &routes), 0o600))
	var err error
	w.file, err = config.Load(path, func(string) (string, bool) { return "token", true })
	w.must(err)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// start starts a node, after prepare has given it a receiver and perhaps faults.
func (w *world) start(prepare func(*node, *dispatch.Options)) *node {
	n := &node{Engine: w.engine, commit: w.engine.Commit}
	s, err := store.Open(w.Context(), n)
	w.must(err)
	w.must(s.UseSlot(w.Context(), len(w.nodes)))
	cipher, err := secret.NewCipher(strings.Repeat("00", 32))
	w.must(err)
	c, err := catalog.Open(w.Context(), s, cipher)
	w.must(err)
	w.must(c.Apply(w.Context(), w.file))
	o := dispatch.Options{Store: s, Catalog: c, Log: slog.New(slog.DiscardHandler), Senders: map[catalog.Kind]dispatch.Sender{catalog.KindHTTP: n}}
	prepare(n, &o)
	n.Dispatcher, err = dispatch.Start(w.Context(), o)
	w.must(err)
	n.intake = &intake.Intake{Catalog: c, Store: s, Committer: n.Dispatcher}
	n.stop = sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		n.Stop(ctx)
	})
	w.nodes = append(w.nodes, n)
	return n
}

func (w *world) startWith(send func(ctx context.Context, r request) dispatch.Reply) *node {
	return w.start(func(n *node, _ *dispatch.Options) { n.send = send })
}

func (n *node) Commit(ctx context.Context, b *store.Batch) error {
	n.commits.Add(1)
	return n.commit(ctx, b)
}

func (n *node) Send(ctx context.Context, m *dispatch.Message) dispatch.Reply {
	ctx, cancel := context.WithTimeout(ctx, m.Endpoint.Timeout)
	defer cancel()
	r := request{endpoint: m.Endpoint, body: string(m.Body)}
	for _, h := range m.Headers {
		if h.Name == "Webhook-Id" {
			r.id = h.Value
		}
	}
	return n.send(ctx, r)
}

// answer gives a status after a while, unless the request ends first.
func answer(ctx context.Context, after time.Duration, status int) dispatch.Reply {
	select {
	case <-time.After(after):
		return dispatch.Reply{Status: status}
	case <-ctx.Done():
		return dispatch.Reply{Err: ctx.Err()}
	}
}

func (n *node) submit(eventType, key, body string) (intake.Receipt, error) {
	return n.intake.Submit(context.Background(), intake.Submission{
		Source: n.Catalog.Source(model.DefaultTenant, "app"), Type: eventType, Key: key, Header: http.Header{},
		Body: payload.New([]byte(body), "application/json", "", 0),
	})
}

// publish stores events, all at once, and lets the node do what it can without time passing.
func (w *world) publish(n *node, eventType string, count int, body string) {
	var wg sync.WaitGroup
	for range count {
		wg.Go(func() {
			if _, err := n.submit(eventType, "", body); err != nil {
				w.Error(err)
			}
		})
	}
	wg.Wait()
	synctest.Wait()
}

func (w *world) deliveries(n *node, filter store.DeliveryFilter) []model.Delivery {
	w.Helper()
	filter.Tenant = model.DefaultTenant
	page, err := n.Store.Deliveries(w.Context(), filter, store.Span{Limit: 1 << 20})
	w.must(err)
	return page.Items
}

// pass lets time pass.
func pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}
