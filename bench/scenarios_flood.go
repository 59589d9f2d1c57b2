package main

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	floodRate  metric = "bad requests/s"
	cpuRequest metric = "CPU µs/request"

	floodConnections = 16
)

var floodScenarios = []scenario{
	{"flood", "signed GitHub hooks at 100 a second, beside others with bad signatures for the same source", []metric{floodRate, latencyP50, latencyP99, peakMemory}, []variant{
		{"no flood", gateway(oneEndpoint, traffic{load: lightHooks})},
		{"2,000 a second", flooded(2000)},
		{"as fast as refused", flooded(0)},
	}},
	{"flood-cost", "what the gateway spends on a request with a body of 1 KiB", []metric{cpuRequest, peakMemory}, []variant{
		{"to no such path", floodAlone(forgery{"/absent", "404"})},
		{"with a bad signature", floodAlone(badSignature)},
	}},
}

var (
	lightHooks   = load{github: true, events: lightLoad.events, perSecond: lightLoad.perSecond}
	badSignature = forgery{"/hooks/github", "401"}
)

// forgery is a GitHub hook with a wrong signature, and the status that it must get at its path.
type forgery struct{ path, status string }

func flooded(perSecond int) round {
	return func(ctx context.Context, b *bench) (result, error) {
		var rate float64
		got, err := gateway(oneEndpoint, traffic{load: lightHooks, beside: func(ctx context.Context, address string, book *ledger) (err error) {
			lasts := time.Duration(book.events) * time.Second / time.Duration(book.perSecond)
			rate, err = badSignature.flood(ctx, address, perSecond, func(_ int, passed time.Duration) bool { return passed < lasts })
			return err
		}})(ctx, b)
		if err == nil {
			got[floodRate] = rate
		}
		return got, err
	}
}

// floodAlone sends one good event as well, so the CPU time of that delivery is the whole process's.
func floodAlone(f forgery) round {
	return func(ctx context.Context, b *bench) (result, error) {
		requests := 3 * b.n
		got, err := gateway(oneEndpoint, traffic{load: load{events: 1}, beside: func(ctx context.Context, address string, _ *ledger) error {
			_, err := f.flood(ctx, address, 0, func(n int, _ time.Duration) bool { return n <= requests })
			return err
		}})(ctx, b)
		if err == nil {
			got[cpuRequest] = got[cpuEach] * float64(load{events: 1}.withDefaults(b.n).events) / float64(requests)
		}
		return got, err
	}
}

// flood sends the nth request while more is true, at a pace unless that is 0, and gives how many were refused a second.
func (f forgery) flood(ctx context.Context, address string, perSecond int, more func(n int, passed time.Duration) bool) (float64, error) {
	body := bodyOfSize(1 << 10)()
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nX-GitHub-Event: push\r\nX-Hub-Signature-256: sha256=%s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", f.path, address, strings.Repeat("0", 64), len(body), body)
	var taken, refused atomic.Int64
	began := time.Now()
	forge := func(conn net.Conn) error {
		replies := newWire(conn)
		for n := int(taken.Add(1)); more(n, time.Since(began)); n = int(taken.Add(1)) {
			if perSecond > 0 {
				time.Sleep(time.Duration(n)*time.Second/time.Duration(perSecond) - time.Since(began))
			}
			if _, err := conn.Write(request); err != nil {
				return err
			}
			if err := replies.next(); err != nil {
				return err
			}
			if refused.Add(1); string(replies.word) != f.status {
				return fmt.Errorf("a forged request got %s, not %s: %s", replies.word, f.status, replies.body)
			}
		}
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for range floodConnections {
		group.Go(func() error { return connect(ctx, address, forge) })
	}
	err := group.Wait()
	return float64(refused.Load()) / time.Since(began).Seconds(), err
}
