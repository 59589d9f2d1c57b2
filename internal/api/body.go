package api

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hooklab/hooklab/internal/admit"
	"github.com/hooklab/hooklab/problem"
)

const (
	// directRoom is for bodies that are read straight into memory. Slow senders can hold
	// it, so nobody waits for it: a body that finds none arrives in the spool instead.
	directRoom = 56 << 20
	// The other rooms are only for bodies that are whole. Medium ones have their own, so that large ones never hold them up.
	mediumBytes   = 1 << 20
	mediumRoom    = 16 << 20
	largeRoom     = 52 << 20
	expansionRoom = 52 << 20
	// roomWait is generous because several providers never retry.
	roomWait = 15 * time.Second

	// A long body must bring stepBytes in every stepWait, or crowdedStepBytes while the spool is crowded.
	stepBytes        = 128 << 10
	crowdedStepBytes = 4 << 20
	stepWait         = 5 * time.Second

	maxDeflateRatio = 1032
)

// bodyReader reads request bodies within a bound on the bytes in memory.
type bodyReader struct {
	direct                   *semaphore.Weighted
	medium, large, expansion *room
	spool                    spool
}

func newBodyReader(log *slog.Logger) *bodyReader {
	return &bodyReader{semaphore.NewWeighted(directRoom), newRoom(mediumRoom), newRoom(largeRoom), newRoom(expansionRoom), spool{size: spoolBytes, log: log}}
}

// read gives a request's body. The caller releases the room when it is done with the body, after an error too.
func (b *bodyReader) read(w http.ResponseWriter, r *http.Request, tenant string, limit int64) (body []byte, held reservations, err error) {
	if r.ContentLength > limit {
		return nil, nil, tooLarge(limit)
	}
	in := arrival{w: w, r: r, spool: &b.spool, limit: limit, ended: r.ContentLength == 0}
	for _, size := range [...]int64{admit.FirstBytes, admit.FreeBytes} {
		if r.ContentLength >= 0 {
			size = min(size, r.ContentLength)
		}
		if !in.ended && err == nil {
			body, err = in.fill(append(make([]byte, 0, size), body...))
		}
	}
	size := r.ContentLength
	if size < 0 {
		size = mediumBytes
	}
	if !in.ended && err == nil && b.direct.TryAcquire(size) {
		held = append(held, func() { b.direct.Release(size) })
		body, err = in.fill(append(make([]byte, 0, size), body...))
	}
	if !in.ended && err == nil {
		body, err = b.readSpooled(in, tenant, body, &held)
	}
	if err == nil && r.Header["Content-Encoding"] != nil {
		err = held.await(r.Context(), b.expansion, tenant, min(limit, maxDeflateRatio*int64(len(body))))
	}
	return body, held, err
}

// readSpooled takes memory only once the rest of the body has come, so the sender's pace holds up nobody.
func (b *bodyReader) readSpooled(in arrival, tenant string, piece []byte, held *reservations) ([]byte, error) {
	file, err := b.spool.create()
	if err != nil {
		return nil, err
	}
	defer file.discard()
	for err = file.add(piece, in.toCome()); err == nil && !in.ended; {
		if piece, err = in.fill(piece[:0]); err == nil {
			err = file.add(piece, in.toCome())
		}
	}
	room := b.large
	if in.got <= mediumBytes {
		room = b.medium
	}
	if err == nil {
		err = held.await(in.r.Context(), room, tenant, in.got)
	}
	if err != nil {
		return nil, err
	}
	return file.load()
}

// arrival is a body on its way in.
type arrival struct {
	w                    http.ResponseWriter
	r                    *http.Request
	spool                *spool
	limit, got, nextStep int64
	timeLeft             time.Duration // for this step
	ended, hurried       bool
}

// toCome guesses that a body of no stated length is half done.
func (in *arrival) toCome() int64 {
	if in.r.ContentLength < 0 {
		return min(in.got, in.limit-in.got)
	}
	return in.r.ContentLength - in.got
}

// fill reads until buffer has reached its capacity or the request has ended.
func (in *arrival) fill(buffer []byte) ([]byte, error) {
	for len(buffer) < cap(buffer) && !in.ended {
		n, err := in.readAtPace(buffer[len(buffer):cap(buffer)])
		buffer, in.got = buffer[:len(buffer)+n], in.got+int64(n)
		switch in.ended = errors.Is(err, io.EOF) || in.got == in.r.ContentLength; {
		case in.got > in.limit:
			return nil, tooLarge(in.limit)
		case errors.Is(err, os.ErrDeadlineExceeded) && in.hurried:
			return nil, overloaded()
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, problem.New(http.StatusRequestTimeout, "body_too_slow", "the body arrived too slowly",
				fmt.Sprintf("Send it again, at %d KiB a second or more.", stepBytes/1024/int(stepWait.Seconds())+1))
		case err != nil && !in.ended:
			return nil, problem.New(http.StatusBadRequest, "body_incomplete", "the body ended before its stated length, or its chunks are malformed",
				"Send it again, whole.")
		}
	}
	return buffer, nil
}

// readAtPace counts only the time spent waiting for the sender, and not the spool's.
func (in *arrival) readAtPace(p []byte) (int, error) {
	if in.got < admit.FreeBytes {
		return in.r.Body.Read(p) // under the server's own deadline
	}
	if in.got >= in.nextStep {
		in.nextStep, in.timeLeft = in.got+stepBytes, stepWait
		if in.hurried = in.spool.crowded(); in.hurried {
			in.nextStep = in.got + crowdedStepBytes
		}
	}
	deadline := time.Now().Add(in.timeLeft)
	_ = http.NewResponseController(in.w).SetReadDeadline(deadline) // without it, the server's own deadline holds
	defer func() { in.timeLeft = time.Until(deadline) }()
	return in.r.Body.Read(p)
}

func tooLarge(limit int64) error {
	return problem.New(http.StatusRequestEntityTooLarge, "body_too_large", fmt.Sprintf("the body is larger than the limit of %d bytes", limit),
		"Send a smaller body, or raise the source's body_limit.")
}

func overloaded() error {
	err := problem.New(http.StatusServiceUnavailable, "overloaded", "too many large bodies are being taken in at once",
		"Send it again after the time in Retry-After.")
	err.RetryAfter = stepWait
	return err
}
