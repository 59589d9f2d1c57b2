package cli

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/signature"
)

func TestReceivePrintsWhatVerifiesAndRefusesTheRest(t *testing.T) {
	t.Setenv("RIGHT", signature.NewSecret())
	t.Setenv("WRONG", signature.NewSecret())
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	status := make(chan int)
	go func() {
		status <- Run(ctx, []string{"receive", "--secret-env", "RIGHT", "--listen", "127.0.0.1:0"}, nil, out, out)
	}()
	lines := bufio.NewScanner(printed)
	lines.Scan()
	url := strings.TrimPrefix(lines.Text(), "Receiving on ")
	for secret, want := range map[string]string{"RIGHT": "verified order.paid hello", "WRONG": "refused signature_mismatch"} {
		sent := make(chan int)
		go func() {
			status, _, _ := runWithBody(t, "hello\x1b[2J", "send", "--provider", "standard-webhooks", "--secret-env", secret,
				"--url", url, "--header", "Hooklab-Event-Type: order.paid", "-")
			sent <- status
		}()
		if lines.Scan(); !strings.HasPrefix(lines.Text(), want) || strings.Contains(lines.Text(), "\x1b") || (<-sent == exitOK) != (secret == "RIGHT") {
			t.Errorf("with %s it printed %q", secret, lines.Text())
		}
	}
	if stop(); <-status != exitOK {
		t.Error("it did not end cleanly")
	}
}
