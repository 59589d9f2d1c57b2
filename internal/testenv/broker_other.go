//go:build !linux

package testenv

import "os/exec"

// tieBrokerToParent does nothing: only Linux can end a process with its parent.
func tieBrokerToParent(*exec.Cmd) {}
