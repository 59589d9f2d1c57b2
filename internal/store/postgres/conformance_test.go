//go:build services

package postgres_test

import (
	"testing"

	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/postgres"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/internal/testenv"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) store.Engine { return openEngine(t, testenv.PostgresURL(t)) })
}

func TestConformanceThroughPgBouncer(t *testing.T) {
	t.Parallel()
	storetest.Run(t, func(t *testing.T) store.Engine { return openEngine(t, testenv.PgBouncer(t, testenv.PostgresURL(t))) })
}

func openEngine(t testing.TB, db string) *postgres.Engine {
	t.Helper()
	engine, err := postgres.Open(t.Context(), db)
	must(t, err)
	return engine
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
