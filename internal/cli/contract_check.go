package cli

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/cloudevent"
	"github.com/hooklab/hooklab/internal/contract"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

// contractVerdict is one line of contract check --json.
type contractVerdict struct {
	File  string `json:"file"`
	Valid bool   `json:"valid"`
	*problem.Error
}

func contractCheckCommand() *cobra.Command {
	var asJSON bool
	var headerLines []string
	cmd := &cobra.Command{
		Use:   "check CONTRACT_FILE [BODY_FILE...]",
		Short: "Check bodies against a contract",
		Long: "Check lists all that is wrong with each body, as the gateway's 422 would.\n" +
			"With no body it checks the contract itself. A body of - is standard input.\n\n" + contractFileHelp,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (result error) {
			header, err := sampleHeader(headerLines)
			if err != nil {
				return err
			}
			_, compiled, err := readContract(args[0])
			if err != nil {
				return err
			}
			report := func(file string, err error) {
				if err != nil {
					result = errReported
				}
				if refusal, _ := errors.AsType[*problem.Error](err); asJSON {
					_ = json.NewEncoder(cmd.OutOrStdout()).Encode(contractVerdict{file, err == nil, refusal})
				} else {
					printContractVerdict(cmd.OutOrStdout(), file, "valid", err)
				}
			}
			if len(args) == 1 {
				report(args[0], nil)
			}
			for _, file := range args[1:] {
				raw, err := readExactly(cmd, file)
				if err != nil {
					return err
				}
				report(file, checkAgainstContract(compiled, header, raw))
			}
			return result
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each verdict as a line of JSON")
	cmd.Flags().StringArrayVar(&headerLines, "header", nil, "a header of the event, as 'Name: value'")
	return cmd
}

func checkAgainstContract(c *contract.Contract, header http.Header, raw []byte) error {
	body := payload.New(raw, header.Get("Content-Type"), header.Get("Content-Encoding"), 0)
	event, err := cloudevent.Parse(header, body)
	if err != nil {
		return err
	}
	if event != nil {
		body = event.Data
	}
	return c.Check(header, body)
}
