package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/signature"
)

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen [discord | sendgrid]",
		Short: "Print a new signing secret, or a key pair for testing",
		Long: `Print a new whsec_ secret, for an endpoint or for any provider that shares one.
For discord or sendgrid, print a private key for sign and send, and its public key for the receiver.`,
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"discord", "sendgrid"},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), signature.NewSecret())
				return err
			}
			private, public := signature.NewKeys(args[0])
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "PRIVATE_KEY=%s\nPUBLIC_KEY=%s\n", private, public)
			return err
		},
	}
}
