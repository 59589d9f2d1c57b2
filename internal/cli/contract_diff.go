package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/contract"
)

func contractDiffCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff OLD_FILE NEW_FILE",
		Short: "Say whether a new version accepts every event that the old one does",
		Long:  "Diff exits with 1, and gives the reasons, where the API would answer 409.\n\n" + contractFileHelp,
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			old, _, err := readContract(args[0])
			if err != nil {
				return err
			}
			next, _, err := readContract(args[1])
			if err != nil {
				return err
			}
			breaks := contract.Diff(old, next)
			if asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
					Compatible bool             `json:"compatible"`
					Breaks     []contract.Break `json:"breaks,omitempty"`
				}{breaks == nil, breaks})
			} else {
				printContractVerdict(cmd.OutOrStdout(), args[1], "compatible", contract.Refusal(breaks))
			}
			if err == nil && breaks != nil {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	return cmd
}
