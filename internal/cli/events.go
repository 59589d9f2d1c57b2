package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hooklab/hooklab/internal/manage"
)

var (
	sourceFilter   = filter{name: "source", usage: "only from this source"}
	endpointFilter = filter{name: "endpoint", usage: "only to this endpoint"}
	consumerFilter = filter{name: "consumer", usage: "only this customer's"}
	typeFilter     = filter{name: "type", usage: "only this event type, or a pattern such as order.*"}
)

// withSubcommands gives a list's own command the subcommands list and more, so that the bare noun lists too.
func withSubcommands(l listing, use, short string, more ...*cobra.Command) *cobra.Command {
	cmd := l.command(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs})
	cmd.AddCommand(l.command(&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List " + use + ", newest first", Args: cobra.NoArgs}))
	cmd.AddCommand(more...)
	return cmd
}

// onOne starts a command whose one argument is the name or id of an item in a list.
func onOne(list, field, verb, short string) *cobra.Command {
	return &cobra.Command{Use: verb + " " + strings.ToUpper(field), Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: completeFrom(list, field)}
}

func eventsCommand() *cobra.Command {
	return withSubcommands(listing{
		path: "events", columns: []string{"id", "received_at", "source", "consumer", "type", "state", "size"},
		filters: []filter{
			sourceFilter, consumerFilter, typeFilter, {name: "key", usage: "only with this Idempotency-Key, or this id of the sender's"},
			{name: "q", usage: "only with these words in the id, type, key, source, consumer or redacted body"},
			{"state", "only those that are", []string{"accepted", "rejected", "discarded", "erased"}},
		},
	}, "events", "List and read a gateway's events",
		remote(onOne("events", "id", "get", "Show an event, redacted, and its deliveries"), func(g *gateway, args []string) error {
			return g.showDetail(apiPath("events/%s", args...), "deliveries", url.Values{"event_id": args}, "id", "endpoint", "state", "attempts", "cause")
		}))
}

func deliveriesCommand() *cobra.Command {
	attemptColumns := []string{"number", "at", "outcome", "status", "duration_ms", "cause", "detail", "excerpt"}
	return withSubcommands(listing{
		path: "deliveries", columns: []string{"id", "created_at", "endpoint", "type", "state", "attempts", "cause", "next_attempt_at"},
		filters: []filter{
			sourceFilter, endpointFilter, consumerFilter, typeFilter, {name: "event-id", usage: "only of this event"},
			{name: "cause", usage: "only dead letters with this cause, such as http_500"},
			{"state", "only those that are", []string{"pending", "in_flight", "delivered", "dead", "cancelled"}},
		},
	}, "deliveries", "List and read a gateway's deliveries",
		remote(onOne("deliveries", "id", "get", "Show a delivery, redacted, and its attempts"), func(g *gateway, args []string) error {
			return g.showDetail(apiPath("deliveries/%s", args...), apiPath("deliveries/%s/attempts", args...), url.Values{}, attemptColumns...)
		}),
		remote(onOne("deliveries", "id", "attempts", "List a delivery's attempts"), func(g *gateway, args []string) error {
			attempts, _, err := g.list(apiPath("deliveries/%s/attempts", args...), url.Values{}, 0)
			if err != nil {
				return err
			}
			return g.showList(attempts, "", attemptColumns...)
		}))
}

// showDetail prints an event or a delivery. People also get a list that belongs to it, and then the body, indented.
func (g *gateway) showDetail(path, listPath string, query url.Values, columns ...string) error {
	if g.asJSON {
		return g.send(http.MethodGet, path, nil)
	}
	detail, err := g.call(http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	items, _, err := g.list(listPath, query, 0)
	if err != nil {
		return err
	}
	fields, _ := sjson.Delete(detail.Raw, "body") // fails only for a bad path
	if err := g.show(gjson.Parse(fields)); err != nil {
		return err
	}
	var body bytes.Buffer
	if raw := detail.Get("body").Raw; json.Indent(&body, []byte(printable(raw)), "", "  ") == nil {
		fmt.Fprintf(g.out, "\n%s\n", &body)
	}
	fmt.Fprintln(g.out)
	return g.table(items, columns...)
}

func retryCommand() *cobra.Command {
	return remote(onOne("deliveries", "id", "retry", "Send a dead or pending delivery now, with the same id and body"),
		func(g *gateway, args []string) error {
			return g.send(http.MethodPost, apiPath("deliveries/%s/retry", args...), nil)
		})
}

func replayCommand() *cobra.Command {
	var ask manage.Replay
	cmd := onOne("events", "id", "replay", "Plan new deliveries of an event, by today's routes")
	cmd.Flags().StringVar(&ask.Endpoint, "endpoint", "", "only to this endpoint, if a route leads there")
	return remote(cmd, func(g *gateway, args []string) error {
		return g.send(http.MethodPost, apiPath("events/%s/replay", args...), ask)
	})
}
