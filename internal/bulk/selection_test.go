package bulk_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/problem"
)

func (s *scene) groups() (rows []string) {
	for _, g := range gatewaytest.Decode[manage.List[manage.DeadLetterGroup]](s.Manage(get, "dead-letters", "").Expect(http.StatusOK)).Items {
		rows = append(rows, fmt.Sprint(g.Endpoint, " ", g.Cause, " ", g.Count, " ", g.Deleted))
	}
	return rows
}

func TestAJobTakesOnlyWhatItSelects(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, oneEndpoint)
		s.publish("order.paid", "{}")
		s.publish("order.sent", "{}")
		s.dead(2)
		between := time.Now().Add(time.Millisecond)
		s.Await("the clock to move on", func() bool { return time.Now().After(between) })
		s.Manage(post, "endpoints", `{"name":"later","url":"`+s.receiver.URL+`"}`).Expect(http.StatusCreated)
		s.Manage(post, "routes", `{"name":"later","from":"app","to":"later"}`).Expect(http.StatusCreated)
		s.answer(gatewaytest.Status(http.StatusForbidden))
		s.publish("refund", "{}")
		s.dead(4)
		s.Manage(http.MethodDelete, "routes/later", "").Expect(http.StatusNoContent)
		s.Manage(http.MethodDelete, "endpoints/later", "").Expect(http.StatusNoContent)
		equal(t, "groups", s.groups(), []string{"out http_404 2 false", "out http_403 1 false", "later http_403 1 true"})

		at := between.UTC().Format(time.RFC3339Nano)
		for fields, want := range map[string]int64{
			`"discard"`: 4, `"retry"`: 3, `"cancel"`: 0, `"replay"`: 3, `"discard","deleted":true`: 1, `"discard","endpoint":"later"`: 1,
			`"retry","endpoint":"later"`: 0, `"discard","endpoint":"out"`: 3,
			`"retry","type":"order.*"`: 2, `"replay","type":"refund"`: 1, `"discard","cause":"http_403"`: 2,
			`"retry","source":"absent"`: 0, `"replay","consumer":"c1"`: 0,
			`"retry","since":"` + at + `"`: 1, `"retry","until":"` + at + `"`: 2,
		} {
			if got := s.count(`{"action":` + fields + `}`).Count; got != want {
				t.Errorf("%s counts %d, want %d", fields, got, want)
			}
		}
		for _, fields := range []string{
			`""`, `"erase"`, `"retry","rejected":true`, `"cancel","cause":"timeout"`, `"replay","rejected":true,"endpoint":"out"`,
			`"retry","deleted":true`, `"discard","type":"\u0000"`, `"discard","since":"` + at + `","until":"` + at + `"`,
			`"discard","endpont":"out"`, `"discard","since":"yesterday"`, `"discard","endpoint":""`, `"discard","consumer":null`,
		} {
			s.Manage(post, "jobs", `{"action":`+fields+`}`).Expect(http.StatusUnprocessableEntity)
		}
		s.Manage(post, "jobs", `{"action":"retry","endpoint":"misspelt"}`).Expect(http.StatusNotFound)
		s.Manage(post, "jobs", `{"action":"replay","endpoint":"later"}`).Expect(http.StatusNotFound)

		s.finish(s.begin(`{"action":"discard","cause":"http_403"}`), 2, 0)
		equal(t, "groups", s.groups(), []string{"out http_404 2 false"})
		equal(t, "cancelled", len(s.Deliveries(model.Cancelled)), 2)
	})
}

