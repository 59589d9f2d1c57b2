package api

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestATenantGetsRoomForABodyAheadOfAnothersFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRoom(2)
		takeIn := func(tenant string) error {
			var held reservations
			defer func() { held.release() }()
			err := held.await(t.Context(), r, tenant, 1)
			if err == nil {
				<-time.After(time.Second)
			}
			return err
		}
		var flood sync.WaitGroup
		defer flood.Wait()
		for range 100 {
			flood.Go(func() { _ = takeIn("flood") }) // most get 503
		}
		synctest.Wait()
		began := time.Now()
		if err := takeIn("quiet"); err != nil || time.Since(began) != 2*time.Second {
			t.Errorf("got %v after %v, want the first room that is given back", err, time.Since(began))
		}
	})
}
