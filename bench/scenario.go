package main

import (
	"context"
	"fmt"
	"slices"
)

// scenarios lists the groups, each of which has a file of its own.
func scenarios() []scenario {
	return slices.Concat(
		coreScenarios,
		payloadScenarios,
		endpointScenarios,
		orderScenarios,
		consumerScenarios,
		floodScenarios,
		storeScenarios,
		upkeepScenarios,
		consoleScenarios(),
		commandScenarios,
		[]scenario{crowdScenario, soakScenario},
	)
}

var defaultScenarios = []string{"inbound", "publish", "latency"}

// scenario is one table: variants side by side, of which the first is the baseline.
type scenario struct {
	name, about string
	columns     []metric
	variants    []variant
}

// variant is one row.
type variant struct {
	name string
	what subject
}

// subject is something to measure.
type subject interface {
	// prepare does what all rounds share. Its cleanup runs after the last.
	prepare(ctx context.Context, b *bench) (r round, cleanup func(), err error)
}

// round measures once.
type round func(ctx context.Context, b *bench) (result, error)

// A round that needs no preparation is a subject by itself.
func (r round) prepare(context.Context, *bench) (round, func(), error) { return r, func() {}, nil }

func choose(names []string, db string) ([]scenario, error) {
	all := scenarios()
	if db != "sqlite" {
		all = append(all, postgresScenarios...)
	}
	if slices.Contains(names, "all") {
		return slices.DeleteFunc(all, func(s scenario) bool { return s.name == soakName }), nil
	}
	if len(names) == 0 {
		names = defaultScenarios
	}
	chosen := make([]scenario, len(names))
	for i, name := range names {
		at := slices.IndexFunc(all, func(s scenario) bool { return s.name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no scenario %q for this database: -h lists them, and flags go first", name)
		}
		chosen[i] = all[at]
	}
	return chosen, nil
}

// play gives each variant's result in each round. Variants take turns, so that drift affects all alike.
func (b *bench) play(ctx context.Context, s scenario) ([][]result, error) {
	rounds := make([]round, len(s.variants))
	for i, v := range s.variants {
		r, cleanup, err := v.what.prepare(ctx, b)
		if err != nil {
			return nil, fmt.Errorf("preparing %s: %w", v.name, err)
		}
		defer cleanup()
		rounds[i] = r
	}
	results := make([][]result, len(s.variants))
	count := b.rounds
	if s.name == soakName {
		count = 1
	}
	for n := range count {
		for i, v := range s.variants {
			got, err := rounds[i](ctx, b)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", v.name, err)
			}
			results[i] = append(results[i], got)
			fmt.Fprintf(b.progress, "%s %d/%d, %s:%s\n", s.name, n+1, count, v.name, got.describe(s.columns))
		}
	}
	return results, nil
}
