package cli

import (
	"os"
	"testing"
)

// amongFiles moves the test to a new folder that holds the given files.
func amongFiles(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
