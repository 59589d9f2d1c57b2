//go:build services && unix

package main_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/testenv"
)

// One endpoint is any node's, one has a gate, and one has its work ordered.
var fleetPaths = []string{"/plain", "/gated", "/ordered"}

const fleetConfig = `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints:
  - {name: plain, url: "%[1]s/plain"}
  - {name: gated, url: "%[1]s/gated", concurrency: 8}
  - {name: ordered, url: "%[1]s/ordered"}
  - {name: slow, url: "%[2]s", timeout: 5m}
routes:
  - {name: plain, from: app, to: plain, types: [load]}
  - {name: gated, from: app, to: gated, types: [load]}
  - {name: ordered, from: app, to: ordered, types: [load], order_by: sender}
  - {name: slow, from: app, to: slow, types: [slow]}
`

// fleet is three real processes on one database, with the books of what they were sent.
type fleet struct {
	t     *testing.T
	nodes [3]*gatewaytest.Process
	// slow has an entry for each request to that endpoint, which waits to be given its status.
	slow chan chan int

	mu           sync.Mutex
	acknowledged []string
	arrived      map[string]int // by path and body
	// accepted and refused count each node's answers.
	accepted, refused [3]atomic.Int64
}

func startFleet(t *testing.T, db string) *fleet {
	f := &fleet{t: t, slow: make(chan chan int, 16), arrived: map[string]int{}}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.arrived[r.URL.Path+string(body)]++
		}
	}))
	t.Cleanup(receiver.Close)
	slow := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
		answer := make(chan int, 1)
		f.slow <- answer
		select {
		case status := <-answer:
			w.WriteHeader(status)
		case <-r.Context().Done():
		}
	})
	for i := range f.nodes {
		f.nodes[i] = gatewaytest.StartProcess(t, db, fmt.Sprintf(fleetConfig, receiver.URL, slow.URL))
	}
	return f
}

// load publishes to every node, at a pace, until it is stopped.
func (f *fleet) load(every time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var senders sync.WaitGroup
	for sender := range 12 {
		senders.Go(func() {
			node, pace := sender%len(f.nodes), time.Tick(every)
			for n := 0; ctx.Err() == nil; n++ {
				body := fmt.Sprintf(`{"sender":%d,"n":%d}`, sender, n)
				switch r := f.nodes[node].Publish("load", body); r.Status {
				case http.StatusAccepted:
					f.mu.Lock()
					f.acknowledged = append(f.acknowledged, body)
					f.mu.Unlock()
					f.accepted[node].Add(1)
				case http.StatusServiceUnavailable:
					f.refused[node].Add(1)
				case 0: // the node is gone
				default:
					f.t.Errorf("got %d %s", r.Status, r.Body)
				}
				<-pace
			}
		})
	}
	return func() { cancel(); senders.Wait() }
}

// awaitMore returns once the count of each of the nodes has grown by n.
func (f *fleet) awaitMore(counts *[3]atomic.Int64, n int64, nodes ...int) {
	f.t.Helper()
	var want [3]int64
	for _, i := range nodes {
		want[i] = counts[i].Load() + n
	}
	for _, i := range nodes {
		f.nodes[i].Await(fmt.Sprint("more answers from node ", i), func() bool { return counts[i].Load() >= want[i] })
	}
}

// awaitAll has the last node say that nothing is open or dead, and then expects all that was acknowledged to have arrived.
func (f *fleet) awaitAll() (repeats int) {
	f.t.Helper()
	for _, state := range []string{"pending", "in_flight", "dead"} {
		f.nodes[2].Await("no delivery to be "+state, func() bool {
			return len(gatewaytest.Decode[struct{ Items []struct{} }](f.nodes[2].Manage("GET", "deliveries?limit=1&state="+state, "").Expect(http.StatusOK)).Items) == 0
		})
	}
	f.nodes[2].Await("all that was acknowledged to arrive", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return !slices.ContainsFunc(f.acknowledged, func(body string) bool {
			return slices.ContainsFunc(fleetPaths, func(path string) bool { return f.arrived[path+body] == 0 })
		})
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.arrived {
		repeats += n - 1
	}
	f.t.Logf("%d events were acknowledged, and %d deliveries repeated", len(f.acknowledged), repeats)
	return repeats
}

func (f *fleet) nextSlow() chan<- int {
	f.t.Helper()
	f.nodes[2].Await("a request to the slow endpoint", func() bool { return len(f.slow) > 0 })
	return <-f.slow
}

func TestThreeProcessesDeliverEachEventOnce(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.PostgresURL(t))
	stop := f.load(time.Millisecond)
	defer stop()
	f.awaitMore(&f.accepted, 100, 0, 1, 2)
	stop()
	if repeats := f.awaitAll(); repeats > 0 || len(f.arrived) != len(fleetPaths)*len(f.acknowledged) {
		t.Errorf("%d events gave %d deliveries and %d repeats", len(f.acknowledged), len(f.arrived), repeats)
	}
}

func TestThreeProcessesLoseNothingToACrashAKillAndAFreeze(t *testing.T) {
	t.Parallel()
	postgres, db := testenv.OwnPostgres(t, testenv.QuickPostgres...)
	f := startFleet(t, db)
	killed, frozen, survivor := f.nodes[0], f.nodes[1], f.nodes[2]
	stop := f.load(100 * time.Millisecond)
	defer stop()
	f.awaitMore(&f.accepted, 10, 0, 1, 2)

	postgres.Crash(t)
	f.awaitMore(&f.refused, 4, 0, 1, 2)
	postgres.Restart(t)
	f.awaitMore(&f.accepted, 10, 0, 1, 2)

	// Each of the two has a request open when its time comes.
	killed.Publish("slow", `{}`).Expect(http.StatusAccepted)
	f.nextSlow()
	frozen.Publish("slow", `{}`).Expect(http.StatusAccepted)
	stale := f.nextSlow()
	killed.Kill()
	frozen.Signal(syscall.SIGSTOP)
	lost := time.Now()
	takenOver := []chan<- int{f.nextSlow(), f.nextSlow()}
	if took := time.Since(lost); took > 15*time.Second {
		t.Errorf("their work was taken over after %v", took)
	} else {
		t.Logf("their work was taken over after %v", took)
	}

	// This answer would make the delivery dead, while the survivor is sending it. A drain stores every result it can.
	stale <- http.StatusGone
	frozen.Signal(syscall.SIGCONT)
	f.awaitMore(&f.accepted, 10, 1, 2)
	stop()
	if frozen.Signal(syscall.SIGTERM); frozen.Wait() != 0 {
		t.Error("the woken node did not drain")
	}
	if strings.Contains(frozen.Logged(), "SQLSTATE 23") {
		t.Error("a stale result got past the fence, and only a constraint stopped it")
	}
	for _, answer := range takenOver {
		answer <- http.StatusOK
	}
	f.awaitAll()

	type list struct {
		Items []struct{ ID, Outcome string }
	}
	slow := gatewaytest.Decode[list](survivor.Manage("GET", "deliveries?endpoint=slow&state=delivered", "").Expect(http.StatusOK)).Items
	var outcomes []string
	for _, d := range slow {
		for _, a := range gatewaytest.Decode[list](survivor.Manage("GET", "deliveries/"+d.ID+"/attempts", "").Expect(http.StatusOK)).Items {
			outcomes = append(outcomes, a.Outcome)
		}
	}
	if got, want := strings.Join(outcomes, " "), "delivered interrupted delivered interrupted"; got != want {
		t.Errorf("the attempts of the two slow deliveries are %q, want %q", got, want)
	}
}
