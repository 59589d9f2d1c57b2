package testenv

import (
	"os/exec"
	"syscall"
)

// tieBrokerToParent ends the process with the test binary, even one that panics or times out.
func tieBrokerToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
