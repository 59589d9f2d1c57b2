package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/config"
	"github.com/hooklab/hooklab/internal/retry"
)

// plannedAttempt is in seconds. Earliest and Latest count from the first attempt.
type plannedAttempt struct {
	Attempt  int     `json:"attempt"`
	Wait     float64 `json:"wait_seconds"`
	Earliest float64 `json:"earliest_seconds"`
	Latest   float64 `json:"latest_seconds"`
}

func retryPlanCommand() *cobra.Command {
	var configFile, waitList string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "retry-plan [ENDPOINT]",
		Short: "Show when a failing delivery is tried again",
		Long: "Retry-plan shows when each attempt at a failing delivery comes, by an endpoint's retry in the\n" +
			"config file, by --retry, or by the defaults. It needs no database or secret.",
		Example: "  hooklab retry-plan ci\n  hooklab retry-plan --retry 1s,5s,1m",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			endpoint, named := append(args, "")[0], cmp.Or(configFile, os.Getenv("HOOKLAB_CONFIG"))
			file, given := &config.File{}, []catalog.Duration(nil)
			if cmd.Flags().Changed("retry") {
				if endpoint != "" || configFile != "" {
					return usagef("give --retry, or an endpoint of a config file, but not both")
				}
				given = []catalog.Duration{}
				for wait := range strings.FieldsFuncSeq(waitList, func(c rune) bool { return strings.ContainsRune("[, ]", c) }) {
					given = append(given, catalog.Duration(wait))
				}
			} else if found, err := config.LoadWithoutSecrets(cmp.Or(named, "hooklab.yaml")); err == nil {
				file = found
			} else if named != "" || endpoint != "" || !errors.Is(err, fs.ErrNotExist) {
				return reportConfigError(cmd, err)
			}
			waits, err := file.RetryWaits(endpoint, given)
			if err != nil {
				return usageError{err}
			}
			return printRetryPlan(printer{out: cmd.OutOrStdout(), asJSON: asJSON}, waits)
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "", "the config file (default $HOOKLAB_CONFIG, or hooklab.yaml if there is one)")
	cmd.Flags().StringVar(&waitList, "retry", "", "the `waits` between attempts, such as 1s,5s,1m")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the plan as JSON")
	return cmd
}

func printRetryPlan(p printer, waits []time.Duration) error {
	plan := []plannedAttempt{{Attempt: 1}}
	var earliest, latest time.Duration
	var rows strings.Builder
	for i, wait := range waits {
		longest, _ := retry.Wait(waits, i+1, 0, 1)
		earliest, latest = earliest+wait, latest+longest
		plan = append(plan, plannedAttempt{i + 2, wait.Seconds(), earliest.Seconds(), latest.Seconds()})
		fmt.Fprintf(&rows, "%d\t%s\t%s\t%s\n", i+2, shortDuration(wait), shortDuration(earliest), shortDuration(latest))
	}
	if p.asJSON {
		return p.showJSON(string(encodeJSON(map[string][]plannedAttempt{"attempts": plan})))
	}
	w := p.columns()
	fmt.Fprint(w, "ATTEMPT\tWAIT\tEARLIEST\tLATEST\n1\t-\t0s\t0s\n", &rows)
	fmt.Fprintf(w, "\nAfter attempt %d fails, the delivery is dead, and kept for a manual retry.\n", len(plan))
	if len(waits) > 0 {
		fmt.Fprintf(w, "A wait grows at random by up to %.0f%%. The attempts' own time, Retry-After and gates come on top.\n", 100*retry.MaxJitter)
	}
	return w.Flush()
}

// shortDuration writes a time as the config file would: 1d2h, not 26h0m0s.
func shortDuration(d time.Duration) (text string) {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.size {
			text, d = fmt.Sprintf("%s%d%s", text, d/unit.size, unit.name), d%unit.size
		}
	}
	if d > 0 || text == "" {
		text += d.Round(time.Millisecond).String()
	}
	return text
}
