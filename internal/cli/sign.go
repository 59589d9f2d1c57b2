package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/doctor"
	"github.com/hooklab/hooklab/signature"
)

func signCommand() *cobra.Command {
	var flags messageFlags
	var bodyOut string
	cmd := &cobra.Command{
		Use:   "sign --provider P --secret-env NAME BODY_FILE",
		Short: "Print the headers with which a provider would sign a body",
		Long: `Print the headers with which a provider would sign a body, one "Name: value" a line.
BODY_FILE is signed byte for byte; - is standard input.

Feishu encrypts the body, and Linear puts the time in it: --body-out does that too.
Mailgun has no header, so without --body-out the signed body is printed.`,
		Example: `  hooklab sign --provider stripe --secret-env STRIPE_SECRET event.json > headers
  curl -H @headers --json @event.json http://127.0.0.1:3000/stripe`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := flags.message(cmd, args[0])
			if err != nil {
				return err
			}
			m.Verbatim = bodyOut == ""
			signed, err := flags.sign(cmd, m)
			if err != nil {
				return err
			}
			for _, h := range append(m.Headers, signed.Headers...) {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", h.Name, h.Value)
			}
			if signed.URL != m.URL {
				fmt.Fprintln(cmd.ErrOrStderr(), "The signature is for this URL, which now holds the body's hash:", signed.URL)
			}
			switch {
			case bodyOut != "":
				return os.WriteFile(bodyOut, signed.Body, 0o600)
			case !bytes.Equal(signed.Body, m.Body):
				_, err = cmd.OutOrStdout().Write(signed.Body)
			case flags.provider == "linear":
				fmt.Fprintln(cmd.ErrOrStderr(), "Linear's time is the body's webhookTimestamp, which was left as it is. --body-out sets it.")
			}
			return err
		},
	}
	flags.register(cmd, "the webhook's public URL, for the providers that sign it")
	cmd.Flags().StringVar(&bodyOut, "body-out", "", "write the body as the provider would send it to this file, and sign that")
	return cmd
}

// messageFlags describe a message to sign.
type messageFlags struct {
	schemeFlags
	id, eventType string
}

func (f *messageFlags) register(cmd *cobra.Command, urlHelp string) {
	f.schemeFlags.register(cmd, urlHelp)
	cmd.Flags().StringVar(&f.id, "id", "", "the event's id, for the providers that put it in a header")
	cmd.Flags().StringVar(&f.eventType, "type", "", "the event's type, for the providers that put it in a header")
}

func (f *messageFlags) message(cmd *cobra.Command, bodyFile string) (m signature.Message, err error) {
	m = signature.Message{ID: f.id, Type: f.eventType, Method: cmp.Or(f.method, http.MethodPost), URL: f.url}
	if m.Headers, err = f.headerList(); err != nil {
		return m, err
	}
	m.Body, err = readExactly(cmd, bodyFile)
	m.ContentType = cmp.Or(setHeaders(http.Header{}, m.Headers).Get("Content-Type"), doctor.GuessContentType(m.Body))
	return m, err
}

func (f *messageFlags) sign(cmd *cobra.Command, m signature.Message) (signature.Signed, error) {
	c, err := f.config()
	if err != nil {
		return signature.Signed{}, err
	}
	if err := requireURL(c, m.URL); err != nil {
		return signature.Signed{}, err
	}
	signer, err := signature.NewSigner(c)
	if err != nil {
		return signature.Signed{}, err
	}
	return signer.Sign(m, f.now(cmd))
}

func requireURL(c signature.Config, url string) error {
	if v, err := signature.NewVerifier(c); err == nil && v.SignsURL() && url == "" {
		return usagef("%s signs the URL: give --url", c.Provider)
	}
	return nil
}

func setHeaders(header http.Header, list []signature.Header) http.Header {
	for _, h := range list {
		header.Set(h.Name, h.Value)
	}
	return header
}
