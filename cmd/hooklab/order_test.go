package main_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

// orderReferee is a receiver that fails at random, and notes each event that comes out of its turn.
type orderReferee struct {
	t *testing.T
	// arrived has a value for each request.
	arrived chan struct{}

	mu    sync.Mutex
	turns map[int]turn // by key
}

// turn is the last request of a key.
type turn struct {
	event, try int
	over       bool // it was accepted, or refused for good
}

func (r *orderReferee) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var e struct{ Key, N int }
	if json.NewDecoder(req.Body).Decode(&e) != nil {
		w.WriteHeader(http.StatusServiceUnavailable) // its sender was killed
		return
	}
	r.mu.Lock()
	last, now := r.turns[e.Key], turn{event: e.N}
	if e.N == last.event {
		now.try = last.try + 1
	} else if e.N != last.event+1 || last.event > 0 && !last.over {
		r.t.Errorf("key %d: event %d came after %+v", e.Key, e.N, last)
	}
	r.turns[e.Key] = now
	r.mu.Unlock()
	r.arrived <- struct{}{}

	random := rand.New(rand.NewPCG(*seed, uint64(e.Key)<<32|uint64(e.N<<16|now.try)))
	status := []int{200, 200, 200, 200, 200, 500, 503, 410}[random.IntN(8)]
	if now.try > 3 {
		status = 200
	}
	time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond) // gives the next event a chance to overtake
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turns[e.Key] == now {
		now.over = status < 500
		r.turns[e.Key] = now
	}
	w.WriteHeader(status)
}

func (r *orderReferee) await(requests int) {
	for range requests {
		select {
		case <-r.arrived:
		case <-time.After(gatewaytest.Patience):
			r.t.Fatal("gave up waiting for a delivery")
		}
	}
}

func (r *orderReferee) finished(acknowledged []int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, n := range acknowledged {
		if last := r.turns[key]; n > 0 && (last.event < n || last.event == n && !last.over) {
			return false
		}
	}
	return true
}

// On PostgreSQL, a key's events go to either of two nodes, and the last node to be killed stays dead.
func TestKeysStayInOrderThroughFailuresKillsAndTakeover(t *testing.T) {
	t.Parallel()
	for _, database := range storetest.Databases {
		t.Run(database.Name, func(t *testing.T) {
			t.Parallel()
			referee := &orderReferee{t: t, arrived: make(chan struct{}, 1<<16), turns: map[int]turn{}}
			receiver := httptest.NewServer(referee)
			t.Cleanup(receiver.Close)
			config := gatewaytest.OneEndpoint(receiver.URL, "retry: [5ms, 0s, 20ms, 5ms, 5ms]")
			db, config := database.New(t), strings.ReplaceAll(config, "to: out}", "to: out, order_by: key}")
			nodes := []*gatewaytest.Process{gatewaytest.StartProcess(t, db, config)}
			if database.Shared {
				nodes = append(nodes, gatewaytest.StartProcess(t, db, config))
			}

			const lives, keysPerLife = 4, 6
			random := rand.New(rand.NewPCG(*seed, 0))
			acknowledged := make([]int, lives*keysPerLife)
			for life := range lives {
				// Each life adds keys, since on PostgreSQL a killed node's keys wait for its leases.
				referee.await(len(referee.arrived))
				var publishers sync.WaitGroup
				for key := range (life + 1) * keysPerLife {
					publishers.Go(func() { publishInOrder(nodes, key, &acknowledged[key]) })
				}
				referee.await(1 + random.IntN(keysPerLife*eventsPerLife))
				victim := random.IntN(len(nodes))
				nodes[victim].Kill()
				publishers.Wait()
				if life == lives-1 && database.Shared {
					nodes = nodes[1-victim:][:1]
				} else {
					nodes[victim].Start()
				}
			}
			for key := range acknowledged {
				publishInOrder(nodes, key, &acknowledged[key])
			}
			nodes[0].Await("every key's last event", func() bool { return referee.finished(acknowledged) })
		})
	}
}

const eventsPerLife = 6

// publishInOrder submits each of a key's next events once the last is acknowledged. It stops at one that is not, which comes first next time.
func publishInOrder(nodes []*gatewaytest.Process, key int, acknowledged *int) {
	for range eventsPerLife {
		n := *acknowledged + 1
		body := fmt.Sprintf(`{"key":%d,"n":%d}`, key, n)
		if nodes[(key+n)%len(nodes)].Publish("order.paid", body, "Idempotency-Key", body).Status/100 != 2 {
			return
		}
		*acknowledged = n
	}
}
