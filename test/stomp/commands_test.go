//go:build services

package stomp_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
)

func TestCommands(t *testing.T) {
	var lines strings.Builder
	for i := range 300 {
		fmt.Fprintln(&lines, i)
	}
	onBrokers(t, versions, func(s *site) {
		run := func(verb, flag string) string {
			cmd := exec.CommandContext(s.ctx, gatewaytest.Binary(s), "stomp", verb, flag,
				"--url", s.url, "--destination", s.queue, "--ca", s.broker.CAFile, "--version", string(s.version))
			cmd.Env = append(os.Environ(), "STOMP_LOGIN="+s.broker.Login, "STOMP_PASSCODE="+s.broker.Passcode)
			cmd.Stdin = strings.NewReader(lines.String())
			output, err := cmd.CombinedOutput()
			if err != nil {
				s.Fatalf("%s: %v: %s", verb, err, output)
			}
			return string(output)
		}
		if got := run("send", "--lines") + run("subscribe", "--count=10") + run("subscribe", "--count=290"); got != lines.String() {
			s.Errorf("received %q", got)
		}
		s.wantLeft()
	})
}
