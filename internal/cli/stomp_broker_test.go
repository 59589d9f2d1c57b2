//go:build services

package cli

import (
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/testenv"
)

func TestStompOnRealBrokers(t *testing.T) {
	t.Cleanup(testenv.CloseBrokers)
	var lines strings.Builder
	for i := range 300 {
		lines.WriteString(strconv.Itoa(i) + "\n")
	}
	for _, broker := range []*testenv.Broker{testenv.ActiveMQ(t), testenv.RabbitMQ(t)} {
		t.Setenv("STOMP_LOGIN", broker.Login)
		t.Setenv("STOMP_PASSCODE", broker.Passcode)
		for _, version := range []string{"1.0", "1.1", "1.2"} {
			run := func(stdout io.Writer, verb, flag string) {
				status, stderr := runStomp(t, strings.NewReader(lines.String()), stdout, verb, broker.TLSURL, flag,
					"--ca", broker.CAFile, "--version", version, "--destination", "/queue/cli-"+version)
				if status != exitOK {
					t.Fatalf("%s %s %s: status %d, %s", broker.Name, version, verb, status, stderr)
				}
			}
			var got strings.Builder
			run(io.Discard, "send", "--lines")
			run(&got, "subscribe", "--count=10")
			run(&got, "subscribe", "--count=290")
			if got.String() != lines.String() {
				t.Errorf("%s %s: received %q", broker.Name, version, got.String())
			}
		}
	}
}
