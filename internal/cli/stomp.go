package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

func stompCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stomp",
		Short: "Send to and receive from a STOMP broker",
	}
	cmd.AddCommand(stompSendCommand(), stompSubscribeCommand())
	return cmd
}

const stompCredentialsHelp = "\n\nCredentials come from STOMP_LOGIN and STOMP_PASSCODE."

// stompFlags is what send and subscribe share.
type stompFlags struct {
	url, destination, version, host string
	ca, cert, key                   string
	headerLines                     []string
	maxBody                         int
	timeout                         time.Duration

	header stomp.Header // headerLines, parsed by check
}

func (f *stompFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.url, "url", "", "the broker: stomp://, stomp+tls://, ws:// or wss:// (required)")
	flags.StringVar(&f.destination, "destination", "", "such as /queue/jobs (required)")
	flags.StringVar(&f.version, "version", "", "1.0, 1.1 or 1.2 (default: the highest that the broker has)")
	flags.StringVar(&f.host, "host", "/", "the broker's virtual host")
	flags.StringVar(&f.ca, "ca", "", "trust only the authorities in this PEM `file`")
	flags.StringVar(&f.cert, "cert", "", "present the client certificate in this PEM `file`")
	flags.StringVar(&f.key, "key", "", "the PEM `file` with the key of --cert")
	flags.StringArrayVar(&f.headerLines, "header", nil, "add a header, as `'Name: value'`; may be repeated")
	flags.IntVar(&f.maxBody, "max-body", frame.DefaultMaxBody, "the largest body, in `bytes`")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Second, "how long to wait for each answer of the broker")
}

// check finds wrong usage. It reads no file.
func (f *stompFlags) check() error {
	if f.url == "" || f.destination == "" {
		return usagef("give --url and --destination")
	}
	u, err := stomp.ParseURL(f.url)
	switch {
	case err != nil:
		return usagef("--url: %w", err)
	case u.User != nil:
		return usagef("--url has credentials, which other users of this machine can see; set STOMP_LOGIN and STOMP_PASSCODE")
	case f.version != "" && !stomp.Version(f.version).Valid():
		return usagef("--version is %q; choose 1.0, 1.1 or 1.2", f.version)
	case (f.cert == "") != (f.key == ""):
		return usagef("give --cert and --key together")
	case f.ca+f.cert != "" && u.Scheme != "stomp+tls" && u.Scheme != "wss":
		return usagef("%s:// is not encrypted, so certificates would go unused; use stomp+tls:// or wss://", u.Scheme)
	case f.maxBody <= 0 || f.maxBody > 1<<30:
		return usagef("--max-body must be from 1 to %d", 1<<30)
	case f.timeout <= 0:
		return usagef("--timeout must be above zero")
	}
	for _, line := range f.headerLines {
		name, value, ok := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return usagef("--header %q is not 'Name: value'", line)
		}
		f.header.Add(name, strings.TrimLeft(value, " "))
	}
	return nil
}

func (f *stompFlags) dial(ctx context.Context) (*stomp.Conn, error) {
	config, err := f.tlsConfig()
	if err != nil {
		return nil, err
	}
	opts := stomp.Options{
		Login: os.Getenv("STOMP_LOGIN"), Passcode: os.Getenv("STOMP_PASSCODE"), Host: f.host,
		TLS: config, DialTimeout: f.timeout, Limits: stomp.Limits{MaxBody: f.maxBody},
	}
	if f.version != "" {
		opts.Versions = []stomp.Version{stomp.Version(f.version)}
	}
	return stomp.Dial(ctx, f.url, opts)
}

func (f *stompFlags) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if f.ca != "" {
		authorities, err := os.ReadFile(f.ca)
		if err != nil {
			return nil, fmt.Errorf("--ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--ca: %s has no certificate; save it as PEM, with no byte-order mark", f.ca)
		}
	}
	if f.cert != "" {
		pair, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return nil, fmt.Errorf("--cert and --key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// patiently runs one wait for the broker within --timeout.
func (f *stompFlags) patiently(ctx context.Context, wait func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, stompTimeout(f.timeout))
	defer cancel()
	return wait(ctx)
}

type stompTimeout time.Duration

func (t stompTimeout) Error() string {
	return fmt.Sprintf("the broker did not answer in %v (--timeout)", time.Duration(t))
}
