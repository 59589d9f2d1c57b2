package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release. Otherwise Go derives one from the clone's tag or commit.
var version string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), describeBuild())
			return err
		},
	}
}

func describeBuild() string {
	return fmt.Sprintf("hooklab %s (%s, %s/%s)", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func buildVersion() string {
	var derived string
	if info, ok := debug.ReadBuildInfo(); ok {
		derived = strings.TrimPrefix(strings.Trim(info.Main.Version, "()"), "v")
	}
	return cmp.Or(version, derived, "devel")
}
