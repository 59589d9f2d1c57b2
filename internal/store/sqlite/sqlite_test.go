package sqlite_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/sqlite"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Engine {
		engine, err := sqlite.Open(storetest.SQLite.New(t))
		if err != nil {
			t.Fatal(err)
		}
		return engine
	})
}

func TestOneProcessHasTheFileUnderAnyName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b+c%20#é", "hooklab.db")
	engine, err := sqlite.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		t.Fatalf("the database is not at its path: %v", err)
	}
	again := filepath.Join(filepath.Dir(path), "..", filepath.Base(filepath.Dir(path)), "hooklab.db")
	if _, err := sqlite.Open(again); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Fatalf("a second Open gave %v", err)
	}
	if err := engine.Close(); err != nil {
		t.Fatal(err)
	}
	if engine, err = sqlite.Open(again); err != nil {
		t.Fatal(err)
	}
	if err := engine.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestAFileThatIsNoDatabaseIsLeftAlone(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "notes.txt"), strings.Repeat("notes\n", 200)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := sqlite.Open(path); err == nil || !strings.Contains(err.Error(), "not a database") {
		t.Fatalf("got %v", err)
	}
	if after, _ := os.ReadFile(path); string(after) != text {
		t.Fatal("the file was changed")
	}
}
