package server_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestAnEventAndItsReplayReachOnlyTheirConsumer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		url := gatewaytest.NewReceiver(t, nil).URL
		config := `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints:
  - {name: own, url: "` + url + `"}
  - {name: a, url: "` + url + `", consumer: a}
  - {name: b, url: "` + url + `", consumer: b}
  - {name: all, url: "` + url + `", consumer: "*"}
routes:
  - {name: own, from: app, to: own}
  - {name: a, from: app, to: a}
  - {name: a-again, from: app, to: a, types: ["order.*"]}
  - {name: b, from: app, to: b}
`
		g := gatewaytest.Start(t, db, config)
		expectEndpoints := func(event string, want ...string) {
			t.Helper()
			var got []string
			for _, d := range g.Deliveries("") {
				if d.EventID.Text(model.EventPrefix) == event {
					got = append(got, d.Endpoint)
				}
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("it went to %v, want %v", got, want)
			}
		}
		expectEndpoints(publish(t, g, `{}`).ID, "own")
		expectEndpoints(publish(t, g, `{}`, "Hooklab-Consumer", "c").ID)
		event := publish(t, g, `{}`, "Hooklab-Consumer", "a").ID
		expectEndpoints(event, "a")

		g.WriteConfig(config + "  - {name: all, from: app, to: all}\n")
		if err := g.Reload(t.Context()); err != nil {
			t.Fatal(err)
		}
		expect2xx(t, replay(g, event))
		expectEndpoints(event, "a", "a", "all")
		replay(g, "evt_0000000000000").Expect(http.StatusNotFound)
	})
}

func TestConditionsSeeEveryHeaderButTheValuesOfCredentials(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints: [{name: out, url: "pull:"}]
routes: [{name: r, from: app, to: out, when: [{header: X-Author, equals: me}, {header: X-Auth, exists: true}]}]
`)
		if got := publish(t, g, `{}`, "X-Author", "me", "X-Auth", "hunter2"); got.Deliveries != 1 {
			t.Errorf("got %d deliveries, want 1", got.Deliveries)
		}
		g.Manage(http.MethodPost, "routes", `{"name":"guess","from":"app","to":"out","when":[{"header":"Authorization","starts_with":"B"}]}`).
			Refused(http.StatusUnprocessableEntity, "invalid_resource")
	})
}
