package server_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestErasingLeavesNothingOfAnEvent(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const personal = "Jo-Erasable"
		receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Hooklab-Event-Type") == "signup" {
				http.Error(w, "cannot take "+personal, map[string]int{"/waits": 500, "/dies": 400, "/takes": 200}[r.URL.Path])
			}
		})
		g := gatewaytest.Start(t, db, fmt.Sprintf(`
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints: [{name: waits, url: "%[1]s/waits", retry: [1h]}, {name: dies, url: "%[1]s/dies"}, {name: takes, url: "%[1]s/takes"}]
routes:
  - {name: waits, from: app, to: waits, order_by: account}
  - {name: dies, from: app, to: dies, types: [signup], transform: [{set: {path: a, value: 1}}]}
  - {name: takes, from: app, to: takes, types: [signup], order_by: name}`, receiver.URL))
		body := fmt.Sprintf(`{"account":1,"name":%q,"long":%q}`, personal, strings.Repeat(personal, 2000))
		headers := []string{"Idempotency-Key", personal, "X-Name", personal}
		id := gatewaytest.Decode[receipt](g.Publish("signup", body, headers...).Expect(http.StatusAccepted)).ID
		g.AwaitDeliveries(model.Dead, 1)
		g.AwaitDeliveries(model.Delivered, 1)
		g.AwaitDeliveries(model.Pending, 1)
		deliveries := g.Deliveries("")
		publish(t, g, `{"account":1}`)

		for range 2 {
			g.Manage(http.MethodPost, "events/"+id+"/erase", "").Expect(http.StatusOK)
		}
		g.AwaitDeliveries(model.Cancelled, 2)
		g.AwaitDeliveries(model.Delivered, 2) // the next of its order key has gone on
		replay(g, id).Refused(http.StatusGone, "event_erased")
		g.Publish("signup", body, headers...).Expect(http.StatusOK)

		paths := []string{"events", "events/" + id, "audit"}
		for _, d := range deliveries {
			paths = append(paths, "deliveries/"+d.ID.String(), "deliveries/"+d.ID.String()+"/attempts")
			if _, err := g.Store.Body(t.Context(), d.BodyID); err == nil {
				t.Errorf("the body for %s is still stored", d.Endpoint)
			}
		}
		for _, path := range paths {
			if strings.Contains(g.Manage(http.MethodGet, path, "").Expect(http.StatusOK).Body, personal) {
				t.Errorf("%s still shows it", path)
			}
		}
		files, _ := filepath.Glob(db + "*") // none for PostgreSQL
		for _, file := range files {
			if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(personal)) {
				t.Errorf("%s still holds it", filepath.Base(file))
			}
		}
	})
}
