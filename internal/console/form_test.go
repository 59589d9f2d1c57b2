package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestSavingAFormUnchangedKeepsEventTypes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, openToTest+"sources: [{name: app, type: application, token_env: APP_TOKEN}]")
		g.Manage("PUT", "endpoints/own", `{"url":"`+gatewaytest.NewReceiver(t, nil).URL+`","consumer":"ann"}`).Expect(http.StatusCreated)
		v := signedIn(t, g, gatewaytest.AdminToken)
		portal := portalPath(t, g, gatewaytest.AdminToken, "ann", "")
		for _, types := range []string{`["Order Paid","refund.*"]`, `["paid, in full"]`} {
			for _, form := range []string{home + "routes/r/edit", portal + "/endpoints/own/edit"} {
				g.Manage("PUT", "routes/r", `{"from":"app","to":"own","types":`+types+`}`)
				v.open(form).submit("save").says("Saved")
				routes := gatewaytest.Decode[struct{ Items []struct{ Name string } }](g.Manage("GET", "routes", "")).Items
				if got := g.Manage("GET", "routes/"+routes[0].Name, "").Body; !strings.Contains(got, types) {
					t.Errorf("%s turned %s into %s", form, types, got)
				}
				g.Manage("DELETE", "routes/"+routes[0].Name, "").Expect(http.StatusNoContent)
			}
		}
	})
}

func TestTheTesterTakesItsBodyAsText(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, `
sources: [{name: app, type: application, token_env: APP_TOKEN}]
endpoints: [{name: laptop, url: "pull:", token_env: PROVIDER_SECRET}]
routes: [{name: r, from: app, to: laptop, transform: [{copy: {from: total, to: copied}}]}]
`)
		signedIn(t, g, gatewaytest.AdminToken).open(home+"tester").
			submit("try", "source", "app", "type", "a", "body", `{"total":7}`, "headers", "Content-Encoding: gzip").says(`"copied": 7`)
	})
}
