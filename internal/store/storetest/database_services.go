//go:build services

package storetest

import "github.com/hooklab/hooklab/internal/testenv"

// PostgreSQL is a real server, started on first use.
var PostgreSQL = Database{Name: "postgres", Shared: true, New: testenv.PostgresURL}

func init() { Databases = append(Databases, PostgreSQL) }