func TestTenantsAndConsumersReachOnlyTheirOwn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, `
endpoints: [{name: one, url: "%[1]s", consumer: c1}, {name: all, url: "%[1]s", consumer: "*"}]
routes: [{name: one, from: app, to: one}, {name: all, from: app, to: all}]`)
		event := s.publish("order", "{}", "Hooklab-Consumer", "c1")
		dead := s.dead(2)
		s.Manage(post, "endpoints/all/pause", "").Expect(http.StatusOK)
		s.publish("order", "{}", "Hooklab-Consumer", "c2")
		tenants := s.begin(`{"action":"retry","type":"absent"}`)

		s.As(gatewaytest.AdminToken, post, "/api/v1/tenants", `{"name":"acme"}`).Expect(http.StatusCreated)
		acme := func(method, path, body string) gatewaytest.Response {
			return s.As(gatewaytest.AdminToken, method, "/api/v1/tenants/acme/"+path, body)
		}
		for _, action := range []string{"retry", "discard", "cancel", "replay"} {
			equal(t, action, gatewaytest.Decode[manage.Count](acme(post, "job-counts", `{"action":"`+action+`"}`).Expect(http.StatusOK)).Count, 0)
		}
		for _, path := range []string{"dead-letters", "jobs"} {
			equal(t, path, len(gatewaytest.Decode[manage.List[struct{}]](acme(get, path, "").Expect(http.StatusOK)).Items), 0)
		}
		for _, path := range []string{"jobs/" + tenants + "/stop", "events/" + event + "/erase", "deliveries/" + dead[0].ID.String() + "/cancel"} {
			acme(post, path, "").Expect(http.StatusNotFound)
		}

		ctx, c1 := t.Context(), manage.ConsumerCaller(model.DefaultTenant, "c1")
		for consumer, want := range map[string]int{"c1": 1, "c2": 0} {
			groups, err := s.Service.DeadLetters(ctx, manage.ConsumerCaller(c1.Tenant, consumer), c1.Tenant, manage.DeadLetterQuery{})
			equal(t, "groups", []any{len(groups.Items), err}, []any{want, nil})
		}
		for ask, code := range map[manage.Bulk]string{
			{Action: model.Retry}: "forbidden", {Action: model.Replay, Endpoint: "one"}: "forbidden", {Action: model.Retry, Endpoint: "all"}: "not_found",
		} {
			_, err := s.Service.StartJob(ctx, c1, c1.Tenant, ask)
			equal(t, "the refusal", problem.Code(err), code)
		}
		_, err := s.Service.StopJob(ctx, c1, c1.Tenant, tenants)
		equal(t, "the refusal", problem.Code(err), "not_found")
		job, err := s.Service.StartJob(ctx, c1, c1.Tenant, manage.Bulk{Action: model.Retry, Endpoint: "one"})
		equal(t, "the error", err, nil)
		s.finish(job.ID, 1, 0)
		jobs, err := s.Service.Jobs(ctx, c1, c1.Tenant, manage.JobQuery{})
		equal(t, "jobs", []any{len(jobs.Items), err}, []any{1, nil})
	})
}

func TestCancellingLetsAnOpenRequestEndFirst(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, `
endpoints: [{name: out, url: "%[1]s", concurrency: 2, retry: [1h]}]
routes: [{name: all, from: app, to: out}]`)
		statuses := make(chan int, 2)
		s.answer(func(w http.ResponseWriter, r *http.Request) {
			select {
			case status := <-statuses:
				w.WriteHeader(status)
			case <-r.Context().Done():
			}
		})
		s.publishMany(10)
		s.received(2)
		s.Manage(post, "deliveries/"+s.Deliveries(model.InFlight)[0].ID.String()+"/cancel", "").Refused(http.StatusConflict, "not_cancellable")
		s.Manage(post, "deliveries/"+s.Deliveries(model.Pending)[0].ID.String()+"/cancel", "").Expect(http.StatusOK)

		id := s.begin(`{"action":"cancel","endpoint":"out"}`)
		s.AwaitDeliveries(model.Cancelled, 8)
		statuses <- http.StatusOK
		statuses <- http.StatusInternalServerError
		s.finish(id, 8, 1)
		equal(t, "delivered and cancelled", []int{len(s.Deliveries(model.Delivered)), len(s.Deliveries(model.Cancelled))}, []int{1, 9})
	})
}

func TestCancellingLeavesADeadLetterThatWasRetriedAfterTheCount(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		s := start(t, db, oneEndpoint)
		s.publish("order", `"retried"`)
		dead := s.dead(1)[0]
		s.Manage(post, "endpoints/out/pause", "").Expect(http.StatusOK)
		s.publish("order", `"unwanted"`)
		count := s.count(`{"action":"cancel"}`)
		equal(t, "the count", count.Count, 1)
		s.Await("the clock to move on", func() bool { return s.Store.Now().Sub(count.AsOf) > time.Millisecond })
		s.Manage(post, "deliveries/"+dead.ID.String()+"/retry", "").Expect(http.StatusAccepted)

		s.finish(s.begin(`{"action":"cancel","as_of":"`+count.AsOf.Format(time.RFC3339Nano)+`"}`), 1, 0)
		s.answer(accept)
		s.Manage(post, "endpoints/out/resume", "").Expect(http.StatusOK)
		equal(t, "what arrives", s.received(1), []string{`"retried"`})
	})
}
