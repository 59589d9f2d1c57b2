package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/problem"
)

const (
	// pullWait is under the idle limit of most proxies.
	pullWait = 20 * time.Second
	// travelTime is what a lease allows, beyond the app's own time, for the way here and back.
	travelTime     = 5 * time.Second
	maxAppTimeout  = store.MaxPullLease - time.Minute
	maxListenBatch = 64
	// gatewayPause is the first wait for a gateway that does not answer. It doubles up to maxGatewayPause.
	gatewayPause, maxGatewayPause = 100 * time.Millisecond, 5 * time.Second
)

// listener forwards one pull endpoint's deliveries to an app.
type listener struct {
	*gateway
	endpoint, to       string
	timeout            time.Duration
	concurrency, count int

	app       *localApp
	connected bool // the gateway has answered once
}

func listenCommand() *cobra.Command {
	var l listener
	cmd := remote(&cobra.Command{
		Use:   "listen ENDPOINT --to URL",
		Short: "Forward a gateway's webhooks to an app on this machine",
		Long: `Forward the deliveries of an endpoint whose url is "pull:" to an app, with their exact bytes
and signatures, and print a line for each. It needs no tunnel and no open port. What arrives while
this machine or the app is away waits at the gateway. ` + tokenVariable + ` is the endpoint's token.`,
		Example: `  export HOOKLAB_URL=https://hooks.example.com HOOKLAB_TOKEN=hlp_…
  hooklab listen laptop --to http://localhost:3000/hook`,
		Args: cobra.ExactArgs(1),
	}, func(g *gateway, args []string) error {
		l.gateway, l.endpoint = g, args[0]
		return l.run()
	})
	flags := cmd.Flags()
	flags.StringVar(&l.to, "to", "", "the app's `URL`")
	flags.DurationVar(&l.timeout, "timeout", 15*time.Second, "how long the app may take; raise it to stop at a breakpoint")
	flags.IntVar(&l.concurrency, "concurrency", 1, "how many deliveries the app gets at once")
	flags.IntVar(&l.count, "count", 0, "stop after this many attempts (default: when interrupted)")
	_ = cmd.MarkFlagRequired("to") // it was just defined
	return cmd
}

func (l *listener) run() error {
	to, err := url.Parse(l.to)
	switch {
	case err != nil || to.Hostname() == "" || to.Scheme != "http" && to.Scheme != "https":
		return usagef("--to must be the app's whole URL, such as http://localhost:3000/hook")
	case l.timeout <= 0 || l.timeout > maxAppTimeout:
		return usagef("--timeout must be above 0 and at most %v", maxAppTimeout)
	case l.concurrency < 1 || l.concurrency > maxListenBatch:
		return usagef("--concurrency must be between 1 and %d", maxListenBatch)
	case l.count < 0:
		return usagef("--count cannot be negative")
	}
	l.app = newLocalApp(to, l.timeout, l.concurrency)
	defer l.app.transport.CloseIdleConnections()
	ctx, restore := signal.NotifyContext(l.ctx, os.Interrupt, syscall.SIGTERM)
	defer restore()
	context.AfterFunc(ctx, restore) // a second signal ends the process

	// Settling nothing shows at once whether the token and the endpoint are right.
	if _, err = l.settle(ctx, nil); err == nil {
		l.connected = true
		fmt.Fprintf(l.notes, "Forwarding %s at %s to %s. Press Ctrl-C to stop.\n", l.endpoint, l.url, to.Redacted())
	}
	for done := 0; err == nil && (l.count == 0 || done < l.count); {
		room := l.concurrency
		if l.count > 0 {
			room = min(room, l.count-done)
		}
		var tried int
		tried, err = l.round(ctx, room)
		done += tried
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// round pulls a batch, forwards it and settles it, and gives the number that the app was tried with.
func (l *listener) round(ctx context.Context, room int) (tried int, err error) {
	var batch manage.PulledBatch
	if err := l.ask(ctx, "pull", manage.PullRequest{
		Max: room, URL: l.app.url, Wait: catalog.Duration(pullWait.String()), Lease: catalog.Duration((l.timeout + travelTime).String()),
	}, &batch); err != nil || len(batch.Items) == 0 {
		return 0, err
	}
	var (
		posts    sync.WaitGroup
		outcomes = make([]manage.Outcome, len(batch.Items))
		took     = make([]time.Duration, len(batch.Items))
	)
	for i, d := range batch.Items {
		posts.Go(func() {
			began := time.Now()
			outcomes[i] = l.app.post(ctx, d)
			took[i] = time.Since(began)
		})
	}
	posts.Wait()

	// What the app has answered is reported even after Ctrl-C.
	closing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(travelTime, cancel) })()
	settled, err := l.settle(closing, outcomes)
	if err != nil {
		return 0, err
	}
	for i, o := range outcomes {
		if !o.Release {
			tried++
			err = errors.Join(err, l.report(batch.Items[i], o, settled[i], took[i]))
		}
	}
	if tried < len(outcomes) && ctx.Err() == nil {
		fmt.Fprintf(l.notes, "Nothing is listening at %s. Deliveries wait until the app is up.\n", l.app.address)
		l.app.await(ctx)
	}
	return tried, errors.Join(err, ctx.Err())
}

