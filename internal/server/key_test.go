package server_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/problem"
)

func TestAStartWithTheWrongKeyNeitherAddsNorRemovesAKeyFile(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite.New(t)
	gatewaytest.Start(t, db, `endpoints: [{name: out, url: "http://127.0.0.1:1"}]`).Stop()
	keyFile := filepath.Join(filepath.Dir(db), server.EncryptionKeyFile)
	for _, there := range []bool{false, true} {
		_, err := server.Start(t.Context(), server.Options{
			Listen: "127.0.0.1:0", DB: db, Log: t.Output(), Getenv: func(string) (string, bool) { return "", false },
		})
		if _, statErr := os.Stat(keyFile); problem.Code(err) != catalog.CodeKeyMismatch || (statErr == nil) != there {
			t.Fatalf("the start gave %v, and the key file %v", err, statErr)
		}
		if err := os.WriteFile(keyFile, []byte(secret.NewKey()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
