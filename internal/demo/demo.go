// Package demo runs a throwaway gateway among pretend providers, a publisher and receivers
// that misbehave. Nothing is staged: all that the console shows is traffic on loopback.
package demo

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/signature"
)

//go:embed hooklab.yaml
var config string

// Consumer is the shop's customer, who has an endpoint in the portal.
const Consumer = "acme"

// Options say how to run a demo.
type Options struct {
	Listen string
	// Beat is the time between events. The story is told in beats, so a short one tells it sooner.
	Beat time.Duration
	Log  io.Writer
}

// Demo is a running demo.
type Demo struct {
	*server.Server
	// AdminToken dies with the demo.
	AdminToken string

	options   Options
	folder    string
	secrets   map[string]string
	client    *http.Client
	receivers *receivers
	listener  *http.Server
	stop      context.CancelFunc
	workers   sync.WaitGroup
}

// Start starts the gateway and its receivers. Nothing is sent until Play.
func Start(ctx context.Context, o Options) (*Demo, error) {
	d := &Demo{AdminToken: secret.NewToken("hl_admin_"), options: o, stop: func() {}}
	d.client = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{}}
	d.secrets = map[string]string{
		server.AdminTokenVariable: d.AdminToken, "SHOP_TOKEN": secret.NewToken(""),
		"STRIPE_SECRET": "whsec_" + rand.Text(), "GITHUB_SECRET": rand.Text(), "ENDPOINT_SECRET": signature.NewSecret(),
	}
	if err := d.start(ctx); err != nil {
		return nil, errors.Join(err, d.Stop(ctx))
	}
	return d, nil
}

func (d *Demo) start(ctx context.Context) (err error) {
	if d.receivers, err = newReceivers(d.secrets["ENDPOINT_SECRET"]); err != nil {
		return err
	}
	if d.folder, err = os.MkdirTemp("", "hooklab-demo-"); err != nil {
		return err
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	d.listener = &http.Server{Handler: d.receivers, ReadTimeout: 10 * time.Second}
	d.workers.Go(func() { _ = d.listener.Serve(socket) }) // it ends at Stop
	receiver, file := "http://"+socket.Addr().String(), filepath.Join(d.folder, "hooklab.yaml")
	if err := os.WriteFile(file, []byte(strings.ReplaceAll(config, "RECEIVER", receiver)), 0o600); err != nil {
		return err
	}
	d.Server, err = server.Start(ctx, server.Options{
		Config: file, Listen: d.options.Listen, DB: filepath.Join(d.folder, "hooklab.db"), Log: d.options.Log, Level: slog.LevelError,
		Getenv: func(name string) (string, bool) { return d.secrets[name], d.secrets[name] != "" },
	})
	if err != nil {
		return err
	}
	endpoint := fmt.Appendf(nil, `{"name":"acme-erp","url":"%s/acme","consumer":%q,"secret":%q}`, receiver, Consumer, d.secrets["ENDPOINT_SECRET"])
	if _, err := d.Service.Endpoints().Create(ctx, manage.AdminCaller(), model.DefaultTenant, endpoint); err != nil {
		return err
	}
	route := []byte(`{"name":"acme-orders","from":"shop","to":"acme-erp","types":["order.paid","order.shipped"]}`)
	_, err = d.Service.Routes().Create(ctx, manage.AdminCaller(), model.DefaultTenant, route)
	return err
}

// PortalLink opens the portal as Consumer.
func (d *Demo) PortalLink(ctx context.Context) (string, error) {
	admin, err := d.Service.Authenticate(d.AdminToken)
	if err != nil {
		return "", err
	}
	link, err := d.Service.PortalLink(ctx, admin, model.DefaultTenant, Consumer, manage.Site{URL: d.LocalURL()}, manage.PortalRequest{ExpiresIn: "24h"})
	return link.URL, err
}

// Play sends traffic until ctx ends or Stop, and tells out what to look at.
func (d *Demo) Play(ctx context.Context, out io.Writer) {
	ctx, d.stop = context.WithCancel(ctx)
	d.workers.Go(func() { (&story{Demo: d, ctx: ctx, out: out}).tell() })
}

// Stop ends the demo and removes all that it stored.
func (d *Demo) Stop(ctx context.Context) (err error) {
	d.stop()
	d.client.CloseIdleConnections()
	if d.Server != nil {
		err = d.Server.Stop(ctx)
	}
	if d.listener != nil {
		_ = d.listener.Close() // the gateway, its only client, has gone
	}
	d.workers.Wait()
	return errors.Join(err, os.RemoveAll(d.folder))
}
