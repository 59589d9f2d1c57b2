package sqlite_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/sqlite"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

// backupAndLaterLog gives a backup's bytes, and those of the log that its database has written since.
func backupAndLaterLog(t *testing.T) (backup, log []byte) {
	live, copied := storetest.SQLite.New(t), storetest.SQLite.New(t)
	engine, err := sqlite.Open(live)
	if err != nil {
		t.Fatal(err)
	}
	s, err := store.Open(t.Context(), engine)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	err = errors.Join(os.WriteFile(copied, nil, 0o600), sqlite.Copy(t.Context(), live, copied), s.Probe(t.Context()))
	backup, backupErr := os.ReadFile(copied)
	log, logErr := os.ReadFile(live + "-wal")
	if err := errors.Join(err, backupErr, logErr); err != nil {
		t.Fatal(err)
	}
	return backup, log
}

func TestARestoredBackupIsNeverCopiedThroughTheLogOfWhatItReplaced(t *testing.T) {
	backup, log := backupAndLaterLog(t)
	path, to := storetest.SQLite.New(t), storetest.SQLite.New(t)
	if err := errors.Join(os.WriteFile(path, backup, 0o600), os.WriteFile(path+"-wal", log, 0o600), os.WriteFile(to, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := sqlite.Copy(t.Context(), path, to); err == nil || !strings.Contains(err.Error(), "move that away") {
		t.Errorf("got %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(after, backup) {
		t.Error("the backup was changed")
	}
}

func TestABackupThatIsCutShortIsNamedAsDamaged(t *testing.T) {
	backup, _ := backupAndLaterLog(t)
	path := storetest.SQLite.New(t)
	if err := os.WriteFile(path, backup[:len(backup)/3], 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := sqlite.Open(path); err == nil || !strings.Contains(err.Error(), "restore a backup") {
		t.Errorf("got %v", err)
	}
}
