//go:build services

package main

import (
	"testing"

	"github.com/hooklab/hooklab/internal/testenv"
)

func TestEveryPostgresScenarioRuns(t *testing.T) {
	testScenarios(t, postgresScenarios, "-db", testenv.PostgresURL(t), "-n", "40")
}
