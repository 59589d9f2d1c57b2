package cli

import (
	"bytes"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/doctor"
	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/internal/report"
	"github.com/hooklab/hooklab/signature"
)

func reportCommand() *cobra.Command {
	var flags requestFlags
	var output string
	var sensitive []string
	cmd := &cobra.Command{
		Use:   "report --provider P --secret-env NAME (BODY_FILE | --request FILE | --har FILE)",
		Short: "Write a request and its verdict as one redacted HTML page",
		Long: `Write a request, its verdict and the doctor's finding as one self-contained HTML page.
Signatures, credentials and values with sensitive names are redacted. It succeeds
whatever the verdict is.`,
		Example: `  hooklab report --provider stripe --secret-env STRIPE_SECRET --request saved.http --out report.html`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, r, err := flags.load(cmd, args)
			if err != nil {
				return err
			}
			now := flags.now(cmd)
			verdict := doctor.Judge(c, r, now)
			var page bytes.Buffer
			if err := (report.Report{Verdict: verdict, Request: withoutCredentials(c, r), At: now, Sensitive: sensitive}).Write(&page); err != nil {
				return err
			}
			if output != "" {
				return os.WriteFile(output, page.Bytes(), 0o600)
			}
			_, err = page.WriteTo(cmd.OutOrStdout())
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVarP(&output, "out", "o", "", "the file to write (default standard output)")
	cmd.Flags().StringSliceVar(&sensitive, "redact", nil, "more words that make a name sensitive")
	return cmd
}

// withoutCredentials masks the providers' credential headers, whatever their names, and the secrets wherever they stand.
func withoutCredentials(c signature.Config, r signature.Request) signature.Request {
	const shortest = 6 // anything shorter would match by chance
	var pairs []string
	for _, secret := range append([]string{c.VerificationToken}, c.Secrets...) {
		if secret = strings.Trim(secret, " \t\r\n\"'"); len(secret) >= shortest {
			pairs = append(pairs, secret, strings.Repeat("*", len(secret)))
		}
	}
	scrub := strings.NewReplacer(pairs...).Replace
	header := http.Header{}
	for name, values := range r.Header {
		header[name] = []string{scrub(strings.Join(values, ", "))}
	}
	for _, name := range signature.CredentialHeaders(c) {
		if header[name] != nil {
			header.Set(name, redact.Mask)
		}
	}
	return doctor.NewRequest(r.Method, scrub(r.URL), header, []byte(scrub(string(r.Body.Raw))))
}
