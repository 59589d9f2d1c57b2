package console

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/internal/manage"
)

func TestAPageDoesNotWaitForASlowCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := server{counts: &counts{byKey: map[countKey]*countEntry{}}}
		var made atomic.Int64
		expect := func(actor string, takes time.Duration, want int64) {
			t.Helper()
			began := time.Now()
			r := &request{Request: &http.Request{}, server: s, Caller: manage.Caller{Actor: actor}}
			got, at, _ := patiently(r, func(context.Context) (int64, error) {
				time.Sleep(takes)
				return made.Add(1), nil
			})
			if got != want || at.IsZero() != (want == 0) || time.Since(began) > patience {
				t.Errorf("%s got count %d after %v, want %d", actor, got, time.Since(began), want)
			}
		}
		expect("quick", time.Millisecond, 1)
		expect("quick", time.Millisecond, 2)

		expect("slow", time.Second, 0)
		expect("slow", time.Second, 0)
		time.Sleep(10 * time.Second)
		expect("slow", time.Millisecond, 3) // it rests
		time.Sleep(restFactor * time.Second)
		expect("slow", time.Millisecond, 4)
	})
}
