package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/hooklab/hooklab/internal/config"
)

func TestTheConfigFilesThatShipAreValid(t *testing.T) {
	debian, err := os.ReadFile("../../deploy/debian/hooklab.yaml")
	if err != nil {
		t.Fatal(err)
	}
	manifests, err := os.Open("../../deploy/kubernetes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	defer manifests.Close()
	var configMap struct{ Data map[string]string }
	if err := yaml.NewDecoder(manifests).Decode(&configMap); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string][]byte{
		"debian": debian, "debian, uncommented": regexp.MustCompile(`(?m)^# ([a-z ])`).ReplaceAll(debian, []byte("$1")),
		"kubernetes": []byte(configMap.Data["hooklab.yaml"]),
	} {
		file := filepath.Join(t.TempDir(), "hooklab.yaml")
		if err := os.WriteFile(file, text, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.Load(file, func(string) (string, bool) { return "a-secret-of-some-length", true }); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
