package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/doctor"
	"github.com/hooklab/hooklab/signature"
)

func verifyCommand() *cobra.Command {
	var flags requestFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify --provider P --secret-env NAME (BODY_FILE | --request FILE | --har FILE)",
		Short: "Verify a request's signature, and say why if it fails",
		Long: `Verify a request's signature. If it fails, the doctor tries the usual mistakes and
names the one that makes it match. It never prints a secret or a valid signature.`,
		Example: `  hooklab verify --provider github --secret-env GITHUB_SECRET \
    --header 'X-Hub-Signature-256: sha256=…' push.json
  hooklab verify --provider stripe --secret-env STRIPE_SECRET --at 1790000000 --request saved.http`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, r, err := flags.load(cmd, args)
			if err != nil {
				return err
			}
			verdict := doctor.Judge(c, r, flags.now(cmd))
			verdict.Fix = flags.advise(cmd, verdict, r)
			if asJSON {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetEscapeHTML(false)
				err = encoder.Encode(verdict)
			} else {
				printSignatureVerdict(cmd.OutOrStdout(), verdict)
			}
			if !verdict.Valid {
				return errReported
			}
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	return cmd
}

func printSignatureVerdict(out io.Writer, v doctor.Verdict) {
	switch {
	case v.Handshake:
		fmt.Fprintln(out, "valid: a handshake, not an event")
	case v.Valid:
		fmt.Fprintln(out, "valid")
		for _, fact := range [][2]string{{"type", v.Type}, {"id", v.ID}} {
			if fact[1] != "" {
				fmt.Fprintf(out, "  %-5s %q\n", fact[0], fact[1])
			}
		}
	default:
		fmt.Fprintf(out, "invalid: %s\n  cause   %s\n", v.Code, v.Detail)
		if v.Explained() {
			fmt.Fprintf(out, "  doctor  %s: %s\n", v.Finding.Code, v.Finding.Detail)
		}
		fmt.Fprintf(out, "  fix     %s\n", v.Fix)
	}
}

// requestFlags describe a request to verify.
type requestFlags struct {
	schemeFlags
	raw, har  string
	entry     int
	tolerance time.Duration
}

func (f *requestFlags) register(cmd *cobra.Command) {
	f.untrimmed = true
	f.schemeFlags.register(cmd, "the webhook's public URL, for the providers that sign it")
	cmd.Flags().StringVar(&f.raw, "request", "", "a saved raw HTTP request, in place of BODY_FILE")
	cmd.Flags().StringVar(&f.har, "har", "", "a HAR file, in place of BODY_FILE")
	cmd.Flags().IntVar(&f.entry, "entry", 0, "which of the HAR file's requests, from 1 (default the only one with a body)")
	cmd.Flags().DurationVar(&f.tolerance, "tolerance", 0, "how far from now the timestamp may be (default the provider's)")
	cmd.MarkFlagsMutuallyExclusive("request", "har")
}

// advise gives the verdict's fix, in terms of the flags where those are at fault.
func (f *requestFlags) advise(cmd *cobra.Command, v doctor.Verdict, r signature.Request) string {
	if v.Code == signature.CodeMissing && f.raw+f.har == "" {
		if saved, err := doctor.ParseSaved(r.Body.Raw, 0); err == nil && len(saved.Header) > 0 {
			return "The file holds a whole request, not just its body: give it as --request FILE or --har FILE."
		}
	}
	if v.Code == signature.CodeStale && !cmd.Flags().Changed("at") {
		return v.Fix + " --at gives the time, and --tolerance a wider limit."
	}
	return v.Fix
}

// load reads the request. --url, --method and --header replace what a saved one says.
func (f *requestFlags) load(cmd *cobra.Command, args []string) (c signature.Config, r signature.Request, err error) {
	path := cmp.Or(f.raw, f.har)
	if (path == "") == (len(args) == 0) {
		return c, r, usagef("give one of BODY_FILE, --request and --har")
	}
	if c, err = f.config(); err != nil {
		return c, r, err
	}
	c.Tolerance = f.tolerance
	headers, err := f.headerList()
	if err != nil {
		return c, r, err
	}
	body, err := readExactly(cmd, append(args, path)[0])
	if err != nil {
		return c, r, err
	}
	r.Header = http.Header{}
	if path != "" {
		if r, err = doctor.ParseSaved(body, f.entry); err != nil {
			return c, r, fmt.Errorf("%s: %w", path, err)
		}
		body = r.Body.Raw
	}
	r = doctor.NewRequest(cmp.Or(f.method, r.Method, http.MethodPost), cmp.Or(f.url, r.URL), setHeaders(r.Header, headers), body)
	return c, r, requireURL(c, r.URL)
}
