package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// softMemoryLimit is about what the limits on connections and bodies add up to.
	softMemoryLimit = 400 << 20
	// resourceBytes is about what an endpoint or a route takes.
	resourceBytes = 1 << 10
)

// limitMemory has garbage collected early near softMemoryLimit plus the catalog's size, where the heap would
// otherwise double. The limit rises with what is really in use, so that no heap is collected without end.
func limitMemory(resources func() int) (stop func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	before := debug.SetMemoryLimit(-1)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer debug.SetMemoryLimit(before)
		inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		for limit := before; ctx.Err() == nil; {
			metrics.Read(inUse)
			planned := softMemoryLimit + int64(resources())*resourceBytes
			if next := max(planned, int64(inUse[0].Value.Uint64()+inUse[1].Value.Uint64())*6/5); next != limit {
				limit = next
				debug.SetMemoryLimit(limit)
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	}()
	return func() { cancel(); <-done }
}
