package cli

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/signature"
)

func sendCommand() *cobra.Command {
	var flags messageFlags
	var publicURL string
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "send --provider P --secret-env NAME --url URL BODY_FILE",
		Short: "Sign a body as a provider would, and post it",
		Long: `Sign a body as a provider would and post it, to test a receiver. It prints the answer,
and succeeds only on a 2xx. Redirects are not followed, as providers do not follow them.`,
		Example: `  hooklab send --provider github --secret-env GITHUB_SECRET --type push \
    --url http://127.0.0.1:8787/hooks/github push.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			target, err := url.Parse(flags.url)
			if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
				return usagef("--url must be an http:// or https:// URL")
			}
			m, err := flags.message(cmd, args[0])
			if err != nil {
				return err
			}
			m.ID, m.URL = cmp.Or(m.ID, rand.Text()), cmp.Or(publicURL, m.URL)
			signed, err := flags.sign(cmd, m)
			if err != nil {
				return err
			}
			if u, err := url.Parse(signed.URL); err == nil && signed.URL != m.URL {
				target.RawQuery = u.RawQuery
			}
			return postSigned(cmd, target.String(), m, signed, timeout)
		},
	}
	flags.register(cmd, "where to send it")
	cmd.Flags().StringVar(&publicURL, "public-url", "", "the URL to sign, if the receiver is known by another than --url")
	cmd.Flags().DurationVar(&timeout, "timeout", 15*time.Second, "how long to wait for the answer")
	_ = cmd.MarkFlagRequired("url") // it was just defined
	return cmd
}

func postSigned(cmd *cobra.Command, target string, m signature.Message, signed signature.Signed, timeout time.Duration) error {
	req, err := http.NewRequestWithContext(cmd.Context(), m.Method, target, bytes.NewReader(signed.Body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", m.ContentType)
	// The user's headers come last, so that a test can spoil a signature on purpose.
	setHeaders(setHeaders(req.Header, signed.Headers), m.Headers)
	req.Close = true
	client := http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	redactor := redact.New(nil)
	resp, err := client.Do(req)
	if err != nil {
		return errors.New(redactor.Text(err.Error()))
	}
	defer resp.Body.Close()
	out := cmd.OutOrStdout()
	fmt.Fprintln(out, resp.StatusCode, http.StatusText(resp.StatusCode))
	for _, name := range []string{"Location", "Retry-After", "Hooklab-Event-Id", "Hooklab-Duplicate"} {
		if value := resp.Header.Get(name); value != "" {
			fmt.Fprintf(out, "%s: %s\n", name, redactor.Text(value))
		}
	}
	// The status is the verdict, so a body that breaks off is shown as far as it came.
	if reply, _ := io.ReadAll(io.LimitReader(resp.Body, redact.MaxExcerpt)); len(reply) > 0 {
		fmt.Fprintln(out, redactor.Excerpt(resp.Header.Get("Content-Type"), bytes.TrimSpace(reply)))
	}
	if resp.StatusCode/100 != 2 {
		return errReported
	}
	return nil
}
