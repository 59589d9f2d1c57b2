package cli

import (
	"runtime"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheMemoryLimitAllowsForTheCatalogAndWhatIsInUse(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "")
	synctest.Test(t, func(t *testing.T) {
		defer limitMemory(func() int { return 1024 })()
		settled := func() int64 {
			runtime.GC()
			time.Sleep(2 * time.Second)
			return debug.SetMemoryLimit(-1)
		}
		untouched := make([]byte, softMemoryLimit)
		high := settled()
		runtime.KeepAlive(untouched)
		if low := settled(); high <= low || low != softMemoryLimit+1<<20 {
			t.Errorf("the limit was %d with a large heap and %d after it", high, low)
		}
	})
}
