package api_test

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"testing"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/intake"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/payload"
)

// race publishes n events at once, and counts the answers by status.
func race(g *gatewaytest.Gateway, n int, key func(i int) string) map[int]int {
	var mu sync.Mutex
	var all sync.WaitGroup
	statuses := map[int]int{}
	for i := range n {
		all.Go(func() {
			status := g.Publish("a", "{}", "Idempotency-Key", key(i)).Status
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
		})
	}
	all.Wait()
	return statuses
}

func setQuota(g *gatewaytest.Gateway, quota string) {
	g.As(gatewaytest.AdminToken, patch, "/api/v1/tenants/default", `{"quota":`+quota+`}`).Expect(http.StatusOK)
}

func TestAnHourlyQuotaIsExactAndSurvivesARestart(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, appOnly)
		other := newTenant(g, "other")
		setQuota(g, `{"events_per_hour":1}`)
		if got := race(g, 50, func(int) string { return "same" }); !maps.Equal(got, map[int]int{202: 1, 200: 49}) {
			t.Errorf("copies racing for the last room got %v", got)
		}
		setQuota(g, `{"events_per_hour":21}`)
		if got := race(g, 100, func(i int) string { return []string{"same", fmt.Sprint(i)}[i%2] }); !maps.Equal(got, map[int]int{202: 20, 200: 50, 429: 30}) {
			t.Errorf("new events among duplicates got %v", got)
		}

		g.Restart()
		refused := g.Publish("a", "{}", "Idempotency-Key", "late").Refused(http.StatusTooManyRequests, "quota_exceeded")
		if wait, _ := strconv.Atoi(refused.Header.Get("Retry-After")); wait < 3000 || wait > 3600 {
			t.Errorf("Retry-After is %d", wait)
		}
		g.Publish("a", "{}", "Idempotency-Key", "same").Expect(http.StatusOK)
		other.publish("a", "{}").Expect(http.StatusAccepted)
		if stored, use := len(items[manage.Event](g, "events")), read[manage.QuotaUse](g, "quota"); stored != 21 || use.EventsPerHour.Used != 21 {
			t.Errorf("%d events are stored, and %+v are charged", stored, use.EventsPerHour)
		}

		setQuota(g, `{"events_per_hour":null,"bytes_per_hour":45}`)
		g.Publish("a", "[10]").Refused(http.StatusTooManyRequests, "quota_exceeded")
		g.Publish("a", "[1]", "Idempotency-Key", "late").Expect(http.StatusAccepted) // its refusal used up no key
	})
}

func TestABacklogQuotaHoldsUntilDeliveriesEnd(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, appOnly+"quota: {backlog: 10}")
		other := newTenant(g, "other")
		other.do(post, "endpoints", `{"name":"out","url":"`+receiver.URL+`","paused":true}`).Expect(http.StatusCreated)
		other.do(post, "endpoints/out/test", "").Expect(http.StatusAccepted)
		subscribe(g, "out", receiver.URL, `,"paused":true`)
		if got := race(g, 40, strconv.Itoa); !maps.Equal(got, map[int]int{202: 10, 429: 30}) {
			t.Errorf("got %v", got)
		}
		g.Manage(post, "endpoints/out/test", "").Refused(http.StatusTooManyRequests, "quota_exceeded")

		submit := func(source string) error {
			g.Manage(put, "routes/"+source, `{"from":"`+source+`","to":"out"}`).Expect(http.StatusCreated)
			_, err := g.Intake.Submit(t.Context(), intake.Submission{
				Source: g.Catalog.Source("default", source), Type: "a", Body: payload.New([]byte("{}"), "application/json", "", 0),
			})
			return err
		}
		g.Manage(post, "sources", `{"name":"keeps","type":"hmac","on_refusal":"keep"}`).Expect(http.StatusCreated)
		if err := submit("keeps"); intake.Pause(err) == 0 {
			t.Errorf("a source that keeps refused events was not told to pause: %v", err)
		}
		if err := submit(catalog.AlertSource); err != nil {
			t.Errorf("an alert was refused: %v", err)
		}

		g.Manage(post, "endpoints/out/resume", "").Expect(http.StatusOK)
		awaitDeliveries(g, "state=delivered&source=app", 10)
		g.Await("room in the backlog", func() bool { return g.Publish("a", "{}").Status == http.StatusAccepted })
	})
}
