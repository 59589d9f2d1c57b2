// Package gatewaytest runs a whole gateway inside a test, with receivers to deliver to.
package gatewaytest

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store"
)

// Patience is how long a test waits for something before it fails.
const Patience = 30 * time.Second

// The values of the variables that every gateway has, for its config to name.
const (
	AdminToken     = "test-admin-credential"
	EncryptionKey  = "5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a"
	AppToken       = "test-app-credential"                        // APP_TOKEN
	ProviderSecret = "test-provider-credential"                   // PROVIDER_SECRET
	EndpointSecret = "whsec_dGVzdC1lbmRwb2ludC1jcmVkZW50aWFsLTAx" // ENDPOINT_SECRET
)

// Node is a gateway as a test sees it from outside, whether it is a Gateway or a Process.
type Node struct {
	URL string

	t       testing.TB
	config  string       // the file
	client  *http.Client // nil for the shared one
	changes changes
	log     logBuffer
}

func newNode(t testing.TB) *Node {
	g := &Node{t: t, config: filepath.Join(t.TempDir(), "hooklab.yaml")}
	g.log.changes = &g.changes
	t.Cleanup(func() {
		if log := g.Logged(); t.Failed() {
			t.Log("the end of the gateway's log:\n" + log[max(0, len(log)-4000):])
		}
	})
	return g
}

var variables = map[string]string{
	server.AdminTokenVariable: AdminToken, secret.KeyVariable: EncryptionKey,
	"APP_TOKEN": AppToken, "PROVIDER_SECRET": ProviderSecret, "ENDPOINT_SECRET": EndpointSecret,
}

// Gateway is a gateway inside the test's process, which stops when its test ends.
type Gateway struct {
	*server.Server
	*Node

	options server.Options
}

// Option changes how a gateway is started.
type Option func(*server.Options)

// Env sets variables.
func Env(vars map[string]string) Option {
	return func(o *server.Options) {
		vars, rest := maps.Clone(vars), o.Getenv
		o.Getenv = func(name string) (string, bool) {
			if value, ok := vars[name]; ok {
				return value, true
			}
			return rest(name)
		}
	}
}

// Start starts a gateway on db with the given config file, less its version line.
func Start(t testing.TB, db, config string, options ...Option) *Gateway {
	t.Helper()
	g := &Gateway{Node: newNode(t)}
	g.options = server.Options{
		Config: g.config, Listen: "127.0.0.1:0", DB: db, Log: &g.log, Level: slog.LevelDebug,
		Getenv: func(string) (string, bool) { return "", false },
	}
	g.options.Observers = append(g.options.Observers, &g.changes)
	Env(variables)(&g.options)
	for _, option := range options {
		option(&g.options)
	}
	g.WriteConfig(config)
	g.Start()
	t.Cleanup(g.Stop)
	return g
}

// WriteConfig replaces the config file, which takes effect at the next Reload or Start.
func (g *Node) WriteConfig(config string) {
	g.t.Helper()
	if err := os.WriteFile(g.config, []byte("version: 1\n"+config), 0o600); err != nil {
		g.t.Fatal(err)
	}
}

// Start starts a stopped gateway again, at a new URL.
func (g *Gateway) Start() {
	g.t.Helper()
	s, err := server.Start(context.Background(), g.options)
	if err != nil {
		g.t.Fatal(err)
	}
	g.Server, g.URL = s, "http://"+s.Addr().String()
}

// Stop stops the gateway, and gives open requests a moment to finish.
func (g *Gateway) Stop() {
	g.t.Helper()
	client.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if err := g.Server.Stop(ctx); err != nil {
		g.t.Error(err)
	}
}

// Restart is Stop and then Start.
func (g *Gateway) Restart() {
	g.t.Helper()
	g.Stop()
	g.Start()
}

// Await returns once done is true. It asks again after each commit and each line of the log,
// and now and then for what happens on other nodes.
func (g *Node) Await(what string, done func() bool) {
	g.t.Helper()
	deadline, elsewhere := time.NewTimer(Patience), time.NewTicker(100*time.Millisecond)
	defer deadline.Stop()
	defer elsewhere.Stop()
	for {
		changed := g.changes.next()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-elsewhere.C:
		case <-deadline.C:
			g.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Logged gives the log so far, across restarts.
func (g *Node) Logged() string {
	g.log.mu.Lock()
	defer g.log.mu.Unlock()
	return g.log.text.String()
}

type logBuffer struct {
	mu      sync.Mutex
	text    strings.Builder
	changes *changes
}

func (b *logBuffer) Write(line []byte) (int, error) {
	defer b.changes.signal()
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

// changes wakes whoever waits for the gateway to do something.
type changes struct {
	mu      sync.Mutex
	waiting chan struct{}
}

func (c *changes) next() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting == nil {
		c.waiting = make(chan struct{})
	}
	return c.waiting
}

func (c *changes) signal() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting != nil {
		close(c.waiting)
		c.waiting = nil
	}
}

func (c *changes) Committed(time.Duration)                  { c.signal() }
func (c *changes) Settled(*catalog.Endpoint, *store.Result) {}
func (c *changes) CircuitChanged(*catalog.Endpoint, bool)   { c.signal() }
