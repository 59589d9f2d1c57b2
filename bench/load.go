package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// load is the events of one round. The zero value publishes 1 KiB events over 64 connections, as fast as they are taken.
type load struct {
	github    bool   // sent as GitHub's signed hooks, rather than published
	eventType string // "push" if empty
	events    int    // at the standard -n
	conns     int
	perSecond int
	// body makes the JSON, which has idMark in it once. arrives gives what the receiver should get, if that differs.
	body    func() []byte
	arrives func(body []byte) []byte
	// fanOut is the deliveries of each event, to the receiver's paths /0, /1 and so on.
	fanOut int
	// keys is how many order keys the events are spread over.
	keys int
	// audience gives a published event's type and consumer, in place of eventType and none.
	audience func(event int) (eventType, consumer string)
}

func (l load) withDefaults(n int) load {
	l.events = max(1, cmp.Or(l.events, standardEvents)*n/standardEvents)
	l.conns = min(cmp.Or(l.conns, 64), l.events)
	l.eventType, l.fanOut = cmp.Or(l.eventType, "push"), cmp.Or(l.fanOut, 1)
	if l.body == nil {
		l.body = bodyOfSize(1 << 10)
	}
	return l
}

// send posts every event of a ledger, and fails unless each is accepted.
func send(ctx context.Context, address string, book *ledger) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	senders := make([]sender, book.conns)
	for i := range senders {
		senders[i] = sender{book: book, address: address, body: bytes.Clone(book.sent.text)}
	}
	book.began = time.Now()
	for _, s := range senders {
		group.Go(func() error {
			return connect(ctx, address, func(conn net.Conn) (err error) {
				s.conn, s.replies = conn, newWire(conn)
				for i := int(taken.Add(1)) - 1; i < book.events && err == nil; i = int(taken.Add(1)) - 1 {
					err = s.post(ctx, i)
				}
				return err
			})
		})
	}
	return group.Wait()
}

// connect runs use on a new connection, which is closed when that or ctx ends.
func connect(ctx context.Context, address string, use func(net.Conn) error) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return use(conn)
}

// sender is one connection.
type sender struct {
	book       *ledger
	address    string
	conn       net.Conn
	replies    *wire
	head, body []byte
}

func (s *sender) post(ctx context.Context, event int) error {
	id := s.book.appendID(s.body[s.book.sent.idAt:s.book.sent.idAt], event)
	s.book.setKey(s.body, event)
	if s.book.github {
		mac := hmac.New(sha256.New, []byte(githubSecret))
		mac.Write(s.body)
		s.head = fmt.Appendf(s.head[:0], "POST /hooks/github HTTP/1.1\r\nX-GitHub-Event: %s\r\nX-GitHub-Delivery: %s\r\n"+
			"X-Hub-Signature-256: sha256=%x\r\n", s.book.eventType, id, mac.Sum(nil))
	} else {
		eventType, consumer := s.book.eventType, ""
		if s.book.audience != nil {
			eventType, consumer = s.book.audience(event)
		}
		s.head = fmt.Appendf(s.head[:0], "POST /api/v1/publish/%s HTTP/1.1\r\nAuthorization: Bearer %s\r\nIdempotency-Key: %s\r\n",
			eventType, appToken, id)
		if consumer != "" {
			s.head = fmt.Appendf(s.head, "Hooklab-Consumer: %s\r\n", consumer)
		}
	}
	s.head = fmt.Appendf(s.head, "Host: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", s.address, len(s.body))

	s.book.sentAt[event].Store(int64(s.awaitTurn(ctx, event)))
	if err := s.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if _, err := (&net.Buffers{s.head, s.body}).WriteTo(s.conn); err != nil {
		return err
	}
	if err := s.replies.next(); err != nil {
		return err
	}
	if !bytes.HasPrefix(s.replies.word, []byte("2")) {
		return fmt.Errorf("an event was refused: %s %s", s.replies.word, s.replies.body)
	}
	return nil
}

// awaitTurn gives the time from which an event's latency counts. For one that is late, that is when it was due, so that stalls show.
func (s *sender) awaitTurn(ctx context.Context, event int) time.Duration {
	if s.book.perSecond > 0 {
		due := time.Duration(event+1) * time.Second / time.Duration(s.book.perSecond)
		early := due - time.Since(s.book.began)
		if early < 0 {
			return due
		}
		select {
		case <-time.After(early):
		case <-ctx.Done():
		}
	}
	return time.Since(s.book.began)
}
