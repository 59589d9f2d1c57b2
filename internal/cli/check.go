package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/config"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE",
		Short: "Check a config file",
		Long: "Check lists every mistake in a config file, each with its line. It reads the\n" +
			"variables and files that hold the secrets, and uses no database or network.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := config.Load(args[0], os.LookupEnv)
			if err != nil {
				return reportConfigError(cmd, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %s, %s, %s, %s\n", args[0], counted(len(file.Sources), "source"),
				counted(len(file.Endpoints), "endpoint"), counted(len(file.Routes), "route"), counted(len(file.Contracts), "contract"))
			return nil
		},
	}
}

// reportConfigError prints mistakes as a compiler would, so that editors and CI can link to their lines.
func reportConfigError(cmd *cobra.Command, err error) error {
	wrong, ok := errors.AsType[*config.Error](err)
	if !ok {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%v\n%s\n", wrong, counted(len(wrong.Mistakes), "mistake"))
	return errReported
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
