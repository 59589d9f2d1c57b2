package testenv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// sandbox is a temporary folder for a daemon that refuses to run as root. A watchdog ends the
// daemon and removes the folder when a pipe from this process closes, however this process ends.
type sandbox struct {
	dir      string
	owner    account
	watchdog *exec.Cmd
	lifeline io.Closer
}

// newSandbox takes the shell command that ends the daemon, and its arguments.
func newSandbox(end string, args ...string) (_ *sandbox, err error) {
	s := new(sandbox)
	if s.owner, err = unprivileged(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "hooklab-daemon-"); err != nil {
		return nil, err
	}
	s.watchdog = s.command("/bin/sh", append([]string{"-c", `read _; ` + end + `; rm -rf "$0"`, s.dir}, args...)...)
	if s.lifeline, err = s.watchdog.StdinPipe(); err == nil {
		err = s.owner.give(s.dir)
	}
	if err == nil {
		err = s.watchdog.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

func (s *sandbox) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.owner.attributes()
	return cmd
}

func (s *sandbox) run(program string, args ...string) error {
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

func (s *sandbox) write(name, content string) error {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return s.owner.give(path)
}

// Close ends the daemon and removes its data.
func (s *sandbox) Close() {
	s.lifeline.Close()
	_ = s.watchdog.Wait() // The daemon may have ended already.
}
