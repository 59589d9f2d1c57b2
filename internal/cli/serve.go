package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/server"
)

const (
	defaultConfig = "hooklab.yaml"
	defaultListen = "127.0.0.1:8787"
	defaultDB     = ".hooklab/hooklab.db"
	// drainTime outlasts the default request timeout, and ends before systemd or Kubernetes lose patience.
	drainTime = 20 * time.Second
	// minHeap is never touched, so it takes no memory. It spares a small heap a collection every few milliseconds.
	minHeap = 32 << 20
)

func serveCommand() *cobra.Command {
	var o server.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: "Run the gateway. SIGHUP reloads the config file and the TLS certificate; SIGTERM or Ctrl-C drains and exits.\n\n" +
			"HOOKLAB_CONFIG, HOOKLAB_LISTEN, HOOKLAB_DB, HOOKLAB_LOG_LEVEL, HOOKLAB_TLS_CERT and HOOKLAB_TLS_KEY\nstand in for the flags.",
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Config, "config", "", "the config `file` (default "+defaultConfig+", if there is one)")
	flags.StringVar(&o.Listen, "listen", "", "the `address` to listen on (default "+defaultListen+")")
	flags.StringVar(&o.DB, "db", "", "a SQLite `file`, or a postgres:// URL (default "+defaultDB+")")
	flags.StringVar(&o.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `file`")
	flags.StringVar(&o.TLSKey, "tls-key", "", "the PEM `file` with the certificate's key")
	level := flags.String("log-level", "", "debug, info, warn or error (default info)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := o.Level.UnmarshalText([]byte(cmp.Or(*level, os.Getenv("HOOKLAB_LOG_LEVEL"), "info"))); err != nil {
			return usagef("the log level must be debug, info, warn or error")
		}
		o.Listen = cmp.Or(o.Listen, os.Getenv("HOOKLAB_LISTEN"), defaultListen)
		o.DB = cmp.Or(o.DB, os.Getenv("HOOKLAB_DB"), defaultDB)
		o.Config = cmp.Or(o.Config, os.Getenv("HOOKLAB_CONFIG"))
		if _, err := os.Stat(defaultConfig); o.Config == "" && err == nil {
			o.Config = defaultConfig
		}
		o.TLSCert, o.TLSKey = cmp.Or(o.TLSCert, os.Getenv("HOOKLAB_TLS_CERT")), cmp.Or(o.TLSKey, os.Getenv("HOOKLAB_TLS_KEY"))
		if (o.TLSCert == "") != (o.TLSKey == "") {
			return usagef("give both --tls-cert and --tls-key, or neither")
		}
		o.Getenv, o.Log, o.Version = os.LookupEnv, cmd.ErrOrStderr(), buildVersion()
		return serve(cmd.Context(), o, cmd.OutOrStdout())
	}
	return cmd
}

func serve(ctx context.Context, o server.Options, out io.Writer) error {
	defer runtime.KeepAlive(make([]byte, minHeap))
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)

	s, err := server.Start(ctx, o)
	if err != nil {
		return err
	}
	defer limitMemory(s.Catalog.Len)()
	greet(out, s, o)
	for err == nil && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case err = <-s.Failed():
		case <-reload:
			if o.TLSCert != "" {
				logReload(s.Log, "the certificate", o.TLSCert, s.LoadCertificate())
			}
			if o.Config != "" || o.TLSCert == "" {
				logReload(s.Log, "the config file", o.Config, s.Reload(ctx))
			}
		}
	}

	stop() // a second signal now ends the process at once
	s.Log.Info("draining")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	return cmp.Or(err, s.Stop(ctx))
}

func logReload(log *slog.Logger, what, file string, err error) {
	if err != nil {
		log.Error(what+" was not reloaded, and the old one stays in use", "error", err)
	} else {
		log.Info(what+" was reloaded", "file", file)
	}
}

func greet(out io.Writer, s *server.Server, o server.Options) {
	fmt.Fprintf(out, "HookLab is listening on %s\n", s.Origin())
	// Anywhere but on a terminal, the link would end up in a log.
	if isTerminal(out) {
		fmt.Fprintf(out, "  Console      %s (signs you in once)\n", s.SignInLink())
	}
	fmt.Fprintf(out, "  Admin token  %s\n", cmp.Or(s.Admin.File, "$"+server.AdminTokenVariable))
	fmt.Fprintf(out, "  Config file  %s\n", cmp.Or(o.Config, "none: write "+defaultConfig+" and restart, or use the API"))
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
