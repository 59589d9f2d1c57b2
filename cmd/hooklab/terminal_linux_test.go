package main_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/hooklab/hooklab/internal/gatewaytest"
)

func openTerminal(t *testing.T) (screen, terminal *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { screen.Close() })
	var number uint32 // 0 unlocks it
	for _, request := range []uintptr{syscall.TIOCSPTLCK, syscall.TIOCGPTN} {
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, screen.Fd(), request, uintptr(unsafe.Pointer(&number))); errno != 0 {
			t.Fatal(errno)
		}
	}
	if terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0); err != nil {
		t.Fatal(err)
	}
	return screen, terminal
}

func TestASignInLinkIsPrintedOnATerminalAndNeverInALog(t *testing.T) {
	t.Parallel()
	logged := gatewaytest.NewProcess(t)
	logged.Start()
	if logged.AwaitLog("Admin token"); strings.Contains(logged.Logged(), "sign-in") {
		t.Error("the log has a link that signs in")
	}

	for _, command := range []string{"serve", "demo"} {
		screen, terminal := openTerminal(t)
		cmd := exec.Command(gatewaytest.Binary(t), command, "--listen", "127.0.0.1:0")
		cmd.Dir, cmd.Stdout = t.TempDir(), terminal
		cmd.Env = []string{"TMPDIR=" + cmd.Dir}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		terminal.Close()
		defer time.AfterFunc(gatewaytest.Patience, func() { _ = cmd.Process.Kill() }).Stop()
		var link []string
		for lines := bufio.NewScanner(screen); link == nil && lines.Scan(); {
			link = regexp.MustCompile(`Console +(http://[^/]+)(\S+)`).FindStringSubmatch(lines.Text())
		}
		if link == nil {
			t.Fatalf("%s printed no link: %v", command, cmd.Wait())
		}
		logged.URL = link[1]
		first, second := logged.Do("GET", link[2], ""), logged.Do("GET", link[2], "")
		if first.Header.Get("Set-Cookie") == "" || second.Status != http.StatusUnauthorized {
			t.Errorf("the link of %s gave %d, and then %d", command, first.Status, second.Status)
		}
		_ = cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); err != nil {
			t.Errorf("%s: %v", command, err)
		}
		if left, _ := os.ReadDir(cmd.Dir); command == "demo" && len(left) > 0 {
			t.Errorf("the demo left %v", left)
		}
	}
}
