// Package storetest gives tests a fresh database of each kind, and holds the one suite that every engine passes.
package storetest

import (
	"path/filepath"
	"testing"
)

// Database is a kind of database.
type Database struct {
	Name string
	// Shared says that several nodes may use one at once.
	Shared bool
	// New makes an empty one, and gives what --db takes.
	New func(testing.TB) string
}

// SQLite is the database that needs nothing installed.
var SQLite = Database{Name: "sqlite", New: func(t testing.TB) string { return filepath.Join(t.TempDir(), "hooklab.db") }}

// Databases gains PostgreSQL under the build tag "services".
var Databases = []Database{SQLite}

// Each runs a test on each kind of database, in parallel, and gives it an empty one.
func Each(t *testing.T, test func(t *testing.T, db string)) {
	t.Parallel()
	for _, database := range Databases {
		t.Run(database.Name, func(t *testing.T) {
			t.Parallel()
			test(t, database.New(t))
		})
	}
}
