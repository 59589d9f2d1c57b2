package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASecretIsTheSameHoweverItWasSaved(t *testing.T) {
	o := outside{getenv: func(value string) (string, bool) { return value, true }, folder: t.TempDir()}
	file := func(content string) (string, error) {
		if err := os.WriteFile(filepath.Join(o.folder, "secret"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return o.file("secret")
	}
	for _, content := range []string{"a é", "a é\n", "\na é\n\n", "\ufeffa é\r\n", "\xff\xfea\x00 \x00\xe9\x00\r\x00\n\x00", "\xfe\xff\x00a\x00 \x00\xe9"} {
		if got, err := file(content); got != "a é" || err != nil {
			t.Errorf("a file of %q gave %q, %v", content, got, err)
		}
	}
	for _, value := range []string{"a é\r", "a é\n"} {
		if got, err := o.env(value); got != "a é" || err != nil {
			t.Errorf("a variable of %q gave %q, %v", value, got, err)
		}
	}
	for _, content := range []string{"a\x00b\x00", "a \xe9"} {
		if _, err := file(content); err == nil || !strings.Contains(err.Error(), "UTF-8") {
			t.Errorf("a file of %q gave %v", content, err)
		}
	}
}
