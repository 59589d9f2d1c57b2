package dispatch

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/gate"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/redact"
	"github.com/hooklab/hooklab/internal/retry"
	"github.com/hooklab/hooklab/internal/store"
)

// work sends a task, and then whatever else its lane has ready. More may then come to its inbox.
func (d *Dispatcher) work(t *task, inbox chan *task) {
	for l := t.lane; t != nil; {
		began := time.Now()
		reply := d.send(t)
		took := time.Since(began)
		result, verdict := Judge(t.endpoint, t.Job, reply, d.Catalog.Settings().Redactor)
		if a := result.Attempt; a != nil {
			a.At, a.Duration = began, took
			if reply.Err != nil && d.sending.Err() != nil {
				result, verdict = interrupted(t.Job, a), gate.Unknown
			}
		}

		d.mu.Lock()
		now, endpoint := time.Now(), t.endpoint
		l.answered, l.took = verdict == gate.Up || reply.Status != 0, took
		l.hung = !l.answered && took >= endpoint.Timeout
		changed, open := endRequest(&l.gate, now, t.probe, reply, verdict), l.gate.Tripped()
		if changed && !open {
			d.hurry = append(d.hurry, l)
		}
		d.end(t, result)
		t, _ = d.next(l, now)
		if d.advance(l, now); t == nil {
			d.rest(inbox)
		}
		d.mu.Unlock()

		if changed {
			for _, o := range d.Observers {
				o.CircuitChanged(endpoint, open)
			}
		}
	}
}

// endRequest tells a gate how a request went, and reports whether that opened or closed its circuit.
func endRequest(g *gate.Gate, now time.Time, probe bool, reply Reply, verdict gate.Verdict) bool {
	if reply.Status == http.StatusTooManyRequests {
		g.Hold(now.Add(min(reply.RetryAfter, retry.MaxDelay)))
	}
	return g.End(now, probe, verdict)
}

func (d *Dispatcher) body(ctx context.Context, job *store.Job) ([]byte, error) {
	if job.Body != nil || job.Size == 0 {
		return job.Body, nil
	}
	return d.Store.Body(ctx, job.BodyID)
}

func (d *Dispatcher) send(t *task) Reply {
	if t.Size > store.SmallBody {
		// Endpoints that hang would otherwise keep the others' large bodies waiting.
		pools, weight := []*semaphore.Weighted{t.lane.tenant.largeBodies, d.largeBodies}, min(t.Size, largeBodyBytes)
		if t.hung {
			pools = []*semaphore.Weighted{d.largeForHung}
		}
		for _, pool := range pools {
			if pool.Acquire(d.sending, weight) != nil {
				return Reply{Unsent: true}
			}
			defer pool.Release(weight)
		}
	}
	body, err := d.body(d.sending, t.Job)
	if err != nil {
		return Reply{Unsent: true, Err: err}
	}
	m, err := NewMessage(t.endpoint, t.Job, body, time.Now())
	if err != nil {
		return Reply{Err: err}
	}
	reply := d.Senders[t.endpoint.Kind].Send(d.sending, m)
	if reply.Err != nil || reply.Status >= http.StatusMultipleChoices || d.Log.Enabled(d.sending, slog.LevelDebug) {
		t.Digest = model.Digest(m.Body)
	}
	reply.Body, reply.Location = m.withoutCredentials(reply.Body), string(m.withoutCredentials([]byte(reply.Location)))
	return reply
}

// Judge decides what a reply means for a job, whose counts it updates, and for its endpoint's circuit.
// The caller times the attempt.
func Judge(e *catalog.Endpoint, job *store.Job, reply Reply, redactor *redact.Redactor) (store.Result, gate.Verdict) {
	if reply.Unsent {
		result := store.Result{State: model.Pending, Wait: min(reply.RetryAfter, retry.MaxDelay)}
		if reply.Err != nil {
			result.Wait = time.Second
		}
		return result, gate.Unknown
	}
	job.Attempts++
	a := &model.Attempt{Number: job.Attempts, Outcome: model.Succeeded, Status: reply.Status}
	if len(reply.Body) > 0 {
		a.Excerpt = redactor.Excerpt(reply.ContentType, reply.Body)
	}
	if reply.Err == nil && (reply.Status == 0 || reply.Status/100 == 2) {
		return store.Result{State: model.Delivered, Attempt: a}, gate.Up
	}

	a.Outcome, a.Cause = model.Failed, "http_"+strconv.Itoa(reply.Status)
	a.Location = redactor.Excerpt("text/plain", []byte(redactor.URL(reply.Location)))
	if reply.Err != nil {
		a.Cause, a.Detail = Explain(reply.Err)
		a.Detail = redactor.Excerpt("text/plain", []byte(a.Detail))
	}
	dead := store.Result{State: model.Dead, Attempt: a, Cause: a.Cause}
	if reply.Err == nil && !retry.Temporary(reply.Status) && !e.RetryOn.Has(reply.Status) {
		return dead, gate.Up
	}
	job.Failures++
	wait, ok := retry.Wait(e.Retry, job.Failures, reply.RetryAfter, chance(job))
	if !ok {
		return dead, gate.Down
	}
	job.Interruptions = 0
	return store.Result{State: model.Pending, Attempt: a, Wait: wait}, gate.Down
}

// chance is a number in [0, 1) that differs by delivery and attempt, and is the same when a simulation is replayed.
func chance(job *store.Job) float64 {
	return rand.New(rand.NewPCG(uint64(job.ID.ID), uint64(job.Attempts))).Float64()
}

// interrupted takes back the failure of a request that a shutdown cut short.
func interrupted(job *store.Job, a *model.Attempt) store.Result {
	job.Failures--
	a.Outcome, a.Cause, a.Detail = model.Interrupted, "", ""
	return store.Result{State: model.Pending, Attempt: a}
}
