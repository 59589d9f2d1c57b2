package bulk_test

import (
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/model"
)

const (
	get  = http.MethodGet
	post = http.MethodPost
)

// scene is a gateway whose receiver answers 404 until it is told otherwise.
type scene struct {
	*gatewaytest.Gateway
	t        *testing.T
	receiver *gatewaytest.Receiver
	reply    atomic.Pointer[http.HandlerFunc]
}

// start takes the endpoints and routes for the source app. They have %[1]s for the receiver's URL.
func start(t *testing.T, db, config string, options ...gatewaytest.Option) *scene {
	s := &scene{t: t}
	s.answer(http.NotFound)
	s.receiver = gatewaytest.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) { (*s.reply.Load())(w, r) })
	s.Gateway = gatewaytest.Start(t, db, s.config(config), options...)
	return s
}

func (s *scene) config(text string) string {
	return "allow_networks: [127.0.0.0/8]\nsources: [{name: app, type: application, token_env: APP_TOKEN, on_refusal: keep}]" +
		fmt.Sprintf(text, s.receiver.URL)
}

func (s *scene) answer(reply http.HandlerFunc) { s.reply.Store(&reply) }

var accept = gatewaytest.Status(http.StatusOK)

func (s *scene) publish(eventType, body string, headers ...string) string {
	s.t.Helper()
	return gatewaytest.Decode[struct{ ID string }](s.Publish(eventType, body, headers...).Expect(http.StatusAccepted)).ID
}

func (s *scene) publishMany(n int) {
	var senders sync.WaitGroup
	for i := range 20 {
		senders.Go(func() {
			for ; i < n; i += 20 {
				s.Publish("old", "{}")
			}
		})
	}
	senders.Wait()
}

// dead waits for n dead letters, and forgets their requests.
func (s *scene) dead(n int) []model.Delivery {
	s.t.Helper()
	dead := s.AwaitDeliveries(model.Dead, n)
	s.received(s.receiver.Waiting())
	return dead
}

func (s *scene) received(n int) (bodies []string) {
	s.t.Helper()
	for range n {
		bodies = append(bodies, s.receiver.Next().Body)
	}
	return bodies
}

func (s *scene) count(bulk string) manage.Count {
	s.t.Helper()
	return gatewaytest.Decode[manage.Count](s.Manage(post, "job-counts", bulk).Expect(http.StatusOK))
}

func (s *scene) begin(bulk string) string {
	s.t.Helper()
	return gatewaytest.Decode[manage.Job](s.Manage(post, "jobs", bulk).Expect(http.StatusAccepted)).ID
}

func (s *scene) job(id string) manage.Job {
	s.t.Helper()
	return gatewaytest.Decode[manage.Job](s.Manage(get, "jobs/"+id, "").Expect(http.StatusOK))
}

// finish waits for a job, which must then have these counts.
func (s *scene) finish(id string, done, skipped int64) (job manage.Job) {
	s.t.Helper()
	s.Await("the job to finish", func() bool {
		job = s.job(id)
		return job.State == model.JobFinished
	})
	equal(s.t, "done, skipped and total", []int64{job.Done, job.Skipped, job.Total}, []int64{done, skipped, done + skipped})
	return job
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}
