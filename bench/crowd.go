package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	acceptedCount metric = "accepted"
	refusedCount  metric = "503"
	smallCount    metric = "small events"

	crowdSenders = 200
	slowClients  = 5000
	crowdTime    = 20 * time.Second // at least; longer than a slow client is put up with
	crowdMiB     = 512
	smallEvery   = 50 * time.Millisecond
)

var crowdScenario = scenario{
	name: "crowd", about: "200 bodies of 25 MiB at once, beside 5,000 idle or trickling connections; the times are of 64 KiB events sent meanwhile",
	columns:  []metric{peakMemory, acceptedCount, refusedCount, smallCount, latencyP50, latencyP99},
	variants: []variant{{"hooklab", round(crowd)}},
}

// crowd fails if memory passes crowdMiB, a refusal is not clear, or an ordinary sender is turned away.
func crowd(ctx context.Context, b *bench) (got result, err error) {
	senders := b.scaled(crowdSenders)
	large := newLedger(load{eventType: "large", events: senders + 1, body: bodyOfSize(25 << 20)}.withDefaults(standardEvents))
	small := newLedger(load{eventType: "small", body: bodyOfSize(64 << 10)}.withDefaults(standardEvents))
	large.began, small.began = time.Now(), time.Now()
	var receivers [2]*receiver
	for i, book := range []*ledger{large, small} {
		if receivers[i], err = startReceiver(b, book, 0, false); err != nil {
			return nil, err
		}
		defer receivers[i].close()
	}
	db, err := b.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	defer db.drop()
	p, err := b.startGateway(ctx, db, `
endpoints:
  - {name: large, url: "{{.URL}}/0"}
  - {name: small, url: "`+receivers[1].URL+`/0"}
routes:
  - {name: large, from: app, to: large, types: [large]}
  - {name: small, from: app, to: small, types: [small]}
`, receivers[0])
	if err != nil {
		return nil, err
	}
	defer p.stop()
	if got, err = b.sendCrowd(ctx, p.address, large, small); err != nil {
		return nil, p.explain(err)
	}
	if p.noteMemory(got, peakMemory, "VmHWM"); got[peakMemory] >= crowdMiB {
		return nil, fmt.Errorf("memory reached %.0f MiB", got[peakMemory])
	}
	return got, nil
}

func (b *bench) sendCrowd(ctx context.Context, address string, large, small *ledger) (result, error) {
	slowCtx, endSlow := context.WithCancel(ctx)
	var slow, connected sync.WaitGroup
	defer slow.Wait()
	defer endSlow()
	for i := range b.scaled(slowClients) {
		connected.Add(1)
		slow.Go(func() { dawdle(slowCtx, address, slowStarts[i%len(slowStarts)], sync.OnceFunc(connected.Done)) })
	}
	connected.Wait()

	var accepted, refused atomic.Int64
	var burst errgroup.Group
	for event := range large.events - 1 {
		burst.Go(func() error {
			switch err := publishAlone(ctx, address, large, event); {
			case err == nil:
				accepted.Add(1)
			case errors.Is(err, errOverloaded):
				refused.Add(1)
			default:
				return err
			}
			return nil
		})
	}
	over, until := make(chan error, 1), time.After(time.Duration(b.scaled(int(crowdTime))))
	go func() {
		err := burst.Wait()
		<-until
		// The slow clients are still there, and must not hold the room that this needs.
		over <- errors.Join(err, publishAlone(ctx, address, large, large.events-1))
	}()
	sent := 0
	for ; len(over) == 0 && sent < small.events; sent++ {
		if err := publishAlone(ctx, address, small, sent); err != nil {
			return nil, fmt.Errorf("a small event: %w", err)
		}
		time.Sleep(smallEvery)
	}
	if err := errors.Join(<-over, large.awaitCount(ctx, int(accepted.Load())+1), small.awaitCount(ctx, sent)); err != nil {
		return nil, err
	}
	return result{
		acceptedCount: float64(accepted.Load()), refusedCount: float64(refused.Load()), smallCount: float64(sent),
		latencyP50: quantile(small.latencies, .5), latencyP99: quantile(small.latencies, .99),
	}, nil
}

const hookStart = "POST /hooks/github HTTP/1.1\r\nHost: bench\r\n"

// slowStart is what a slow client sends at once, and then each second.
type slowStart struct{ first, drip string }

var slowStarts = []slowStart{
	{"", ""},
	{"GET /healthz HTTP/1.1\r\nHost: bench\r\n\r\n", ""},
	{hookStart, "A: b\r\n"},
	{hookStart + "Content-Length: 20000\r\n\r\n", "x"},
	{hookStart + "Content-Length: 26214400\r\n\r\n" + strings.Repeat("x", 40<<10), "x"},
}

// dawdle keeps one slow connection open, and opens another whenever the gateway ends it.
func dawdle(ctx context.Context, address string, s slowStart, connected func()) {
	defer connected()
	var conn net.Conn
	answer := make([]byte, 512)
	for tick := time.Tick(time.Second); ; {
		text := s.drip
		if conn == nil {
			conn, _ = new(net.Dialer).DialContext(ctx, "tcp", address) // nil if it failed
			text = s.first
		}
		if conn != nil {
			_ = conn.SetDeadline(time.Now().Add(time.Second))
			_, writeErr := io.WriteString(conn, text)
			connected()
			if _, err := conn.Read(answer); writeErr != nil || err != nil && !isTimeout(err) || ctx.Err() != nil {
				conn.Close()
				conn = nil
			}
		}
		if conn == nil && ctx.Err() != nil {
			return
		}
		<-tick
	}
}

func isTimeout(err error) bool {
	e, ok := errors.AsType[net.Error](err)
	return ok && e.Timeout()
}

var (
	errOverloaded = errors.New("refused as overloaded")
	oneShot       = &http.Client{Timeout: 2 * patience, Transport: &http.Transport{DisableKeepAlives: true}}
)

// publishAlone sends one of a ledger's events on a new connection, without copying its body.
func publishAlone(ctx context.Context, address string, book *ledger, event int) error {
	text, at, id := book.sent.text, book.sent.idAt, book.appendID(nil, event)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/api/v1/publish/"+book.eventType,
		io.MultiReader(bytes.NewReader(text[:at]), bytes.NewReader(id), bytes.NewReader(text[at+len(id):])))
	if err != nil {
		return err
	}
	req.ContentLength = int64(len(text))
	req.Header = http.Header{"Authorization": {"Bearer " + appToken}, "Idempotency-Key": {book.eventType + string(id)}}
	book.sentAt[event].Store(int64(time.Since(book.began)))
	resp, err := oneShot.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch body, err := io.ReadAll(resp.Body); {
	case err != nil || resp.StatusCode == http.StatusAccepted:
		return err
	case resp.StatusCode == http.StatusServiceUnavailable && resp.Header.Get("Retry-After") != "" && bytes.Contains(body, []byte(`"overloaded"`)):
		return errOverloaded
	default:
		return fmt.Errorf("%s %s", resp.Status, body)
	}
}
