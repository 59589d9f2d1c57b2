package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/contract"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

const contractFileHelp = `A contract file is a JSON Schema, or the JSON that the API takes:
{"schema": {…}, "headers": ["X-Trace"], "max_bytes": "64KiB"}.`

func contractCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "contract", Short: "Check events and schema changes against contracts, offline"}
	cmd.AddCommand(contractCheckCommand(), contractDiffCommand())
	return cmd
}

// readContract gives a file's Spec and its compiled form.
func readContract(path string) (spec contract.Spec, compiled *contract.Contract, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return spec, nil, err
	}
	if spec, err = parseContract(bytes.TrimPrefix(text, []byte("\uFEFF"))); err == nil {
		compiled, err = contract.Compile(spec)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return spec, compiled, err
}

func parseContract(text []byte) (contract.Spec, error) {
	has := func(field string) bool { return payload.Parse(text).Child(payload.Step{Key: field}).Exists() }
	if !has("schema") && !has("headers") && !has("max_bytes") { // none is a JSON Schema keyword
		return contract.Spec{Schema: text}, payload.Validate(text)
	}
	var version catalog.ContractSpec
	if err := json.Unmarshal(text, &version); err != nil {
		return contract.Spec{}, err
	}
	return version.Rules()
}

// printContractVerdict prints a line for a good result, or one for each mistake of a bad one.
func printContractVerdict(out io.Writer, subject, good string, err error) {
	p, refused := errors.AsType[*problem.Error](err)
	if !refused {
		fmt.Fprintf(out, "%s: %s\n", subject, good)
		return
	}
	fmt.Fprintf(out, "%s: %s\n", subject, p.Detail)
	for _, m := range p.Errors {
		fmt.Fprintf(out, "  %s: %s\n", m.Path, m.Detail)
	}
}
