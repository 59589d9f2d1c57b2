package monitor_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

func TestATraceGoesFromIntakeToEveryAttemptAndIntoTheLog(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		const (
			trace       = "4bf92f3577b34da6a3ce929d0e0e4736"
			traceparent = "00-" + trace + "-00f067aa0ba902b7-01"
			body        = `{"note":"private"}`
		)
		receiver := gatewaytest.NewReceiver(t, gatewaytest.InTurn(gatewaytest.Status(http.StatusGone)))
		g := gatewaytest.Start(t, db, gatewaytest.OneEndpoint(receiver.URL))
		postSignedAs(g, "other", body, "Traceparent", traceparent).Expect(http.StatusUnauthorized)
		event := postSignedAs(g, body, body, "Traceparent", traceparent, "Tracestate", "a=b").Expect(http.StatusOK).Header.Get("Hooklab-Event-Id")
		dead := g.AwaitDeliveries(model.Dead, 1)
		g.Restart()
		retry(g, dead...)
		g.AwaitDeliveries(model.Delivered, 1)
		g.Manage(http.MethodPost, "events/"+event+"/replay", "")
		for range 3 {
			if h := receiver.Next().Header; h.Get("Traceparent") != traceparent || h.Get("Tracestate") != "a=b" {
				t.Errorf("got %v", h)
			}
		}
		g.AwaitDeliveries(model.Delivered, 2)
		g.Stop()

		var traced []string
		for text := range strings.Lines(g.Logged()) {
			var line struct {
				Msg, Digest string
				Status      int
				Trace       string `json:"trace_id"`
			}
			if err := json.Unmarshal([]byte(text), &line); err != nil || strings.Contains(text, "private") {
				t.Errorf("got the line %s: %v", text, err)
			}
			if line.Trace == trace && line.Digest == fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(body))) {
				traced = append(traced, fmt.Sprint(line.Msg, " ", line.Status))
			}
		}
		if slices.Sort(traced); !slices.Equal(traced, []string{"delivery 200", "delivery 200", "delivery 410", "event 0", "refused 401"}) {
			t.Errorf("the lines with the trace and the digest are %q", traced)
		}
	})
}
