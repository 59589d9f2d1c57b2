package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	adminToken   = "bench-admin-credential"
	appToken     = "bench-app-credential"
	githubSecret = "bench-github-credential"
)

// process is a gateway or the relay.
type process struct {
	address string
	started time.Duration // how long it took to listen
	cmd     *exec.Cmd
	log     string
}

func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "HOOKLAB_ADMIN_TOKEN="+adminToken, "HOOKLAB_ENCRYPTION_KEY="+strings.Repeat("5a", 32),
		"APP_TOKEN="+appToken, "GITHUB_SECRET="+githubSecret)
	return cmd
}

// start runs a server, and returns once that has said where it listens.
func (b *bench) start(ctx context.Context, program string, args ...string) (*process, error) {
	p := &process{cmd: command(ctx, program, args...), log: filepath.Join(b.dir, "log")}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd.Stderr = log
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "listening on http://"); ok {
			p.address, p.started = address, time.Since(began)
			return p, nil
		}
	}
	return nil, p.explain(errors.Join(errors.New("it did not start"), p.cmd.Wait()))
}

// stop lets the process drain, and gives the CPU time that it used.
func (p *process) stop() time.Duration {
	if p.cmd.Process.Signal(os.Interrupt) != nil {
		_ = p.cmd.Process.Kill() // Windows has no signals
	}
	_ = p.cmd.Wait() // the ledger judges it, not its exit status
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// explain adds the end of the log to an error.
func (p *process) explain(err error) error {
	log, _ := os.ReadFile(p.log)
	return fmt.Errorf("%w\n%s", err, log[max(0, len(log)-2000):])
}

// noteMemory adds a field of /proc/PID/status to a result. Only Linux has that.
func (p *process) noteMemory(r result, m metric, field string) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kib float64
	if _, err := fmt.Sscan(rest, &kib); err == nil {
		r[m] = kib / 1024
	}
}
