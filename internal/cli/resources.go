package cli

import (
	"net/http"
	"slices"

	"github.com/spf13/cobra"
	"github.com/tidwall/sjson"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/manage"
)

// collection is the path of a list whose items have a name or an id.
type collection struct{ path, key string }

func (c collection) on(verb, short string) *cobra.Command { return onOne(c.path, c.key, verb, short) }

// action is a command that sends a request without a body to an item, or to something under it.
func (c collection) action(verb, method, under, short string, aliases ...string) *cobra.Command {
	cmd := c.on(verb, short)
	cmd.Aliases = aliases
	return remote(cmd, func(g *gateway, args []string) error {
		return g.send(method, apiPath(c.path+"/%s"+under, args...), nil)
	})
}

// change is action with the fields of an S for a body.
func change[S any](c collection, verb, method, under, short string) *cobra.Command {
	return withFields[S](c.on(verb, short), 1, func(g *gateway, args []string, body []byte) error {
		return g.send(method, apiPath(c.path+"/%s"+under, args...), body)
	})
}

// create is a command that adds an S to a list. Its one argument is the value of a field.
func create[S any](c collection, use, field, short string) *cobra.Command {
	return withFields[S](&cobra.Command{Use: use, Short: short}, 1, func(g *gateway, args []string, body []byte) error {
		body, err := sjson.SetBytes(body, field, args[0])
		if err != nil {
			return err
		}
		return g.send(http.MethodPost, c.path, body)
	})
}

func editCommands[S any](c collection, one string) []*cobra.Command {
	return []*cobra.Command{
		c.action("get", http.MethodGet, "", "Show "+one),
		create[S](c, "create NAME", "name", "Create "+one),
		change[S](c, "put", http.MethodPut, "", "Create or replace "+one+"; safe to repeat"),
		change[S](c, "update", http.MethodPatch, "", "Change some fields of "+one),
		c.action("delete", http.MethodDelete, "", "Delete "+one, "rm"),
	}
}

func operateCommands(c collection, one, whilePaused string) []*cobra.Command {
	return []*cobra.Command{
		c.action("pause", http.MethodPost, "/pause", "Pause "+one+", which then "+whilePaused),
		c.action("resume", http.MethodPost, "/resume", "Resume "+one),
		change[catalog.Rotation](c, "rotate", http.MethodPost, "/rotate", "Rotate the secret or token of "+one+"; the old one works for grace=24h more"),
	}
}

func pausedFilter() filter {
	return filter{"state", "only those that are", []string{"active", "paused"}}
}

func sourcesCommand() *cobra.Command {
	c := collection{"sources", "name"}
	return withSubcommands(listing{
		path: c.path, columns: []string{"name", "type", "consumer", "paused", "from_file", "created_at"},
		filters: []filter{consumerFilter, pausedFilter(), {name: "type", usage: "only of this type, such as github or application"}},
	}, c.path, "List and manage a gateway's sources",
		slices.Concat(editCommands[catalog.SourceSpec](c, "a source"), operateCommands(c, "a source", "answers 503"))...)
}

func endpointsCommand() *cobra.Command {
	c := collection{"endpoints", "name"}
	return withSubcommands(listing{
		path: c.path, columns: []string{"name", "url", "consumer", "paused", "from_file", "created_at"},
		filters: []filter{consumerFilter, pausedFilter(), {"type", "only of the kind", []string{"http", "stomp", "pull"}}},
	}, c.path, "List and manage a gateway's endpoints",
		slices.Concat(editCommands[catalog.EndpointSpec](c, "an endpoint"), operateCommands(c, "an endpoint", "keeps its events"), []*cobra.Command{
			change[manage.TestEvent](c, "test", http.MethodPost, "/test", "Send a test event to an endpoint"),
			c.action("secret", http.MethodGet, "/secret", "Show an endpoint's signing secret; the audit log records it"),
		})...)
}

func routesCommand() *cobra.Command {
	c := collection{"routes", "name"}
	return withSubcommands(listing{
		path: c.path, columns: []string{"name", "from", "to", "types", "consumer", "from_file", "created_at"},
		filters: []filter{sourceFilter, endpointFilter, consumerFilter},
	}, c.path, "List and manage a gateway's routes", editCommands[catalog.RouteSpec](c, "a route")...)
}
