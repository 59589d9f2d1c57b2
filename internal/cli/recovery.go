package cli

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/problem"
)

const (
	progressEvery = 250 * time.Millisecond
	// outageTime is how long following a job waits for a gateway that is restarting.
	outageTime = time.Minute
)

func deadLettersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dead-letters", Short: "Sum up dead letters by endpoint and cause", Args: cobra.NoArgs}
	endpoint := cmd.Flags().String("endpoint", "", "only this endpoint's")
	rejected := cmd.Flags().Bool("rejected", false, "sum up rejected events instead, by source and type")
	cmd.MarkFlagsMutuallyExclusive("endpoint", "rejected")
	return remote(cmd, func(g *gateway, _ []string) error {
		path, columns := "dead-letters?endpoint="+url.QueryEscape(*endpoint), []string{"endpoint", "cause", "count", "first_at", "last_at", "deleted"}
		if *rejected {
			path, columns = "rejected-events", []string{"source", "type", "count", "first_at", "last_at"}
		}
		groups, err := g.call(http.MethodGet, path, nil)
		if err != nil {
			return err
		}
		return g.showList(groups.Get("items").Array(), "", columns...)
	})
}

func cancelCommand() *cobra.Command {
	return remote(onOne("deliveries", "id", "cancel", "Cancel a pending delivery, or discard a dead one"), func(g *gateway, args []string) error {
		return g.send(http.MethodPost, apiPath("deliveries/%s/cancel", args...), nil)
	})
}

func discardCommand() *cobra.Command {
	return remote(onOne("events", "id", "discard", "Discard a rejected event, or a dead letter"), func(g *gateway, args []string) error {
		if _, isDelivery := model.ParseDeliveryID(args[0]); isDelivery {
			return g.send(http.MethodPost, apiPath("deliveries/%s/cancel", args...), nil)
		}
		return g.send(http.MethodPost, apiPath("events/%s/discard", args...), nil)
	})
}

func eraseCommand() *cobra.Command {
	return remote(onOne("events", "id", "erase", "Erase an event's body for good, and cancel its deliveries"), func(g *gateway, args []string) error {
		return g.send(http.MethodPost, apiPath("events/%s/erase", args...), nil)
	})
}

func bulkCommand() *cobra.Command {
	cause := filter{name: "cause", usage: "only dead letters with this cause, such as http_500"}
	discard := bulkAction(model.Discard, "Discard dead letters, or rejected events", cause)
	discard.Flags().Bool("rejected", false, "rejected events instead")
	discard.Flags().Bool("deleted", false, "only the dead letters of endpoints that were deleted")
	replay := bulkAction(model.Replay, "Plan new deliveries of events, by today's routes")
	replay.Flags().Bool("rejected", false, "rejected events, rather than accepted ones")
	cmd := &cobra.Command{Use: "bulk", Short: "Retry, discard, cancel or replay many at once"}
	cmd.AddCommand(bulkAction(model.Retry, "Retry dead letters, with the same ids and bodies", cause), discard,
		bulkAction(model.Cancel, "Cancel pending deliveries"), replay)
	return cmd
}

func bulkAction(action model.Action, short string, filters ...filter) *cobra.Command {
	cmd := &cobra.Command{
		Use: string(action), Short: short, Args: cobra.NoArgs,
		Long: short + ". It counts them, asks, starts a job and follows that.\nThe job goes on if this command is interrupted.",
	}
	filters = append(filters, endpointFilter, sourceFilter, consumerFilter, typeFilter, sinceFilter, untilFilter)
	addFilters(cmd, filters)
	flags := cmd.Flags()
	dryRun := flags.Bool("dry-run", false, "only count")
	yes := flags.BoolP("yes", "y", false, "do not ask")
	detach := flags.Bool("detach", false, "do not wait for the job to finish")
	return remote(cmd, func(g *gateway, _ []string) error {
		query, err := readFilters(cmd, filters)
		if err != nil {
			return err
		}
		ask := map[string]any{"action": action}
		for name := range query {
			ask[name] = query.Get(name)
		}
		for _, name := range []string{"rejected", "deleted"} {
			ask[name], _ = flags.GetBool(name) // false where the action has no such flag
		}
		count, err := g.call(http.MethodPost, "job-counts", ask)
		if err != nil {
			return err
		}
		if *dryRun || count.Get("count").Int() == 0 {
			return g.show(count)
		}
		if !*yes {
			n, noun := count.Get("count").Int(), printable(count.Get("of").Str)
			if n == 1 {
				noun = strings.TrimSuffix(strings.Replace(noun, "ies", "y", 1), "s")
			}
			fmt.Fprintf(g.notes, "This will %s %d %s. Go on? [y/N] ", action, n, noun)
			answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // no answer is no
			if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
				fmt.Fprintln(g.notes, "\nNothing was changed. In a script, add --yes.")
				return errReported
			}
		}
		ask["as_of"] = count.Get("as_of").Str
		job, err := g.call(http.MethodPost, "jobs", ask)
		if err != nil {
			return err
		} else if *detach {
			return g.show(job)
		}
		return g.followJob(job)
	})
}

func jobsCommand() *cobra.Command {
	return withSubcommands(listing{
		path: "jobs", columns: []string{"id", "created_at", "action", "endpoint", "state", "total", "done", "skipped"},
		filters: []filter{{"state", "only those that are", []string{"running", "finished", "stopped"}}},
	}, "jobs", "List, follow and stop bulk jobs",
		remote(onOne("jobs", "id", "get", "Show a job's progress"), func(g *gateway, args []string) error {
			return g.send(http.MethodGet, apiPath("jobs/%s", args...), nil)
		}),
		remote(onOne("jobs", "id", "wait", "Follow a job to its end"), func(g *gateway, args []string) error {
			job, err := g.call(http.MethodGet, apiPath("jobs/%s", args...), nil)
			if err != nil {
				return err
			}
			return g.followJob(job)
		}),
		remote(onOne("jobs", "id", "stop", "Stop a job; what it has done stays done"), func(g *gateway, args []string) error {
			return g.send(http.MethodPost, apiPath("jobs/%s/stop", args...), nil)
		}))
}

// followJob notes a job's progress until it ends, and fails if it was stopped or could not replay something.
func (g *gateway) followJob(job gjson.Result) error {
	id, noted, heard := job.Get("id").Str, int64(-1), time.Now()
	for job.Get("state").Str == string(model.JobRunning) {
		done, total := job.Get("done").Int(), job.Get("total").Int()
		if twentieths := 20 * done / max(total, 1); twentieths != noted {
			fmt.Fprintf(g.notes, "%s: %d of %d\n", printable(id), done, total)
			noted = twentieths
		}
		select {
		case <-g.ctx.Done():
		case <-time.After(progressEvery):
		}
		now, err := g.call(http.MethodGet, apiPath("jobs/%s", id), nil)
		if p, refused := errors.AsType[*problem.Error](err); refused && (p.Status == 0 || p.Status >= 500) && time.Since(heard) < outageTime {
			continue
		} else if err != nil {
			return err
		}
		job, heard = now, time.Now()
	}
	if err := g.show(job); err != nil {
		return err
	} else if job.Get("state").Str != string(model.JobFinished) || job.Get("note").Exists() {
		return errReported
	}
	return nil
}
