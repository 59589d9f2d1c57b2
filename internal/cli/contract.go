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
	cmd := &cobra.Command{Use: "contract", Aliases: []string{"contracts"}, Short: "Check events and schema changes offline, and register contracts"}
	cmd.AddCommand(contractCheckCommand(), contractDiffCommand())
	cmd.AddCommand(contractVersionCommands()...)
	return cmd
}

// readContract gives a file's Spec and its compiled form.
func readContract(path string) (spec contract.Spec, compiled *contract.Contract, err error) {
	version, err := readContractVersion(path)
	if err != nil {
		return spec, nil, err
	}
	if spec, err = version.Rules(); err == nil {
		compiled, err = contract.Compile(spec)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return spec, compiled, err
}

func readContractVersion(path string) (version catalog.ContractSpec, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return version, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	has := func(field string) bool { return payload.Parse(text).Child(payload.Step{Key: field}).Exists() }
	if has("schema") || has("headers") || has("max_bytes") { // none is a JSON Schema keyword
		err = json.Unmarshal(text, &version)
	} else {
		version.Schema, err = text, payload.Validate(text)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return version, err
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
