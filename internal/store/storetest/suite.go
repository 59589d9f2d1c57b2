package storetest

import (
	"testing"

	"github.com/hooklab/hooklab/internal/store"
)

// Run is the suite that every engine passes. Open gives the engine of an empty database.
func Run(t *testing.T, open func(*testing.T) store.Engine) {
	for _, group := range []map[string]func(*fixture){acceptTests, leaseTests, orderTests, listTests, catalogTests} {
		for name, test := range group {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				f := &fixture{T: t, engine: open(t)}
				var err error
				f.Store, err = store.Open(t.Context(), f.engine)
				f.must(err)
				t.Cleanup(func() { f.must(f.Close()) })
				f.endpoint = f.NextID()
				f.saveEndpoint(f.endpoint, "out", false)
				test(f)
			})
		}
	}
}
