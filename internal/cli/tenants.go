package cli

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/catalog"
)

func tenantsCommand() *cobra.Command {
	c := collection{"/tenants", "name"}
	return withSubcommands(listing{path: c.path, columns: []string{"name", "quota", "created_at"}}, "tenants", "List and manage a gateway's tenants",
		c.action("get", http.MethodGet, "", "Show a tenant"),
		create[catalog.TenantSpec](c, "create NAME", "name", "Create a tenant, and show its first owner's token this once"),
		change[catalog.TenantSpec](c, "update", http.MethodPatch, "", "Change a tenant, as with quota.events_per_hour=10000"),
		remote(c.on("quota", "Show how much of its quota a tenant has used"), showQuota))
}

func showQuota(g *gateway, args []string) error {
	limits, err := g.call(http.MethodGet, apiPath("/tenants/%s/quota", args...), nil)
	if err != nil || g.asJSON {
		return cmp.Or(err, g.show(limits))
	}
	if len(limits.Map()) == 0 {
		_, err = fmt.Fprintln(g.out, "The tenant has no limits.")
		return err
	}
	w := g.columns()
	fmt.Fprintln(w, "QUOTA\tUSED\tLIMIT")
	for name, limit := range limits.ForEach {
		fmt.Fprintf(w, "%s\t%d\t%d\n", printable(name.Str), limit.Get("used").Int(), limit.Get("limit").Int())
	}
	return w.Flush()
}

func tokensCommand() *cobra.Command {
	c := collection{"tokens", "id"}
	return withSubcommands(listing{path: c.path, columns: []string{"id", "role", "name", "created_at"}}, c.path, "List, issue and revoke role tokens",
		create[catalog.TokenSpec](c, "create (owner | developer | viewer)", "role", "Issue a token, and show it this once"),
		change[catalog.Rotation](c, "rotate", http.MethodPost, "/rotate", "Give a token a new value; the old one works for grace=24h more"),
		c.action("revoke", http.MethodDelete, "", "Revoke a token", "delete", "rm"))
}

func auditCommand() *cobra.Command {
	return withSubcommands(listing{path: "audit", columns: []string{"at", "actor", "action", "subject", "detail"}}, "audit", "Show who changed what")
}

func whoamiCommand() *cobra.Command {
	return remote(&cobra.Command{Use: "whoami", Short: "Say whose token this is", Args: cobra.NoArgs},
		func(g *gateway, _ []string) error { return g.send(http.MethodGet, "/me", nil) })
}

func rotateKeyCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "rotate-key", Short: "Encrypt every stored secret with the new encryption key", Args: cobra.NoArgs,
		Long: `Encrypt every stored secret with the new key. First restart every node with the new key in
HOOKLAB_ENCRYPTION_KEY and the old one in HOOKLAB_OLD_ENCRYPTION_KEY. It is safe to repeat.`,
	}, func(g *gateway, _ []string) error { return g.send(http.MethodPost, "/encryption-key/rotate", nil) })
}
