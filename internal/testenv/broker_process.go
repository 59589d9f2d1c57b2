package testenv

import (
	"os"
	"os/exec"
	"runtime"
	"time"
)

const brokerStopTimeout = time.Minute

type brokerProcess struct {
	process *os.Process
	exited  chan struct{}
}

func startBrokerProcess(cmd *exec.Cmd) (*brokerProcess, error) {
	tieBrokerToParent(cmd)
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		// The tie is to the thread that starts the process, so that thread has to outlive it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // It ends by a signal.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return &brokerProcess{cmd.Process, exited}, nil
}

func (p *brokerProcess) halt(signal os.Signal) {
	_ = p.process.Signal(signal) // It may have exited already.
	overdue := time.AfterFunc(brokerStopTimeout, func() { _ = p.process.Kill() })
	defer overdue.Stop()
	<-p.exited
}
