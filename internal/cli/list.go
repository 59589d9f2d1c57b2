package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/manage"
)

// completionTime keeps a shell from hanging on a gateway that is away.
const completionTime = 2 * time.Second

// filter is a flag that becomes the query parameter of its name.
type filter struct {
	name, usage string
	choices     []string
}

// listing is one of the API's lists.
type listing struct {
	// path has a %s for each of the command's arguments.
	path    string
	columns []string
	filters []filter
}

// command makes cmd print the list.
func (l listing) command(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	limit := flags.Int("limit", 50, "the most to show, newest first; 0 is all")
	filters := append([]filter{sinceFilter, untilFilter, {name: "cursor", usage: "go on from the next of an earlier list"}}, l.filters...)
	addFilters(cmd, filters)
	return remote(cmd, func(g *gateway, args []string) error {
		if *limit < 0 {
			return usagef("--limit must be 0 or more")
		}
		query, err := readFilters(cmd, filters)
		if err != nil {
			return err
		}
		items, next, err := g.list(apiPath(l.path, args...), query, *limit)
		if err != nil {
			return err
		}
		return g.showList(items, next, l.columns...)
	})
}

var (
	sinceFilter = filter{name: "since", usage: "only what was made since a time (2027-01-31T09:00:00Z), a date, or a while ago (90m, 7d)"}
	untilFilter = filter{name: "until", usage: "only what was made before then"}
)

func addFilters(cmd *cobra.Command, filters []filter) {
	for _, f := range filters {
		cmd.Flags().String(f.name, "", strings.TrimSpace(f.usage+" "+strings.Join(f.choices, ", ")))
		_ = cmd.RegisterFlagCompletionFunc(f.name, cobra.FixedCompletions(f.choices, cobra.ShellCompDirectiveNoFileComp)) // it was just defined
	}
}

func readFilters(cmd *cobra.Command, filters []filter) (query url.Values, err error) {
	query = url.Values{}
	for _, f := range filters {
		value := cmd.Flag(f.name).Value.String()
		// An unset variable would otherwise widen the choice to everyone's.
		if value == "" && f.name != "cursor" && cmd.Flag(f.name).Changed {
			return nil, usagef("--%s is empty", f.name)
		}
		if value != "" && (f.name == "since" || f.name == "until") {
			if value, err = timeFlag(f.name, value); err != nil {
				return nil, err
			}
		}
		if value != "" {
			query.Set(strings.ReplaceAll(f.name, "-", "_"), value)
		}
	}
	return query, nil
}

// timeFlag gives in RFC 3339 the value of a flag: a time, a local date, or how long ago.
func timeFlag(name, value string) (string, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			return at.UTC().Format(time.RFC3339Nano), nil
		}
	}
	ago, err := time.ParseDuration(value)
	if days, ok := strings.CutSuffix(value, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		ago = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || ago < 0 {
		return "", usagef("--%s must be a time (2027-01-31T09:00:00Z), a date (2027-01-31) or how long ago (90m, 7d)", name)
	}
	return time.Now().Add(-ago).UTC().Format(time.RFC3339Nano), nil
}

// list follows pages, which may be short, until it has limit items, or all for 0.
func (g *gateway) list(path string, query url.Values, limit int) (items []gjson.Result, next string, err error) {
	for {
		size := manage.MaxLimit
		if limit > 0 {
			size = min(size, limit-len(items))
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := g.call(http.MethodGet, path+"?"+query.Encode(), nil)
		if err != nil {
			return nil, "", err
		}
		items, next = append(items, page.Get("items").Array()...), page.Get("next").Str
		if next == "" || limit > 0 && len(items) >= limit {
			return items, next, nil
		}
		query.Set("cursor", next)
	}
}

func (p printer) showList(items []gjson.Result, next string, columns ...string) error {
	if p.asJSON {
		list := manage.List[json.RawMessage]{Items: make([]json.RawMessage, len(items)), Next: manage.Cursor(next)}
		for i, item := range items {
			list.Items[i] = json.RawMessage(item.Raw)
		}
		return p.showJSON(string(encodeJSON(list)))
	}
	err := p.table(items, columns...)
	if next != "" {
		fmt.Fprintf(p.notes, "There may be more: raise --limit, or add --cursor %s\n", printable(next))
	}
	return err
}

// completeFrom completes a command's first argument with a field of the newest items of a list.
func completeFrom(path, field string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		g, err := connect(cmd)
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		var cancel context.CancelFunc
		g.ctx, cancel = context.WithTimeout(g.ctx, completionTime)
		defer cancel()
		page, _ := g.call(http.MethodGet, path+"?limit="+strconv.Itoa(manage.MaxLimit), nil) // a shell has nowhere to show an error
		for _, item := range page.Get("items").Array() {
			if name := item.Get(field).Str; strings.HasPrefix(name, typed) && name == url.PathEscape(name) {
				names = append(names, name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
