package main

import (
	"context"
	"os"
	"time"
)

var (
	saturationColumns = []metric{deliveryRate, cpuEach, latencyP50, latencyP99, idleMemory, peakMemory}
	lightLoad         = load{events: 500, perSecond: 100}
)

var coreScenarios = []scenario{
	{"inbound", "signed GitHub hooks of 1 KiB, over 64 connections, to one endpoint", saturationColumns, []variant{
		{"relay", relayed(load{github: true})},
		{"hooklab", gateway(oneEndpoint, traffic{load: load{github: true}})},
	}},
	{"publish", "published events of 1 KiB, over 64 connections, to one endpoint", saturationColumns, []variant{
		{"relay", relayed(load{})},
		{"hooklab", gateway(oneEndpoint, traffic{})},
	}},
	{"latency", "from publish to receipt, at 100 events a second", []metric{latencyP50, latencyP99, idleMemory, peakMemory}, []variant{
		{"relay", relayed(lightLoad)},
		{"hooklab", gateway(oneEndpoint, traffic{load: lightLoad})},
		{"one disk sync", round(diskSync)},
	}},
	{"fanout", "each event to 10 endpoints", saturationColumns, []variant{
		{"relay, one endpoint", relayed(load{})},
		{"hooklab", gateway(tenEndpoints, traffic{load: load{events: 4000, fanOut: 10}})},
	}},
}

// diskSync overwrites one page and syncs it, at the pace of lightLoad: the least that a durable commit can cost.
func diskSync(_ context.Context, b *bench) (result, error) {
	file, err := os.CreateTemp(b.dir, "sync")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	page := make([]byte, 4096)
	var took []float64
	for range (load{events: 100}).withDefaults(b.n).events {
		time.Sleep(time.Second / time.Duration(lightLoad.perSecond))
		began := time.Now()
		if _, err := file.WriteAt(page, 0); err != nil {
			return nil, err
		}
		if err := file.Sync(); err != nil {
			return nil, err
		}
		took = append(took, milliseconds(time.Since(began)))
	}
	return result{latencyP50: quantile(took, .5), latencyP99: quantile(took, .99)}, nil
}
