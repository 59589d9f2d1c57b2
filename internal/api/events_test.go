package api_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/api"
	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

const (
	get, post, put, patch, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete

	loopback = "allow_networks: [127.0.0.0/8]\n"
	appOnly  = loopback + "sources: [{name: app, type: application, token_env: APP_TOKEN}]\n"
)

// read is a GET in the default tenant.
func read[T any](g *gatewaytest.Gateway, path string) T {
	return gatewaytest.Decode[T](g.Manage(get, path, "").Expect(http.StatusOK))
}

func items[T any](g *gatewaytest.Gateway, path string) []T {
	return read[manage.List[T]](g, path).Items
}

func publish(g *gatewaytest.Gateway, eventType, body string, headers ...string) string {
	return gatewaytest.Decode[api.Published](g.Publish(eventType, body, headers...).Expect(http.StatusAccepted)).ID
}

// awaitDeliveries waits until a query finds n deliveries.
func awaitDeliveries(g *gatewaytest.Gateway, query string, n int) (found []manage.Delivery) {
	g.Await(fmt.Sprint(n, " deliveries with ", query), func() bool {
		found = items[manage.Delivery](g, "deliveries?"+query)
		return len(found) == n
	})
	return found
}

// subscribe makes an endpoint with more fields, and a route of the same name to it from app.
func subscribe(g *gatewaytest.Gateway, name, url, more string) gatewaytest.Response {
	made := g.Manage(post, "endpoints", fmt.Sprintf(`{"name":%q,"url":%q%s}`, name, url, more)).Expect(http.StatusCreated)
	g.Manage(post, "routes", fmt.Sprintf(`{"name":%q,"from":"app","to":%[1]q}`, name)).Expect(http.StatusCreated)
	return made
}

func TestAnEventIsShownRedactedWithItsNumbersUnchanged(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, `
redact: [iban]
sources:
  - {name: app, type: application, token_env: APP_TOKEN}
  - {name: github, type: github, secret_env: PROVIDER_SECRET}
endpoints: [{name: out, url: "`+receiver.URL+`"}]
routes: [{name: r, from: app, to: out, transform: [{remove: h}]}]
`)
		const body = `{"id":7615917337495251231,"a":1.10,"h":"<&>","user":{"e-mail":"hidden","IBAN":"hidden"}}`
		const shown = `{"id":7615917337495251231,"a":1.10,"h":"<&>","user":{"e-mail":"[redacted]","IBAN":"[redacted]"}}`
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, _ = w.Write([]byte(body))
		_ = w.Close()
		for _, id := range []string{
			publish(g, "a", body, "X-Phone", "hidden", "X-Trace", "t1"),
			publish(g, "a", zipped.String(), "X-Phone", "hidden", "X-Trace", "t1", "Content-Encoding", "gzip"),
		} {
			event := read[manage.EventDetail](g, "events/"+id)
			if string(event.Body) != shown || event.Headers["X-Trace"] != "t1" || event.Headers["X-Phone"] != "[redacted]" || event.Headers["Authorization"] != "[redacted]" {
				t.Errorf("got %s with %v", event.Body, event.Headers)
			}
			sent := read[manage.DeliveryDetail](g, "deliveries/"+awaitDeliveries(g, "event_id="+id, 1)[0].ID)
			if want := strings.Replace(shown, `"h":"<&>",`, "", 1); string(sent.Body) != want {
				t.Errorf("the delivery shows %s, want %s", sent.Body, want)
			}
		}

		xml := g.Hook("github", "github", signature.Message{ID: "1", Type: "push", ContentType: "text/xml", Body: []byte("<password>hidden</password>")})
		event := read[manage.EventDetail](g, "events/"+xml.Expect(http.StatusOK).Header.Get("Hooklab-Event-Id"))
		if event.Body != nil || len(event.SHA256) != 64 || event.Size != 27 {
			t.Errorf("an unparsed body shows as %+v", event)
		}
	})
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		good, bad := gatewaytest.NewReceiver(t, nil), gatewaytest.NewReceiver(t, http.NotFound)
		g := gatewaytest.Start(t, db, appOnly)
		subscribe(g, "good", good.URL, `,"consumer":"*"`)
		subscribe(g, "bad", bad.URL, `,"consumer":"c1"`)
		ids := []string{
			publish(g, "order.paid", "1", "Idempotency-Key", "first"), publish(g, "order", "2", "Hooklab-Consumer", "c1"),
			publish(g, "orders", "3"), publish(g, "user.new", "4", "Hooklab-Consumer", "c1"), publish(g, "user.new", "5"),
		}
		awaitDeliveries(g, "state=delivered", 5)
		awaitDeliveries(g, "state=dead", 2)

		future := url.QueryEscape(time.Now().Add(time.Hour).Format(time.RFC3339))
		for query, want := range map[string]int{
			"events?type=order.*": 2, "events?consumer=c1": 2, "events?key=first": 1, "events?source=app": 5, "events?source=other": 0,
			"events?state=rejected": 0, "events?since=" + future: 0, "events?until=" + future: 5,
			"deliveries": 7, "deliveries?endpoint=bad": 2, "deliveries?endpoint=none": 0, "deliveries?consumer=c1": 4, "deliveries?source=other": 0,
			"deliveries?type=user.new&state=dead": 1, "deliveries?cause=http_404": 2, "deliveries?event_id=" + ids[1]: 2,
			"endpoints?consumer=c1": 1, "endpoints?state=paused": 0, "routes?endpoint=bad": 1, "sources?type=github": 0,
		} {
			if got := items[struct{}](g, query); len(got) != want || got == nil {
				t.Errorf("%s has %d items, want %d", query, len(got), want)
			}
		}

		var paged []string
		for page := read[manage.List[manage.Event]](g, "events?limit=2"); ; page = read[manage.List[manage.Event]](g, "events?limit=2&cursor="+string(page.Next)) {
			for _, event := range page.Items {
				paged = slices.Insert(paged, 0, event.ID)
			}
			if page.Next == "" {
				break
			}
		}
		if !slices.Equal(paged, ids) {
			t.Errorf("paging gave %v, want %v", paged, ids)
		}
	})
}

