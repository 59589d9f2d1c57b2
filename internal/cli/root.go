// Package cli is the hooklab command line, one file per command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/problem"
)

// Exit statuses.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// errReported ends a command with status 1 after it has printed its own verdict.
var errReported = errors.New("already reported")

// usageError is wrong usage that a command finds after its flags were parsed.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// failure is an error from a command that was used correctly.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Main runs the process's command line and gives its exit status.
func Main() int {
	return Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs one command line and gives its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "hooklab",
		Short:         "HookLab verifies, routes and delivers webhooks.",
		Version:       describeBuild(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(commands()...)
	classifyErrors(root)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch _, failed := errors.AsType[failure](err); {
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitFailure
	case failed:
		fmt.Fprintln(stderr, "hooklab:", err)
		if p, ok := errors.AsType[*problem.Error](err); ok && p.Fix != "" {
			fmt.Fprintln(stderr, p.Fix)
		}
		return exitFailure
	default:
		fmt.Fprintf(stderr, "hooklab: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	}
}

// classifyErrors marks what a command's body returns as a failure, which leaves
// cobra's own errors as wrong usage. Naming only a group of commands is wrong usage too.
func classifyErrors(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if _, misused := errors.AsType[usageError](err); err == nil || misused {
				return err
			}
			return failure{err}
		}
	} else {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("unknown command %q", args[0])
			}
			fmt.Fprint(cmd.ErrOrStderr(), cmd.UsageString())
			return usagef("name a command")
		}
	}
	if check := cmd.Args; check != nil && !cmd.HasSubCommands() {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w\nUsage: %s", err, cmd.UseLine())
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		classifyErrors(sub)
	}
}
