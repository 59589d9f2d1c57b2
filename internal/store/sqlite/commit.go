package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// Commit implements store.Engine.
func (e *Engine) Commit(ctx context.Context, b *store.Batch) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.checkpoint()
	return withConn(ctx, e.writer, func(conn *sqlite3.Conn) (err error) {
		if e.statements == nil || e.statements.conn != conn {
			if e.statements, err = e.prepare(conn); err != nil {
				return err
			}
		}
		return transaction{e.statements, b, e.Now().UnixMilli()}.run(&e.files)
	})
}

type transaction struct {
	*statements
	batch *store.Batch
	now   int64
}

func (t transaction) run(files *gatheringVFS) error {
	t.err = nil
	if t.begin.run(); t.err != nil {
		return t.err
	}
	for _, r := range t.batch.Results {
		t.result(r)
	}
	for _, r := range t.batch.Renewals {
		r.Applied = t.renew.int(t.after(t.batch.LeaseFor)).fence(r.Job, t.now).run()
	}
	for _, h := range t.batch.Hurries {
		t.hurry.int(t.now).id(h.Endpoint).run()
	}
	for _, a := range t.batch.Accepts {
		t.accept(a)
	}
	for _, c := range t.batch.Claims {
		t.claim(c)
	}
	if t.err != nil {
		t.err = fmt.Errorf("%w: %w", store.ErrRefused, t.err)
	}
	if files.gather(func() { t.commit.run() }); !t.conn.GetAutocommit() {
		return errors.Join(t.err, t.conn.Exec(`ROLLBACK`))
	}
	return t.err
}

// after rounds up, so that nothing is due before its wait is over.
func (t transaction) after(wait time.Duration) int64 {
	return t.now + (wait + time.Millisecond - 1).Milliseconds() + 1
}

func (t transaction) accept(a *store.Accept) {
	e := a.Event
	a.Original, a.Gone = nil, false
	if k := a.Key; k != nil && !t.takeKey.int(k.High).int(k.Low).id(e.ID).int(k.Fingerprint).int(t.now+k.Window.Milliseconds()).int(t.now).run() {
		for row := range t.original.int(k.High).int(k.Low).rows {
			a.Original = &store.Original{EventID: model.ID(row.ColumnInt64(0)), Fingerprint: row.ColumnInt64(1)}
		}
		return
	}
	if !a.Replay {
		t.addEvent.id(e.ID).text(e.Tenant).text(e.Source).text(e.Consumer).text(e.Type).text(e.Key).text(string(e.State)).
			text(e.Refusal).int(e.ReceivedAt.UnixMilli()).int(e.Size).blob([]byte(e.Forward)).blob([]byte(e.Kept)).run()
	} else if a.Gone = !t.readmit.id(e.ID).run(); a.Gone {
		return
	}
	for _, body := range a.Bodies {
		t.body(body)
	}
	for _, job := range a.Jobs {
		t.job(job)
	}
}

func (t transaction) body(b store.Body) {
	if 0 < len(b.Data) && len(b.Data) <= blobChunk {
		t.addBody.id(b.ID).blob(b.Data).run()
		return
	}
	if !t.addBlank.id(b.ID).count(len(b.Data)).run() {
		return
	}
	blob, err := t.conn.OpenBlob("main", "bodies", "data", int64(b.ID), true)
	if t.fail(err); err != nil {
		return
	}
	for chunk := range slices.Chunk(b.Data, blobChunk) {
		_, err := blob.Write(chunk)
		t.fail(err)
	}
	t.fail(blob.Close())
}