func TestRetryKeepsTheIDAndReplayMakesNewOnes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		var status atomic.Int64
		status.Store(http.StatusServiceUnavailable)
		receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(int(status.Load()))
		})
		later := gatewaytest.NewReceiver(t, nil)
		g := gatewaytest.Start(t, db, appOnly)
		subscribe(g, "out", receiver.URL, `,"retry":["1h"]`)
		event := publish(g, "a", `{"z":1, "a":1.10}`)
		id := receiver.Next().Header.Get("Webhook-Id")
		g.Await("the first failure", func() bool { return read[manage.Delivery](g, "deliveries/"+id).Attempts == 1 })

		for _, ends := range []model.DeliveryState{model.Dead, model.Delivered} {
			g.Manage(post, "deliveries/"+id+"/retry", "").Expect(http.StatusAccepted)
			if got := receiver.Next(); got.Header.Get("Webhook-Id") != id || got.Body != `{"z":1, "a":1.10}` {
				t.Errorf("the retry was %+v", got)
			}
			awaitDeliveries(g, "state="+string(ends), 1)
			status.Store(http.StatusOK)
		}
		g.Manage(post, "deliveries/"+id+"/retry", "").Refused(http.StatusConflict, "not_retryable")
		if got := items[manage.Attempt](g, "deliveries/"+id+"/attempts"); len(got) != 3 || got[0].Status != 200 || got[2].Cause != "http_503" {
			t.Errorf("the attempts are %+v", got)
		}

		subscribe(g, "later", later.URL, "")
		for body, want := range map[string]int{"": 2, `{"endpoint":"later"}`: 1} {
			if got := gatewaytest.Decode[manage.Replayed](g.Manage(post, "events/"+event+"/replay", body).Expect(http.StatusAccepted)); got.Deliveries != want {
				t.Errorf("replaying with %q planned %d deliveries, want %d", body, got.Deliveries, want)
			}
			if got := later.Next(); got.Header.Get("Hooklab-Event-Id") != event || got.Header.Get("Webhook-Id") == id {
				t.Errorf("the replay was %+v", got)
			}
		}
		g.Manage(post, "events/"+event+"/replay", `{"endpoint":"none"}`).Refused(http.StatusNotFound, "not_found")
	})
}

func TestEveryErrorIsAProblemThatRepeatsNoValue(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		g := gatewaytest.Start(t, db, appOnly)
		event := publish(g, "a", "1")
		for _, c := range []struct {
			method, path, body string
			status             int
			code               string
		}{
			{get, "nothing", "", 404, "not_found"},
			{get, "events/hidden", "", 404, "not_found"},
			{get, "deliveries/hidden/attempts", "", 404, "not_found"},
			{put, "events", "", 405, "method_not_allowed"},
			{get, "deliveries?state=hidden", "", 422, "invalid_parameter"},
			{get, "deliveries?event_id=hidden", "", 422, "invalid_parameter"},
			{get, "events?limit=hidden", "", 422, "invalid_parameter"},
			{get, "deliveries?stat=hidden", "", 422, "invalid_parameter"},
			{get, "events?limit=0", "", 422, "invalid_parameter"},
			{get, "events?since=hidden", "", 422, "invalid_parameter"},
			{get, "events?cursor=hidden", "", 422, "invalid_parameter"},
			{get, "events?type=hidden%00", "", 422, "invalid_parameter"},
			{get, "events?key=hidden%ff", "", 422, "invalid_parameter"},
			{post, "sources/app/contracts?force=hidden", "{}", 422, "invalid_parameter"},
			{post, "events/" + event + "/replay", `{"endpoint":["hidden"]}`, 422, "invalid_request"},
			{post, "events/" + event + "/replay", `{"to":"hidden"}`, 422, "invalid_request"},
			{post, "events/" + event + "/replay", `{} hidden`, 422, "invalid_request"},
			{post, "endpoints", "", 422, "invalid_resource"},
			{post, "endpoints", `{"secret":hidden`, 422, "invalid_resource"},
			{post, "endpoints", `{"name":"e","url":"http://127.0.0.1:1","secret":["hidden"]}`, 422, "invalid_resource"},
			{post, "endpoints", `{"name":"e","url":"http://127.0.0.1:1","secret_env":"ENDPOINT_SECRET"}`, 422, "invalid_resource"},
			{patch, "sources/app", `{}`, 409, "declared_in_file"},
		} {
			if got := g.Manage(c.method, c.path, c.body).Refused(c.status, c.code); strings.Contains(got.Body, "hidden") || len(got.Header["Content-Type"]) != 1 {
				t.Errorf("%s %s: %v %s", c.method, c.path, got.Header, got.Body)
			}
			g.Do(c.method, "/api/v1/tenants/default/"+c.path, c.body).Refused(http.StatusUnauthorized, "unauthorized")
		}
		g.Do(get, "/api/v1/nothing", "").Refused(http.StatusNotFound, "not_found")
		g.As(gatewaytest.AdminToken, get, "/api/v1/tenants/nobody/events", "").Refused(http.StatusNotFound, "not_found")
		g.As(gatewaytest.AdminToken, get, "/api/v1/tenants/default/events", "", "Accept", "text/html").Expect(http.StatusOK)
		g.Do(get, "/api/v1/openapi.json", "").Expect(http.StatusOK)
	})
}
