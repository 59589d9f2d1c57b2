package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hooklab/hooklab/problem"
)

const (
	// A body up to freeBytes is bounded only by the number of connections. A longer one
	// needs room, which it asks for only after sending that much.
	freeBytes   = 32 << 10
	mediumBytes = 1 << 20
	// Medium bodies have room of their own, so that large ones never hold them up.
	mediumRoom    = 48 << 20
	largeRoom     = 104 << 20
	expansionRoom = 104 << 20
	// roomWait is generous because several providers never retry.
	roomWait = 5 * time.Second

	// A body that holds room must bring stepBytes in every stepWait.
	stepBytes = 128 << 10
	stepWait  = 5 * time.Second

	maxDeflateRatio = 1032
)

// bodyReader reads request bodies within a bound on the bytes in memory.
type bodyReader struct {
	medium, large, expansion *semaphore.Weighted
}

func newBodyReader() *bodyReader {
	return &bodyReader{semaphore.NewWeighted(mediumRoom), semaphore.NewWeighted(largeRoom), semaphore.NewWeighted(expansionRoom)}
}

// reservations are the room that one body holds.
type reservations []func()

func (held reservations) release() {
	for _, release := range held {
		release()
	}
}

func (held *reservations) add(ctx context.Context, pool *semaphore.Weighted, n int64) error {
	ctx, cancel := context.WithTimeout(ctx, roomWait)
	defer cancel()
	if pool.Acquire(ctx, n) != nil {
		err := problem.New(http.StatusServiceUnavailable, "overloaded", "too many large bodies are being taken in at once",
			"Send it again after the time in Retry-After.")
		err.RetryAfter = roomWait
		return err
	}
	*held = append(*held, func() { pool.Release(n) })
	return nil
}

// read gives a request's body. The caller releases the room when it is done with the body, after an error too.
func (b *bodyReader) read(w http.ResponseWriter, r *http.Request, limit int64) (body []byte, held reservations, err error) {
	if r.ContentLength > limit {
		return nil, nil, tooLarge(limit)
	}
	size := r.ContentLength
	if size < 0 {
		size = limit + 1
	}
	ended := false
	for _, tier := range [...]struct {
		upTo int64
		pool *semaphore.Weighted
	}{{freeBytes, nil}, {mediumBytes, b.medium}, {math.MaxInt64, b.large}} {
		if ended || int64(len(body)) == size || tier.pool == b.medium && r.ContentLength > mediumBytes {
			continue
		}
		n := min(size, tier.upTo)
		if tier.pool != nil {
			if err := held.add(r.Context(), tier.pool, n); err != nil {
				return nil, held, err
			}
		}
		if body, ended, err = fill(w, r, append(make([]byte, 0, n), body...)); err != nil {
			return nil, held, err
		}
	}
	if int64(len(body)) > limit {
		return nil, held, tooLarge(limit)
	}
	if r.Header["Content-Encoding"] != nil {
		err = held.add(r.Context(), b.expansion, min(limit, maxDeflateRatio*int64(len(body))))
	}
	return body, held, err
}

// fill reads until body has reached its capacity or the request has ended.
func fill(w http.ResponseWriter, r *http.Request, body []byte) (_ []byte, ended bool, _ error) {
	for nextStep := freeBytes; len(body) < cap(body); {
		if len(body) >= nextStep {
			nextStep = len(body) + stepBytes
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(stepWait)) // without it, the server's own deadline holds
		}
		n, err := r.Body.Read(body[len(body):cap(body)])
		switch body = body[:len(body)+n]; {
		case errors.Is(err, io.EOF):
			return body, true, nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return nil, false, problem.New(http.StatusRequestTimeout, "body_too_slow", "the body arrived too slowly",
				fmt.Sprintf("Send it again, at %d KiB a second or more.", stepBytes/1024/int(stepWait.Seconds())+1))
		case err != nil:
			return nil, false, problem.New(http.StatusBadRequest, "body_incomplete", "the body ended before its stated length, or its chunks are malformed",
				"Send it again, whole.")
		}
	}
	return body, false, nil
}

func tooLarge(limit int64) error {
	return problem.New(http.StatusRequestEntityTooLarge, "body_too_large", fmt.Sprintf("the body is larger than the limit of %d bytes", limit),
		"Send a smaller body, or raise the source's body_limit.")
}