func (t transaction) job(j *store.Job) {
	due, lease, position := t.now, j.Lease, int64(0)
	if j.OrderKey != nil {
		for row := range t.lastPosition.id(j.Endpoint).blob(j.OrderKey).rows {
			due, lease, position = store.Never, 0, row.ColumnInt64(0)+1
		}
	}
	if j.Held = due == store.Never; lease != 0 {
		due = t.after(t.batch.LeaseFor)
	}
	t.addDelivery.id(j.ID.ID).int(int64(j.ID.Salt)).text(j.Event.Tenant).id(j.Event.ID).id(j.Endpoint).id(j.BodyID).
		int(j.Size).blob(j.OrderKey).run()
	t.enqueue.id(j.ID.ID).id(j.Endpoint).blob(j.OrderKey).int(position).int(t.now).int(due).id(lease).run()
}

func (t transaction) result(r *store.Result) {
	j := r.Job
	r.Promoted = false
	if r.State == model.Pending {
		var due int64
		if r.Wait > 0 {
			due = t.after(r.Wait)
		}
		r.Applied = t.postpone.int(due).int(t.now).count(j.Attempts).count(j.Failures).count(j.Interruptions).fence(j, t.now).run()
	} else if r.Applied = t.dequeue.fence(j, t.now).run(); r.Applied {
		if r.State == model.Dead {
			t.bury.id(j.ID.ID).text(j.Event.Tenant).id(j.Endpoint).text(r.Cause).int(t.now).run()
		}
		r.Promoted = j.OrderKey != nil && t.promote.id(j.Endpoint).blob(j.OrderKey).int(t.now).run()
	}
	if r.Applied && r.Attempt != nil {
		t.attempt(j.ID.ID, r.Attempt)
	}
}

func (t transaction) attempt(delivery model.ID, a *model.Attempt) {
	bind := func(s *statement) *statement {
		return s.id(delivery).count(a.Number).int(a.At.UnixMilli()).int(a.Duration.Microseconds()).count(a.Status).text(a.Excerpt)
	}
	if a.Outcome == model.Succeeded {
		bind(t.addSuccess).run()
	} else {
		bind(t.addAttempt).text(string(a.Outcome)).text(a.Cause).text(a.Detail).text(a.Location).run()
	}
}

func (t transaction) claim(c *store.Claim) {
	c.Jobs, c.More = nil, false
	var bytes int64
	for row := range t.due.id(c.Endpoint).int(t.now).rows {
		j := scanJob(row, c.Endpoint)
		c.Jobs = append(c.Jobs, j)
		if bytes += j.Size; len(c.Jobs) >= c.Limit || bytes >= c.MaxBytes {
			break
		}
	}
	for _, j := range c.Jobs {
		if j.Lease != 0 {
			j.Attempts++
			j.Interruptions++
			t.attempt(j.ID.ID, &model.Attempt{Number: j.Attempts, At: j.Lease.Time(), Outcome: model.Interrupted})
		}
		j.Lease = t.batch.Lease
		t.lease.int(t.after(c.LeaseFor)).id(j.Lease).count(j.Attempts).count(j.Interruptions).id(j.ID.ID).run()
	}
	for row := range t.nextDue.id(c.Endpoint).rows {
		if due := row.ColumnInt64(0); due != store.Never {
			c.More, c.NextIn = true, time.Duration(due-t.now)*time.Millisecond
		}
	}
}

func scanJob(row *sqlite3.Stmt, endpoint model.ID) *store.Job {
	id := func(column int) model.ID { return model.ID(row.ColumnInt64(column)) }
	return &store.Job{
		ID: model.DeliveryID{ID: id(0), Salt: int32(row.ColumnInt64(1))}, Endpoint: endpoint,
		BodyID: id(2), Size: row.ColumnInt64(3), OrderKey: row.ColumnBlob(4, nil), Lease: id(5),
		Attempts: row.ColumnInt(6), Failures: row.ColumnInt(7), Interruptions: row.ColumnInt(8),
		Event: &model.Event{
			ID: id(9), Tenant: row.ColumnText(10), Type: row.ColumnText(11),
			ReceivedAt: time.UnixMilli(row.ColumnInt64(12)), Forward: model.Headers(row.ColumnRawBlob(13)),
		},
		Body: row.ColumnBlob(14, nil),
	}
}
