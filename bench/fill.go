package main

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// fillChunk is the events of one transaction.
const fillChunk = 50_000

// eventTables hold an event and its deliveries. Each has the SQL for the event that a row s belongs to.
var eventTables = []struct{ name, event string }{
	{"events", "s.id"},
	{"bodies", "s.id"},
	{"duplicate_keys", "s.event_id"},
	{"deliveries", "s.event_id"},
	{"attempts", "(SELECT event_id FROM seed_deliveries WHERE id = s.delivery_id)"},
	{"queue", "(SELECT event_id FROM seed_deliveries WHERE id = s.id)"},
}

// multiply replaces the two events that a gateway has stored with copies of them, a millisecond apart:
// total in all, of which every fifth is a copy of the event of type stuck. Posting them would take many times longer.
func (d database) multiply(ctx context.Context, total int) error {
	now := time.Now()
	millisecond := model.FirstIDAt(now.Add(time.Millisecond)) - model.FirstIDAt(now)
	first := model.FirstIDAt(now.Add(-time.Duration(total+1) * time.Millisecond))
	id := fmt.Sprintf("%d + i * %d", first, millisecond)
	at := fmt.Sprintf("%d + i", first.Time().UnixMilli())
	fresh := map[string]string{
		"id": id, "event_id": id, "body_id": id, "delivery_id": id,
		"received_at": at, "at": at, "queued_at": at, "due": at, "lease": "0",
		"high": fmt.Sprintf("(i - %d) * %d", total/2, math.MaxInt64/int64(total/2+2)), // spread out, as hashes are
	}

	var statements []string
	if d.driver == "sqlite3" {
		// The gateway turns its log back on.
		statements = append(statements, "PRAGMA journal_mode = off")
	}
	for _, table := range eventTables {
		statements = append(statements, fmt.Sprintf("CREATE TEMP TABLE seed_%s AS SELECT * FROM %[1]s", table.name), "DELETE FROM "+table.name)
	}
	for _, table := range eventTables {
		columns, err := d.columns(ctx, table.name)
		if err != nil {
			return err
		}
		for i, name := range columns {
			if columns[i] = fresh[name]; columns[i] == "" {
				columns[i] = "s." + name
			}
		}
		for from := 0; from < total; from += fillChunk {
			statements = append(statements, fmt.Sprintf(`
				WITH RECURSIVE series (i) AS (SELECT CAST(%d AS BIGINT) UNION ALL SELECT i + 1 FROM series WHERE i + 1 < %d)
				INSERT INTO %s SELECT %s FROM series CROSS JOIN seed_%[3]s s
				WHERE (i %% 5 = 0) = (%[5]s = (SELECT id FROM seed_events WHERE type = 'stuck'))`,
				from, min(total, from+fillChunk), table.name, strings.Join(columns, ", "), table.event))
		}
	}
	if d.driver == "pgx" {
		statements = append(statements, "VACUUM ANALYZE") // as autovacuum would have done on the way
	}
	return d.exec(ctx, statements...)
}
