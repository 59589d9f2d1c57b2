package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/demo"
)

func demoCommand() *cobra.Command {
	o := demo.Options{Beat: 500 * time.Millisecond}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a throwaway gateway with traffic to look at",
		Long: `Run a throwaway gateway among pretend providers, a publisher and flaky receivers, all on loopback.
Its console soon shows a forged request refused, a duplicate dropped, a retry succeeding, a circuit
opening and a dead letter to recover. It reads none of your settings, and Ctrl-C removes all that it stored.`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&o.Listen, "listen", "", "the `address` to listen on (default "+defaultListen+", or a free port if that is taken)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		if o.Log = cmd.ErrOrStderr(); o.Listen == "" {
			o.Listen = usualOrFreeAddress(ctx)
		}
		d, err := demo.Start(ctx, o)
		if err != nil {
			return err
		}
		portal, err := d.PortalLink(ctx)
		if out := cmd.OutOrStdout(); err == nil {
			fmt.Fprintf(out, "The HookLab demo is listening on %s\n\n  Console      %s\n  Admin token  %s\n  Portal       %s\n\nCtrl-C stops it and removes its data.\n\n",
				d.LocalURL(), d.SignInLink(), d.AdminToken, portal)
			d.Play(ctx, out)
			select {
			case <-ctx.Done():
			case err = <-d.Failed():
			}
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		return cmp.Or(err, d.Stop(ctx))
	}
	return cmd
}

func usualOrFreeAddress(ctx context.Context) string {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", defaultListen)
	if err != nil || socket.Close() != nil {
		return "127.0.0.1:0"
	}
	return defaultListen
}
