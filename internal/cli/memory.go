package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// softMemoryLimit is about what the limits on connections and bodies add up to.
const softMemoryLimit = 400 << 20

// limitMemory has garbage collected early near softMemoryLimit, where the heap would otherwise
// double. The limit rises with what is really in use, so a huge catalog is not collected without end.
func limitMemory() (stop func()) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	before := debug.SetMemoryLimit(softMemoryLimit)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer debug.SetMemoryLimit(before)
		inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		for limit := int64(softMemoryLimit); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			metrics.Read(inUse)
			if next := max(softMemoryLimit, int64(inUse[0].Value.Uint64()+inUse[1].Value.Uint64())*6/5); next != limit {
				limit = next
				debug.SetMemoryLimit(limit)
			}
		}
	}()
	return func() { cancel(); <-done }
}
