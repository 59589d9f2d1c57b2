// Package testenv starts the real servers that tests behind the build tag "services" run against.
package testenv

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"text/template"
	"time"

	"github.com/hooklab/hooklab/stomp"
)

const brokerStartTimeout = 3 * time.Minute

// Broker is a throwaway STOMP broker on loopback, with its data in a temporary folder.
type Broker struct {
	Name            string // "ActiveMQ" or "RabbitMQ"
	URL, TLSURL     string // stomp:// and stomp+tls://
	WSURL, WSSURL   string // RabbitMQ only
	Login, Passcode string
	CAFile          string      // PEM; its certificate names 127.0.0.1 and localhost
	TLS             *tls.Config // trusts CAFile

	dir      string
	commands func() []*exec.Cmd // the broker comes last
	running  []*brokerProcess
}

// ActiveMQ gives the test binary's ActiveMQ Classic, and starts it on first use. TestMain must call CloseBrokers.
func ActiveMQ(tb testing.TB) *Broker { tb.Helper(); return sharedActiveMQ.get(tb) }

// RabbitMQ gives the test binary's RabbitMQ, and starts it on first use. TestMain must call CloseBrokers.
func RabbitMQ(tb testing.TB) *Broker { tb.Helper(); return sharedRabbitMQ.get(tb) }

// CloseBrokers ends the brokers that ActiveMQ and RabbitMQ started, and removes their data.
func CloseBrokers() {
	for _, shared := range []*sharedBroker{&sharedActiveMQ, &sharedRabbitMQ} {
		if shared.broker != nil {
			shared.broker.remove()
			*shared = sharedBroker{configure: shared.configure}
		}
	}
}

var (
	sharedActiveMQ = sharedBroker{configure: configureActiveMQ}
	sharedRabbitMQ = sharedBroker{configure: configureRabbitMQ}
)

type sharedBroker struct {
	configure func(*Broker, brokerSettings) error
	once      sync.Once
	broker    *Broker
	err       error
}

func (s *sharedBroker) get(tb testing.TB) *Broker {
	tb.Helper()
	s.once.Do(func() {
		s.broker = &Broker{Login: "hooklab", Passcode: "throwaway"}
		s.err = s.broker.create(s.configure)
	})
	if s.err != nil {
		tb.Fatal(s.err)
	}
	return s.broker
}

// Options gives what stomp.Dial needs to reach the broker at any of its URLs.
func (b *Broker) Options() stomp.Options {
	return stomp.Options{Login: b.Login, Passcode: b.Passcode, TLS: b.TLS}
}

// Stop shuts the broker down cleanly and waits for it to exit.
func (b *Broker) Stop() { b.halt(syscall.SIGTERM) }

// Kill ends the broker with SIGKILL and waits for it to exit.
func (b *Broker) Kill() { b.halt(syscall.SIGKILL) }

// Restart stops the broker if it runs, starts it on the same ports and data, and waits until it takes connections.
// Tests that use Stop, Kill or Restart cannot run in parallel with others on that broker.
func (b *Broker) Restart(tb testing.TB) {
	tb.Helper()
	b.Stop()
	if err := b.start(); err != nil {
		tb.Fatal(err)
	}
}

// brokerSettings is what the templates of configuration files see.
type brokerSettings struct {
	Dir, Login, Passcode                string
	Plain, TLS, WS, WSS, Mapper, Erlang int // ports
}

func (b *Broker) create(configure func(*Broker, brokerSettings) error) (err error) {
	if b.dir, err = os.MkdirTemp("", "hooklab-broker-"); err != nil {
		return err
	}
	s := brokerSettings{Dir: b.dir, Login: b.Login, Passcode: b.Passcode}
	if err := pickBrokerPorts(&s.Plain, &s.TLS, &s.WS, &s.WSS, &s.Mapper, &s.Erlang); err != nil {
		return err
	}
	b.URL, b.TLSURL = fmt.Sprint("stomp://127.0.0.1:", s.Plain), fmt.Sprint("stomp+tls://127.0.0.1:", s.TLS)
	if err := b.issueCertificate(); err != nil {
		return err
	}
	if err := configure(b, s); err != nil {
		return err
	}
	return b.start()
}

func pickBrokerPorts(ports ...*int) error {
	for _, port := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return err
		}
		defer listener.Close() // Held to the end, so that the ports differ.
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	return nil
}

func (b *Broker) path(name string) string { return filepath.Join(b.dir, name) }

// writeFiles fills templates, by file name.
func (b *Broker) writeFiles(s brokerSettings, templates map[string]string) error {
	for name, text := range templates {
		var filled strings.Builder
		if err := template.Must(template.New(name).Parse(text)).Execute(&filled, s); err != nil {
			return err
		}
		if err := os.WriteFile(b.path(name), []byte(filled.String()), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (b *Broker) start() error {
	log, err := os.Create(b.path("output.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	for _, cmd := range b.commands() {
		cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, log, log
		process, err := startBrokerProcess(cmd)
		if err != nil {
			return fmt.Errorf("start %s: %w", b.Name, err)
		}
		b.running = append(b.running, process)
	}
	if err := b.awaitReady(); err != nil {
		b.Kill()
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", b.Name, err, output[max(len(output)-4000, 0):])
	}
	return nil
}

func (b *Broker) awaitReady() error {
	ctx, cancel := context.WithTimeout(context.Background(), brokerStartTimeout)
	defer cancel()
	for _, url := range []string{b.URL, b.TLSURL, b.WSURL, b.WSSURL} {
		for url != "" {
			conn, err := stomp.Dial(ctx, url, b.Options())
			if err == nil {
				conn.Close()
				break
			}
			select {
			case <-time.After(100 * time.Millisecond):
			case <-b.running[len(b.running)-1].exited:
				return errors.New("it exited")
			case <-ctx.Done():
				return err
			}
		}
	}
	return nil
}

func (b *Broker) halt(signal os.Signal) {
	for _, process := range slices.Backward(b.running) {
		process.halt(signal)
	}
	b.running = nil
}

func (b *Broker) remove() {
	b.Kill()
	os.RemoveAll(b.dir)
}
