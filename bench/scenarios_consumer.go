package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	addTime metric = "add endpoint ms"
	idleCPU metric = "idle % of a core"

	endpointsPerConsumer = 10
	// idleTime includes one of the collections that Go forces every two minutes.
	idleTime = 125 * time.Second
)

var consumerScenarios = []scenario{
	{
		"consumers", "published events of 1 KiB, each to one of its consumer's 10 endpoints, spread over all of them",
		[]metric{deliveryRate, addTime, startTime, idleMemory, peakMemory},
		[]variant{
			{"1 endpoint", consumers(1, timeAdding)},
			{"100 endpoints", consumers(100, timeAdding)},
			{"100,000 endpoints", consumers(100_000, timeAdding)},
		},
	},
	{"consumers-idle", "the two minutes after that load", []metric{startTime, idleCPU}, []variant{
		{"100,000 endpoints", consumers(100_000, watchIdle)},
	}},
}

// consumers measures a gateway whose endpoints each take one event type. More than 100 scale with -n.
func consumers(endpoints int, after func(context.Context, *bench, *process) (result, error)) round {
	return func(ctx context.Context, b *bench) (result, error) {
		endpoints := min(endpoints, max(100, endpoints*b.n/standardEvents))
		db, err := b.newDatabase(ctx)
		if err != nil {
			return nil, err
		}
		defer db.drop()
		var p *process
		return traffic{
			// A prime stride reaches a different endpoint with each event.
			load:  load{audience: func(event int) (string, string) { return audienceOf(event * 7919 % endpoints) }},
			after: func(ctx context.Context, _ string) (result, error) { return after(ctx, b, p) },
		}.drive(ctx, b, func(r *receiver) (*process, error) {
			file, err := b.writeConfig(consumerConfig(endpoints, r.URL), r)
			if err != nil {
				return nil, err
			}
			// The file only fills the database: the gateway that is measured starts from that, as after so many API calls.
			serve := []string{"serve", "--listen", "127.0.0.1:0", "--db", db.address}
			if p, err = b.start(ctx, b.binary, append(serve, "--config", file)...); err != nil {
				return nil, err
			}
			p.stop()
			p, err = b.start(ctx, b.binary, serve...)
			return p, err
		})
	}
}

func audienceOf(endpoint int) (eventType, consumer string) {
	return "t" + strconv.Itoa(endpoint%endpointsPerConsumer), "c" + strconv.Itoa(endpoint/endpointsPerConsumer)
}

func consumerConfig(n int, url string) string {
	var endpoints, routes strings.Builder
	for i := range n {
		eventType, consumer := audienceOf(i)
		fmt.Fprintf(&endpoints, "  - {name: e%d, url: '%s/0', consumer: %s}\n", i, url, consumer)
		fmt.Fprintf(&routes, "  - {name: r%d, from: app, to: e%[1]d, types: [%s]}\n", i, eventType)
	}
	return "allow_networks: [127.0.0.0/8]\nendpoints:\n" + endpoints.String() + "routes:\n" + routes.String()
}

// timeAdding subscribes new endpoints through the API, each with its route. No event goes to them.
func timeAdding(ctx context.Context, b *bench, p *process) (result, error) {
	n := 0
	took, err := timeEach(max(3, b.n/200), func() error {
		n++
		endpoint := fmt.Sprintf(`{"name":"new%d","url":"http://%s/unused","consumer":"c%[1]d"}`, n, p.address)
		if err := manage(ctx, p.address, http.MethodPost, "endpoints", endpoint); err != nil {
			return err
		}
		return manage(ctx, p.address, http.MethodPost, "routes", fmt.Sprintf(`{"name":"new%d","from":"app","to":"new%[1]d"}`, n))
	})
	if err != nil {
		return nil, err
	}
	return result{addTime: quantile(took, .5)}, nil
}

func watchIdle(ctx context.Context, b *bench, p *process) (result, error) {
	window := idleTime * time.Duration(b.n) / standardEvents
	before, known := p.cpuTime()
	if !known {
		return nil, nil
	}
	select {
	case <-time.After(window):
	case <-ctx.Done():
	}
	after, _ := p.cpuTime()
	return result{idleCPU: 100 * (after - before).Seconds() / window.Seconds()}, ctx.Err()
}

// cpuTime reads the user and system ticks in /proc/PID/stat. Only Linux has that.
func (p *process) cpuTime() (used time.Duration, known bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	_, afterName, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(afterName)
	if len(fields) < 13 {
		return 0, false
	}
	var user, system time.Duration
	_, err := fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	return (user + system) * 10 * time.Millisecond, err == nil
}
