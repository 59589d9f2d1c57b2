package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var commandScenarios = []scenario{
	{"commands", "a command, from its start to its exit", []metric{latencyP50}, []variant{
		{"an empty Go program", emptyProgram{}},
		{"the slowest --help", round(slowestHelp)},
		{"check", onConfigFile("check")},
		{"sign", onConfigFile("sign", "--provider", "github", "--secret-env", "GITHUB_SECRET")},
	}},
}

type emptyProgram struct{}

func (emptyProgram) prepare(ctx context.Context, b *bench) (round, func(), error) {
	source := filepath.Join(b.dir, "empty.go")
	if err := os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600); err != nil {
		return nil, nil, err
	}
	program, err := b.build(ctx, "empty", source)
	return func(ctx context.Context, b *bench) (result, error) { return b.timeCommand(ctx, program) }, func() {}, err
}

func slowestHelp(ctx context.Context, b *bench) (result, error) {
	// This is how a shell asks for the commands: one on each line, before a tab.
	names, err := command(ctx, b.binary, "__complete", "").Output()
	if err != nil {
		return nil, err
	}
	slowest := result{}
	for line := range strings.Lines(string(names)) {
		if name, _, ok := strings.Cut(line, "\t"); ok {
			got, err := b.timeCommand(ctx, b.binary, name, "--help")
			if err != nil {
				return nil, err
			}
			slowest[latencyP50] = max(slowest[latencyP50], got[latencyP50])
		}
	}
	return slowest, nil
}

// onConfigFile times a command that takes a file as its last argument.
func onConfigFile(args ...string) round {
	return func(ctx context.Context, b *bench) (result, error) {
		file, err := b.writeConfig(oneEndpoint, &receiver{URL: "http://127.0.0.1:9090"})
		if err != nil {
			return nil, err
		}
		return b.timeCommand(ctx, b.binary, append(args, file)...)
	}
}

func (b *bench) timeCommand(ctx context.Context, program string, args ...string) (result, error) {
	took, err := timeEach(load{events: 15}.withDefaults(b.n).events, func() error {
		if out, err := command(ctx, program, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", args, err, out)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result{latencyP50: quantile(took, .5)}, nil
}
