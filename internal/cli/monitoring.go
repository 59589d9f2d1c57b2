package cli

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"
)

func healthCommand() *cobra.Command {
	return withSubcommands(listing{
		path: "health", filters: []filter{consumerFilter, pausedFilter()},
		columns: []string{"endpoint", "status", "circuit", "backlog", "oldest_age_seconds", "dead_letters", "slo.success_rate", "slo.latency_ms.p99"},
	}, "health", "Say how each endpoint is doing")
}

func alertsCommand() *cobra.Command {
	return withSubcommands(listing{path: "alerts", columns: []string{"since", "kind", "endpoint", "source", "consumer", "cause"}}, "alerts", "List open alerts")
}

func sloCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "slo [ENDPOINT]", Short: "Show the success rate and latency of the tenant, or of an endpoint",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeFrom("endpoints", "name"),
	}
	window := cmd.Flags().String("window", "24h", "1h, 6h, 24h, 7d or 30d")
	return remote(cmd, func(g *gateway, args []string) error {
		query := url.Values{"window": {*window}, "endpoint": args}
		return g.send(http.MethodGet, "slo?"+query.Encode(), nil)
	})
}

func refusalsCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "refusals SOURCE", Short: "List a source's recent refusals, and why their signatures failed",
		Args: cobra.ExactArgs(1), ValidArgsFunction: completeFrom("sources", "name"),
	}, func(g *gateway, args []string) error {
		list, err := g.call(http.MethodGet, apiPath("sources/%s/refusals", args...), nil)
		if err != nil {
			return err
		}
		return g.showList(list.Get("items").Array(), "", "at", "code", "count", "size", "finding.code", "finding.detail")
	})
}
