package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/config"
)

func routeTestCommand() *cobra.Command {
	var (
		configFile, source string
		headerLines        []string
		sample             catalog.Sample
		asJSON             bool
	)
	cmd := &cobra.Command{
		Use:   "route-test --source NAME BODY_FILE",
		Short: "Show what a config file's routes make of a body",
		Long: "Route-test shows which routes match a body, why the others don't, and what would be\n" +
			"sent. It needs no database, secret or signature. A BODY_FILE of - is standard input.\n" +
			"The exit status is 0 if something would be delivered, and 1 if not.",
		Example: "  hooklab route-test --source github --type push push.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if sample.Header, err = sampleHeader(headerLines); err != nil {
				return err
			}
			file, err := config.LoadWithoutSecrets(cmp.Or(configFile, os.Getenv("HOOKLAB_CONFIG"), "hooklab.yaml"))
			if err != nil {
				return reportConfigError(cmd, err)
			}
			if sample.Body, err = readExactly(cmd, args[0]); err != nil {
				return err
			}
			trial, err := file.Try(source, sample)
			if err != nil {
				return err
			}
			if asJSON {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetEscapeHTML(false)
				err = encoder.Encode(trial)
			} else {
				printTrial(cmd.OutOrStdout(), trial)
			}
			if err == nil && trial.Deliveries == 0 {
				return errReported
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&configFile, "config", "", "the config file (default $HOOKLAB_CONFIG, or hooklab.yaml)")
	flags.StringVar(&source, "source", "", "the source that the body comes to")
	flags.StringVar(&sample.Type, "type", "", "the event's type, if the body and headers do not give it")
	flags.StringVar(&sample.Consumer, "consumer", "", "the consumer that the event names")
	flags.StringArrayVar(&headerLines, "header", nil, "a header of the request, as 'Name: value'")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	_ = cmd.MarkFlagRequired("source") // fails only for a flag that does not exist
	return cmd
}

func printTrial(out io.Writer, trial *catalog.Trial) {
	fmt.Fprintf(out, "type: %s\n", cmp.Or(trial.Type, "none (give --type or --header)"))
	for _, r := range trial.Routes {
		verdict := "does not match"
		if r.Matched {
			verdict = "matches"
		}
		fmt.Fprintf(out, "\n%s -> %s: %s\n", r.Route, r.Endpoint, verdict)
		for _, reason := range r.Reasons {
			fmt.Fprintf(out, "  %s\n", reason)
		}
		switch {
		case r.Error != "":
			fmt.Fprintf(out, "  fails: %s\n", r.Error)
		case r.Body != "":
			fmt.Fprintf(out, "  sends: %s\n", strings.TrimSpace(r.Body))
		case r.Matched:
			fmt.Fprintln(out, "  sends the body as it came")
		}
		if r.Ordered {
			fmt.Fprintln(out, "  in order with other events of the same key")
		}
	}
	if trial.Refusal == nil {
		fmt.Fprintf(out, "\ndeliveries: %d\n", trial.Deliveries)
		return
	}
	fmt.Fprintf(out, "\nrefused: %s: %s\n", trial.Refusal.Code, trial.Refusal.Detail)
	for _, m := range trial.Refusal.Errors {
		fmt.Fprintf(out, "  %s: %s\n", m.Path, m.Detail)
	}
}