func (l *listener) settle(ctx context.Context, outcomes []manage.Outcome) ([]manage.SettledDelivery, error) {
	var settled manage.Settled
	err := l.ask(ctx, "settle", manage.Settlement{Outcomes: append([]manage.Outcome{}, outcomes...)}, &settled)
	if err == nil && len(settled.Items) != len(outcomes) {
		err = fmt.Errorf("%s settled %d deliveries of %d", l.url, len(settled.Items), len(outcomes))
	}
	return settled.Items, err
}

// ask calls the endpoint until the gateway answers or refuses.
func (l *listener) ask(ctx context.Context, verb string, body, answer any) error {
	for pause := gatewayPause; ; pause = min(2*pause, maxGatewayPause) {
		// After a sleep, a connection may be dead without either side having closed it.
		var cancel context.CancelFunc
		l.ctx, cancel = context.WithTimeout(ctx, pullWait+l.timeout+travelTime)
		got, err := l.call(http.MethodPost, apiPath("endpoints/%s/", l.endpoint)+verb, body)
		cancel()
		switch {
		case err == nil:
			if pause != gatewayPause {
				fmt.Fprintln(l.notes, "The gateway answers again.")
			}
			return json.Unmarshal([]byte(got.Raw), answer)
		case ctx.Err() != nil:
			return ctx.Err()
		case !l.passing(err):
			return err
		case pause == gatewayPause:
			fmt.Fprintf(l.notes, "Waiting for the gateway: %v\n", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// passing reports whether an error may go away by itself. A strange answer is a wrong URL at first, and later a proxy's or a hotel network's.
func (l *listener) passing(err error) bool {
	p, refused := errors.AsType[*problem.Error](err)
	return !refused || p.Status == 0 || p.Status >= 500 || p.Status == http.StatusTooManyRequests || p.Code == codeUnexpected && l.connected
}

// forwarded is a line of --json.
type forwarded struct {
	At      time.Time `json:"at"`
	ID      string    `json:"id"`
	EventID string    `json:"event_id"`
	Type    string    `json:"type"`
	Attempt int       `json:"attempt"`
	Status  int       `json:"status,omitempty"`
	Error   string    `json:"error,omitempty"`
	Millis  int64     `json:"duration_ms"`
	// State is empty if the gateway no longer took the outcome.
	State model.DeliveryState `json:"state,omitempty"`
}

var fates = map[model.DeliveryState]string{
	model.Delivered: "delivered", model.Pending: "will be retried", model.Dead: "dead until `hooklab retry`",
	"": "too late to count; it may come again",
}

func (l *listener) report(d manage.PulledDelivery, o manage.Outcome, s manage.SettledDelivery, took time.Duration) error {
	f := forwarded{time.Now(), d.ID, d.EventID, d.Type, d.Attempt, o.Status, o.Error, took.Milliseconds(), s.State}
	if l.asJSON {
		return l.showJSON(string(encodeJSON(f)))
	}
	answer := f.Error
	if answer == "" {
		answer = fmt.Sprint(f.Status)
	}
	if f.Type == "" {
		f.Type = "-"
	}
	_, err := fmt.Fprintln(l.out, printable(fmt.Sprintf("%s  %s  %s  %s  %d ms  %s",
		f.At.Format(time.TimeOnly), f.ID, f.Type, answer, f.Millis, fates[f.State])))
	return err
}
