package main_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

var (
	seed  = flag.Uint64("seed", 1, "chooses the moments of the kills")
	kills = flag.Int("kills", 8, "how often the gateway is killed")
)

func TestKillsUnderLoadLoseNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		config := `
sources:
  - {name: app, type: application, token_env: APP_TOKEN}
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
endpoints:
  - {name: a, url: "` + receiver.URL + `/a"}
  - {name: b, url: "` + receiver.URL + `/b"}
routes:
  - {name: app-a, from: app, to: a}
  - {name: app-b, from: app, to: b}
  - {name: github-a, from: github, to: a}
  - {name: github-b, from: github, to: b}
`
		p := gatewaytest.StartProcess(t, db, config)
		random := rand.New(rand.NewPCG(*seed, 0))
		owed := map[string]bool{} // by path and body
		acknowledged := 0
		for life := range *kills {
			for _, body := range loadUntilKilled(t, p, life, 1+random.IntN(120), time.Duration(random.IntN(3000))*time.Microsecond) {
				owed["/a"+body], owed["/b"+body] = true, true
				acknowledged++
			}
			p.Start()
			for len(owed) > 0 && (receiver.Waiting() > 0 || life == *kills-1) {
				got := receiver.Next()
				delete(owed, got.Path+got.Body)
			}
		}
		p.Kill()

		// What was stored but not acknowledged must be whole too.
		g := gatewaytest.Start(t, db, config)
		events := g.Events()
		if len(events) < acknowledged {
			t.Errorf("%d events were acknowledged, and %d are stored", acknowledged, len(events))
		}
		delivered := map[model.ID]int{}
		for _, d := range g.AwaitDeliveries(model.Delivered, 2*len(events)) {
			delivered[d.EventID]++
		}
		for _, e := range events {
			if delivered[e.ID] != 2 {
				t.Errorf("event %s has %d deliveries, want 2", e.Key, delivered[e.ID])
			}
		}
	})
}

// loadUntilKilled kills the process a while after the given number of events, and gives the bodies that got a 2xx.
func loadUntilKilled(t *testing.T, p *gatewaytest.Process, life, events int, while time.Duration) (bodies []string) {
	var (
		mu      sync.Mutex
		senders sync.WaitGroup
	)
	enough := make(chan struct{})
	for sender := range 16 {
		senders.Go(func() {
			for n := 0; ; n++ {
				id := fmt.Sprintf("%d-%d-%d", life, sender, n)
				body := `{"id":"` + id + `"}`
				var r gatewaytest.Response
				if sender%2 == 0 {
					r = p.Publish("order.paid", body)
				} else {
					r = p.Hook("github", "github", signature.Message{ID: id, Type: "push", Body: []byte(body)})
				}
				if r.Status/100 != 2 {
					if r.Status != 0 {
						t.Errorf("got %d %s", r.Status, r.Body)
					}
					return
				}
				mu.Lock()
				if bodies = append(bodies, body); len(bodies) == events {
					close(enough)
				}
				mu.Unlock()
			}
		})
	}
	select {
	case <-enough:
		time.Sleep(while) // moves the kill away from the end of a commit
	case <-time.After(gatewaytest.Patience):
		t.Errorf("fewer than %d events were taken", events)
	}
	p.Kill()
	senders.Wait()
	return bodies
}

func TestWorkInFlightResumesAfterAKill(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Hang))
		config := gatewaytest.OneEndpoint(receiver.URL, "retry: []", "timeout: 5m")
		p := gatewaytest.StartProcess(t, db, config)
		p.Publish("order.paid", `{}`).Expect(http.StatusAccepted)
		first := receiver.Next()
		p.Kill()

		g := gatewaytest.Start(t, db, config)
		started := time.Now()
		again := receiver.Next()
		if again.Header.Get("Webhook-Id") != first.Header.Get("Webhook-Id") || again.At.Sub(started) > 2*dispatch.DefaultLease {
			t.Errorf("%v after the start came %v, want a repeat of %v", again.At.Sub(started), again.Header, first.Header)
		}
		attempts := g.Attempts(g.AwaitDeliveries(model.Delivered, 1)[0])
		if len(attempts) != 2 || attempts[1].Outcome != model.Interrupted {
			t.Errorf("got attempts %+v, want an interrupted one and then a delivered one", attempts)
		}
	})
}
