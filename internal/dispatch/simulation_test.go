package dispatch_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/internal/dispatch"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

var (
	seeds     = flag.Int("seeds", 6, "how many simulations to run")
	firstSeed = flag.Int("seed", 1, "the seed of the first simulation")
)

var simulatedEndpoints = map[string]string{
	"plain":   "retry: [1s, 5s, 30s]",
	"narrow":  "retry: [1s, 5s, 30s], concurrency: 2, rate: 20/s",
	"circuit": "retry: [1s, 5s, 30s], circuit: {failures: 2, pause: 4s}",
	"ordered": "retry: [1s, 5s, 30s]",
}

// simulation publishes through crashes, frozen nodes, failed and half-known commits, clock steps and hostile receivers.
// Every choice is a function of the seed and of what it is about, not of the order in which goroutines run.
type simulation struct {
	*world
	seed         uint64
	calm         bool // nothing but the receivers goes wrong
	breakFencing bool
	referee

	live sync.Mutex
	node *simulatedNode
}

type simulatedNode struct {
	*node
	thawAt, deadAt time.Time // guarded by referee.mu
	lastBatch      model.ID
}

func simulate(t *testing.T, s *simulation) {
	synctest.Test(t, func(t *testing.T) {
		s.world = newWorld(t, simulatedEndpoints)
		s.referee = newReferee(s.engine.Now)
		s.restart(0)
		var actors sync.WaitGroup
		for key := range 4 {
			actors.Go(func() { s.publishKey(key) })
		}
		if !s.calm {
			actors.Go(s.upset)
		}
		actors.Wait()
		pass(24 * time.Hour)
		s.judgeEnd(s.world, s.node.node)
	})
}

func (s *simulation) random(about ...string) *rand.Rand {
	h := fnv.New64a()
	h.Write([]byte(strings.Join(about, "|")))
	return rand.New(rand.NewPCG(s.seed, h.Sum64()))
}

func upTo(r *rand.Rand, d time.Duration) time.Duration { return 1 + time.Duration(r.Int64N(int64(d))) }

func (s *simulation) current() *simulatedNode {
	s.live.Lock()
	defer s.live.Unlock()
	return s.node
}

// publishKey publishes one order key's events, each until it is acknowledged.
func (s *simulation) publishKey(key int) {
	r := s.random("publisher", fmt.Sprint(key))
	for i := range 15 {
		body := fmt.Sprintf(`{"ordered_key":%d,"n":%d}`, key, i)
		for {
			<-time.After(upTo(r, []time.Duration{20 * time.Millisecond, 12 * time.Second}[r.IntN(2)]))
			if receipt, err := s.current().submit("all", body, body); err == nil {
				s.acknowledged(receipt.EventID, body)
				break
			}
		}
	}
}

func (s *simulation) upset() {
	r := s.random("faults")
	for range 8 {
		<-time.After(upTo(r, 15*time.Second))
		switch r.IntN(3) {
		case 0:
			s.restart(0)
		case 1:
			s.restart(upTo(r, 12*time.Second))
		default:
			s.skew.Add(int64(upTo(r, time.Minute) - 30*time.Second))
		}
	}
}

// restart replaces the node. The old one is frozen for a while, gets one commit through when it thaws, and is then dead.
func (s *simulation) restart(frozenFor time.Duration) {
	if old := s.current(); old != nil {
		s.mu.Lock()
		old.deadAt, old.thawAt = time.Now(), time.Now().Add(frozenFor)
		s.mu.Unlock()
		old.Drain()
		time.AfterFunc(frozenFor+time.Second, old.stop)
		s.leasesEnded()
	}
	fresh := &simulatedNode{}
	gates := s.watchGates()
	fresh.node = s.start(func(n *node, o *dispatch.Options) {
		o.Observers = []dispatch.Observer{gates}
		o.Yield = func() { <-time.After(1) } // the clock moves only once every goroutine waits
		n.commit = func(ctx context.Context, b *store.Batch) error { return s.commit(ctx, fresh, b) }
		n.send = func(ctx context.Context, r request) dispatch.Reply {
			defer gates.request(r.endpoint)()
			return s.receive(ctx, r)
		}
	})
	s.live.Lock()
	s.node = fresh
	s.live.Unlock()
}

