package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/catalog"
)

// contractVersionCommands work on the contracts of a running gateway.
func contractVersionCommands() []*cobra.Command {
	sources := completeFrom("sources", "name")
	list := listing{
		path: "sources/%s/contracts", columns: []string{"type", "version", "headers", "max_bytes", "from_file", "created_at", "description"},
		filters: []filter{{name: "type", usage: "only for this event type"}},
	}.command(onOne("sources", "name", "list", "List the versions of a source's contracts"))
	list.Use = "list SOURCE"

	add := &cobra.Command{
		Use: "add SOURCE TYPE CONTRACT_FILE", Short: "Register the next version of a contract",
		Long: "Register the next version of an event type's contract.\n\n" + contractFileHelp, Args: cobra.ExactArgs(3), ValidArgsFunction: sources,
	}
	force := add.Flags().Bool("force", false, "register it even if it may refuse events that the last version accepts")
	remote(add, func(g *gateway, args []string) error {
		version, err := readContractVersion(args[2])
		if err != nil {
			return err
		}
		version.Type = args[1]
		return g.send(http.MethodPost, apiPath("sources/%s/contracts", args[0]), catalog.NewContract{ContractSpec: version, Force: *force})
	})

	remove := remote(&cobra.Command{
		Use: "delete SOURCE TYPE", Short: "Remove every version of a contract", Args: cobra.ExactArgs(2), ValidArgsFunction: sources,
	}, func(g *gateway, args []string) error {
		return g.send(http.MethodDelete, apiPath("sources/%s/contracts/%s", args...), nil)
	})
	return []*cobra.Command{list, add, remove}
}
