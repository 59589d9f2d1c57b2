//go:build services

package stomp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheManualsExampleRuns(t *testing.T) {
	page, err := os.ReadFile("../../docs/stomp.md")
	check(t, err)
	_, program, _ := strings.Cut(string(page), "```go\n")
	program, _, _ = strings.Cut(program, "```")
	file := filepath.Join(t.TempDir(), "main.go")
	check(t, os.WriteFile(file, []byte(program), 0o600))
	onBrokers(t, latest, func(s *site) {
		cmd := exec.CommandContext(s.ctx, "go", "run", file)
		cmd.Env = append(os.Environ(), "STOMP_URL="+s.broker.URL, "STOMP_LOGIN="+s.broker.Login, "STOMP_PASSCODE="+s.broker.Passcode)
		if output, err := cmd.CombinedOutput(); err != nil || string(output) != "HELLO\n" {
			s.Errorf("%v: %s", err, output)
		}
	})
}