var errInjected = errors.New("injected")

func (s *simulation) commit(ctx context.Context, n *simulatedNode, b *store.Batch) error {
	// What is in each part of a refused batch depends on the order of goroutines, so the parts get no faults of their own.
	fault := 99
	if b.Lease != n.lastBatch {
		n.lastBatch = b.Lease
		r := s.random("commit", fmt.Sprint(time.Now().UnixNano()))
		if <-time.After(upTo(r, 5*time.Millisecond)); !s.calm {
			fault = r.IntN(100)
		}
		if fault == 0 {
			<-time.After(upTo(r, 15*time.Second))
		}
	}

	s.mu.Lock()
	thawIn, dead := time.Until(n.thawAt), !n.deadAt.IsZero()
	s.mu.Unlock()
	if <-time.After(thawIn); dead && thawIn <= 0 {
		return errInjected
	}
	if dead {
		stale := *b
		stale.Claims, stale.Accepts, b = nil, nil, &stale
	}
	switch fault {
	case 1, 2:
		return errInjected
	case 3, 4:
		return fmt.Errorf("%w: %w", store.ErrRefused, errInjected)
	}
	if err := s.judgeCommit(b, func() error { return s.apply(ctx, b) }); err != nil || dead || fault == 5 || fault == 6 {
		return errors.Join(err, errInjected)
	}
	return nil
}

func (s *simulation) apply(ctx context.Context, b *store.Batch) error {
	if s.breakFencing { // as if the store compared no token
		for _, r := range b.Results {
			own, forged := r.Job, *r.Job
			forged.Lease = s.leases[own.ID.String()].token
			forged.Attempts += 100
			if r.Job = &forged; r.Attempt != nil && forged.Lease != own.Lease {
				r.Attempt.Number += 100
			}
			defer func() { r.Job = own }()
		}
	}
	return s.engine.Commit(ctx, b)
}

func (s *simulation) receive(ctx context.Context, req request) (reply dispatch.Reply) {
	r := s.random("receiver", req.endpoint.Name, req.body, fmt.Sprint(s.arrived(req, s.calm)))
	defer func() { s.answered(req, reply) }()
	quickly := upTo(r, 20*time.Millisecond)
	switch r.IntN(20) {
	case 0:
		defer func() { <-time.After(quickly) }() // requests that began together do not time out in a race
		return answer(ctx, time.Hour, 200)
	case 1, 2:
		return answer(ctx, upTo(r, 14*time.Second), 200)
	case 3, 4, 5:
		return answer(ctx, quickly, 503)
	case 6:
		return answer(ctx, quickly, 404)
	case 7:
		reply = answer(ctx, quickly, http.StatusTooManyRequests)
		reply.RetryAfter = upTo(r, 5*time.Second)
		return reply
	case 8:
		<-time.After(quickly)
		return dispatch.Reply{Err: errInjected}
	}
	return answer(ctx, quickly, 200)
}

func TestSimulation(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := &simulation{seed: uint64(seed), calm: seed%6 == 0}
			simulate(t, s)
			for _, foul := range s.fouls {
				t.Error(foul)
			}
		})
	}
}

func TestASimulationReplaysFromItsSeed(t *testing.T) {
	t.Parallel()
	first, second := &simulation{seed: uint64(*firstSeed)}, &simulation{seed: uint64(*firstSeed)}
	simulate(t, first)
	simulate(t, second)
	slices.Sort(first.trace)
	slices.Sort(second.trace)
	if len(first.trace) == 0 || !slices.Equal(first.trace, second.trace) {
		t.Errorf("the two runs differ: %d and %d requests", len(first.trace), len(second.trace))
	}
}

func TestTheSimulationCatchesBrokenFencing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		s := &simulation{seed: seed, breakFencing: true}
		simulate(t, s)
		if slices.ContainsFunc(s.fouls, func(foul string) bool { return strings.Contains(foul, "stale lease") }) {
			return
		}
	}
	t.Error("no run noticed")
}
