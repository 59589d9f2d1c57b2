package gatewaytest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// build puts the program beside the test's own, where go test removes it afterwards.
var build = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// A test in another module must build it with the product's own go.mod.
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/hooklab/hooklab").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	program := filepath.Join(filepath.Dir(self), "hooklab.exe") // Windows needs the suffix, and the others do not mind
	cmd := exec.Command("go", "build", "-C", string(bytes.TrimSpace(root)), "-buildvcs=false", "-ldflags=-w", "-o", program, "./cmd/hooklab")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is shipped
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building hooklab: %w\n%s", err, out)
	}
	return program, nil
})

// Binary gives the path of the real program, which is built once for a package's tests.
func Binary(t testing.TB) string {
	t.Helper()
	program, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// Process is the real program running `serve`. It is killed when its test ends.
type Process struct {
	*Node
	// Args follow `serve`, and Env is added to an environment without any HOOKLAB_ variable.
	Args, Env []string
	// Dir is its working directory, empty at first.
	Dir string

	cmd    *exec.Cmd
	exited chan struct{}
}

// NewProcess prepares a process with no setup, on a free port, and does not start it.
func NewProcess(t testing.TB) *Process {
	p := &Process{Dir: t.TempDir(), Node: newNode(t), Args: []string{"--listen", "127.0.0.1:0"}}
	t.Cleanup(func() {
		if p.cmd != nil {
			p.Kill()
		}
	})
	return p
}

// Configure gives a process what Start gives a Gateway: a database, a config file less its version line, and the variables.
func (p *Process) Configure(db, config string) *Process {
	p.WriteConfig(config)
	p.Args = append(p.Args, "--db", db, "--config", p.config)
	for name, value := range variables {
		p.Env = append(p.Env, name+"="+value)
	}
	return p
}

// StartProcess is Start for the real program. Several may share a database that allows it.
func StartProcess(t testing.TB, db, config string) *Process {
	t.Helper()
	p := NewProcess(t).Configure(db, config)
	p.Start()
	return p
}

// Launch starts the process and does not wait for it.
func (p *Process) Launch() {
	p.t.Helper()
	cmd := exec.Command(Binary(p.t), append([]string{"serve"}, p.Args...)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HOOKLAB_") }), p.Env...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.Dir, &p.log, &p.log
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // ProcessState has the status
		close(exited)
	}()
}

var greeting = regexp.MustCompile(`listening on (https?://\S+)\n`)

// Start launches the process, again if it has ended, and waits until it listens at its new URL.
func (p *Process) Start() {
	p.t.Helper()
	before := len(p.Logged())
	p.Launch()
	p.Await("the process to listen", func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("the process ended: %v", p.cmd.ProcessState)
		default:
		}
		match := greeting.FindStringSubmatch(p.Logged()[before:])
		if match != nil {
			p.URL = match[1]
		}
		return match != nil
	})
}

// Pid is the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

// Wait gives the exit status, which is -1 after a signal that was not caught.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatal("gave up waiting for the process to end")
	}
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process with SIGKILL, unless it has ended, and waits for that.
func (p *Process) Kill() {
	p.t.Helper()
	_ = p.cmd.Process.Kill()
	p.Wait()
}

// AwaitLog returns once the log, which for a Process includes its output, holds the text.
func (g *Node) AwaitLog(text string) {
	g.t.Helper()
	g.Await("the log to say "+text, func() bool { return strings.Contains(g.Logged(), text) })
}
