//go:build services

package stomp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/stomp"
)

// A broker is slow to start, so the client and a gateway on each database all go through one kill of it.
func TestKillsLoseNothing(t *testing.T) {
	onBrokers(t, latest, func(s *site) {
		var loops []*loop
		for _, database := range storetest.Databases {
			loops = append(loops, startLoop(s.beside(), database.New(s)))
		}
		conn := s.dial()
		s.send(conn, "m1", "m2")

		underLoad(loops, "broker", s.broker.Kill)
		<-conn.Done()
		if err := conn.Send(s.ctx, s.message("late")); !errors.Is(err, stomp.ErrNotSent) || !errors.Is(err, stomp.ErrConnectionLost) {
			s.Errorf("Send after the kill: %v", err)
		}
		for _, l := range loops {
			awaitLink(l.Node, "sources/queue", model.LinkDown)
			awaitLink(l.Node, "endpoints/queue", model.LinkDown)
			l.hook("while the broker is down").Expect(http.StatusOK)
		}
		s.broker.Restart(s)
		s.wantLeft("m1", "m2")

		underLoad(loops, "gateway", func() {
			for _, l := range loops {
				l.Kill()
			}
		})
		for _, l := range loops {
			l.Start()
		}
		for _, l := range loops {
			l.Await("every webhook that was acknowledged", func() bool { return l.owed() == 0 })
			s.Logf("%d webhooks came through", l.arrivals(""))
		}
	})
}

// loop is a gateway that takes webhooks, puts them in a queue, takes them out again and delivers them.
type loop struct {
	*gatewaytest.Process

	mu           sync.Mutex
	acknowledged []string
	eventOf      map[string]string // of those that arrived, by name
}

func binaryBody(name string) string { return name + "\x00" + string(everyByte()) }

func startLoop(s *site, db string) *loop {
	l := &loop{eventOf: map[string]string{}}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		name, _, _ := strings.Cut(string(body), "\x00")
		event := r.Header.Get("Hooklab-Event-Id")
		l.mu.Lock()
		defer l.mu.Unlock()
		if string(body) != binaryBody(name) || r.Header.Get("Content-Type") != "application/octet-stream" || r.Header.Get("Hooklab-Event-Type") != "push" {
			s.Errorf("received %q with %v", body, r.Header)
		}
		if earlier, again := l.eventOf[name]; again && earlier != event {
			s.Errorf("%q came out of the queue as two events", name)
		}
		l.eventOf[name] = event
	}))
	s.Cleanup(receiver.Close)
	l.Process = gatewaytest.NewProcess(s).Configure(db, `
sources:
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
  - {name: queue, type: stomp, `+s.way()+`}
endpoints:
  - {name: queue, retry: [`+strings.Repeat("1s, ", 40)+`1s], `+s.way()+`}
  - {name: app, url: "`+receiver.URL+`"}
routes:
  - {name: in, from: github, to: queue}
  - {name: out, from: queue, to: app}
`)
	l.Env = append(l.Env, "BROKER_PASSCODE="+s.broker.Passcode)
	l.Start()
	return l
}

func (l *loop) hook(name string) gatewaytest.Response {
	r := l.Hook("github", "github", signature.Message{ID: name, Type: "push", ContentType: "application/octet-stream", Body: []byte(binaryBody(name))})
	if r.Status == http.StatusOK {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.acknowledged = append(l.acknowledged, name)
	}
	return r
}

func (l *loop) owed() (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range l.acknowledged {
		if l.eventOf[name] == "" {
			n++
		}
	}
	return n
}

func (l *loop) arrivals(prefix string) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name := range l.eventOf {
		if strings.HasPrefix(name, prefix) {
			n++
		}
	}
	return n
}

// underLoad calls kill while webhooks are on every leg of each loop.
func underLoad(loops []*loop, phase string, kill func()) {
	for _, l := range loops {
		l.hook(phase).Expect(http.StatusOK)
	}
	for _, l := range loops {
		l.Await("the loop to be closed", func() bool { return l.arrivals(phase) > 0 })
	}
	var senders sync.WaitGroup
	defer senders.Wait()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	for _, l := range loops {
		for sender := range 8 {
			senders.Go(func() {
				for n := 0; ctx.Err() == nil && l.hook(fmt.Sprint(phase, sender, "-", n)).Status != 0; n++ {
				}
			})
		}
	}
	for _, l := range loops {
		l.Await("webhooks to come through", func() bool { return l.arrivals(phase) > 100 })
	}
	kill()
}
