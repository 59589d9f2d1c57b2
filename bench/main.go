// Command bench measures the real hooklab binary over HTTP on loopback, in
// rounds interleaved with a baseline such as a relay that stores nothing.
//
//	go run ./bench [flags] [scenario...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// standardEvents is the -n at which scenarios send the numbers that they state.
const standardEvents = 20_000

// bench is one run of the program.
type bench struct {
	binary, db        string
	rounds, n, stored int
	soak              time.Duration
	progress          io.Writer
	dir               string
}

// scaled gives a number that a scenario states, at this run's -n.
func (b *bench) scaled(stated int) int { return max(1, stated*b.n/standardEvents) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out, progress io.Writer) error {
	if len(args) == 2 && args[0] == relayCommand {
		return relay(ctx, args[1], out)
	}
	b := &bench{progress: progress}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&b.binary, "binary", "", "the hooklab `program` to measure (default: build it)")
	flags.StringVar(&b.db, "db", "sqlite", "sqlite, or the `URL` of a PostgreSQL server on which databases may be made and dropped")
	flags.IntVar(&b.rounds, "rounds", 5, "rounds of each case")
	flags.IntVar(&b.n, "n", standardEvents, "events in a round of inbound or publish; other loads scale with it")
	flags.IntVar(&b.stored, "stored", 5_000_000, "events in the full store of the scenario stored; the console's scenarios have a fifth")
	flags.DurationVar(&b.soak, "for", 20*time.Minute, "how long the scenario soak runs")
	flags.Usage = func() { usage(flags) }
	_ = flags.Parse(args) // it exits on an error
	if min(b.rounds, b.n, b.stored) < 1 {
		return errors.New("-rounds, -n and -stored must be positive")
	}
	chosen, err := choose(flags.Args(), b.db)
	if err != nil {
		return err
	}

	if b.dir, err = os.MkdirTemp("", "hooklab-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if b.binary == "" {
		if b.binary, err = b.build(ctx, "hooklab", "github.com/hooklab/hooklab/cmd/hooklab"); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%s/%s, %d cores, %s. Medians of %d rounds; in brackets, the median ratio to the first row.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.rounds)
	for _, s := range chosen {
		results, err := b.play(ctx, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if err := printTable(out, s, results); err != nil {
			return err
		}
	}
	return nil
}

func usage(flags *flag.FlagSet) {
	fmt.Fprintln(flags.Output(), "Usage: go run ./bench [flags] [scenario... | all]\n\nData goes under $TMPDIR, which should be on a real disk.\n\nFlags:")
	flags.PrintDefaults()
	fmt.Fprintln(flags.Output(), "\nScenarios (default:", defaultScenarios, "):")
	for _, s := range scenarios() {
		fmt.Fprintf(flags.Output(), "  %-16s %s\n", s.name, s.about)
	}
	for _, s := range postgresScenarios {
		fmt.Fprintf(flags.Output(), "  %-16s PostgreSQL only: %s\n", s.name, s.about)
	}
}

// build compiles a package or a file, and gives the program's path.
func (b *bench) build(ctx context.Context, name, source string) (string, error) {
	program := filepath.Join(b.dir, name+".exe") // Windows needs the suffix, and the others do not mind
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", program, source).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return program, nil
}
