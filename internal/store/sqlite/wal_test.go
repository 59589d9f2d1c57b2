package sqlite

import (
	"database/sql"
	"path/filepath"
	"testing"
)

// A writer that never pauses can outrun every copy in the background.
func TestTheLogStaysBoundedUnderSteadyWritesAndLosesNothing(t *testing.T) {
	const rowPages, rows = 2 * lastStepPages, 3 * checkpointPages / (2 * lastStepPages)
	path := filepath.Join(t.TempDir(), "hooklab.db")
	e, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	write := func(statement string, args ...any) {
		if err := e.Write(t.Context(), func(tx *sql.Tx) error {
			_, err := tx.Exec(statement, args...)
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	write(`CREATE TABLE filler (data BLOB)`)
	for range rows {
		write(`INSERT INTO filler VALUES (zeroblob(?))`, rowPages*pageSize)
		if e.log.pages > 2*checkpointPages+2*rowPages {
			t.Fatalf("the log has %d pages", e.log.pages)
		}
	}
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if e, err = Open(path); err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	var kept int
	var verdict string
	err = e.Reader().QueryRow(`SELECT count(*), (SELECT * FROM pragma_quick_check) FROM filler`).Scan(&kept, &verdict)
	if kept != rows || verdict != "ok" || err != nil {
		t.Errorf("%d rows of %d, %q, %v", kept, rows, verdict, err)
	}
}
