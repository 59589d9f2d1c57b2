package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/pipeline"
	"github.com/hooklab/hooklab/signature"
)

func receiveCommand() *cobra.Command {
	var scheme schemeFlags
	var address string
	cmd := &cobra.Command{
		Use:   "receive --secret-env NAME",
		Short: "Stand in for an endpoint: verify each delivery and print it",
		Long: `Stand in for an endpoint until interrupted. A delivery with a good signature gets a 2xx, and its
type and body are printed, unredacted. Any other gets 401, and the reason is printed.`,
		Example: `  hooklab receive --secret-env ENDPOINT_SECRET`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := scheme.config()
			if err != nil {
				return err
			}
			verifier, err := signature.NewVerifier(config)
			if err != nil {
				return usageError{err}
			}
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", address)
			if err != nil {
				return fmt.Errorf("%w: choose another address with --listen", err)
			}
			out := log.New(cmd.OutOrStdout(), "", 0)
			out.Printf("Receiving on http://%s", listener.Addr())
			server := &http.Server{Handler: printDeliveries(verifier, out), ReadTimeout: time.Minute}
			defer context.AfterFunc(cmd.Context(), func() { server.Close() })()
			if err := server.Serve(listener); cmd.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&scheme.secretEnvs, "secret-env", nil, "the variable that holds the endpoint's secret")
	flags.StringVar(&scheme.provider, "provider", "standard-webhooks", "the endpoint's sign_as, if it has one")
	flags.StringVar(&address, "listen", "127.0.0.1:9090", "the `address` to listen on")
	_ = cmd.MarkFlagRequired("secret-env") // it was just defined
	return cmd
}

func printDeliveries(verifier *signature.Verifier, out *log.Logger) http.Handler {
	options := pipeline.Options{OnError: func(_ *http.Request, err error) { out.Print("refused ", printable(err.Error())) }}
	return pipeline.Middleware(verifier, options)(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the middleware holds it in memory
		out.Print("verified ", printable(cmp.Or(r.Header.Get("Hooklab-Event-Type"), "-")+" "+strings.TrimSpace(string(body))))
	}))
}
