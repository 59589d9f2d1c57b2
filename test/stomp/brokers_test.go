//go:build services

package stomp_test

import (
	"context"
	"crypto/rand"
	"slices"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/testenv"
	"github.com/hooklab/hooklab/stomp"
)

func init() { afterAll = testenv.CloseBrokers }

var versions = []stomp.Version{stomp.V10, stomp.V11, stomp.V12}

// site is a fresh queue on a real broker, reached over verified TLS in one version.
type site struct {
	*testing.T
	ctx     context.Context
	broker  *testenv.Broker
	url     string
	version stomp.Version
	queue   string
}

func newSite(t *testing.T, broker *testenv.Broker, version stomp.Version) *site {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return &site{t, ctx, broker, broker.TLSURL, version, newQueue()}
}

func newQueue() string { return "/queue/" + rand.Text() }

// onBrokers runs a test on each broker in each of the versions.
func onBrokers(t *testing.T, versions []stomp.Version, test func(*site)) {
	for name, broker := range map[string]func(testing.TB) *testenv.Broker{"ActiveMQ": testenv.ActiveMQ, "RabbitMQ": testenv.RabbitMQ} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onBroker(t, broker(t), versions, test)
		})
	}
}

func onBroker(t *testing.T, broker *testenv.Broker, versions []stomp.Version, test func(*site)) {
	for _, version := range versions {
		t.Run(string(version), func(t *testing.T) { test(newSite(t, broker, version)) })
	}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) dial() *stomp.Conn {
	s.Helper()
	opts := s.broker.Options()
	opts.Versions = []stomp.Version{s.version}
	return s.dialWith(opts)
}

func (s *site) dialWith(opts stomp.Options) *stomp.Conn {
	s.Helper()
	conn, err := stomp.Dial(s.ctx, s.url, opts)
	s.must(err)
	s.Cleanup(func() { conn.Close() })
	if got := conn.Info().Version; got != s.version {
		s.Fatalf("negotiated %s, want %s", got, s.version)
	}
	return conn
}

func (s *site) message(body string) stomp.Outgoing {
	return stomp.Outgoing{Destination: s.queue, Body: []byte(body)}
}

func (s *site) send(conn *stomp.Conn, bodies ...string) {
	s.Helper()
	for _, body := range bodies {
		s.must(conn.Send(s.ctx, s.message(body)))
	}
}

func (s *site) subscribe(conn *stomp.Conn, mode stomp.AckMode) *stomp.Subscription {
	s.Helper()
	sub, err := conn.Subscribe(s.ctx, s.queue, stomp.SubscribeOptions{Ack: mode})
	s.must(err)
	return sub
}

func (s *site) receive(sub *stomp.Subscription) *stomp.Message {
	s.Helper()
	m, err := sub.Receive(s.ctx)
	s.must(err)
	return m
}

// deliver sends the bodies and receives them, unsettled, on a new subscription.
func (s *site) deliver(conn *stomp.Conn, mode stomp.AckMode, bodies ...string) (messages []*stomp.Message) {
	s.Helper()
	s.send(conn, bodies...)
	sub := s.subscribe(conn, mode)
	for _, body := range bodies {
		m := s.receive(sub)
		if string(m.Body) != body {
			s.Fatalf("received %q, want %q", m.Body, body)
		}
		messages = append(messages, m)
	}
	return messages
}

func (s *site) begin(conn *stomp.Conn) *stomp.Tx {
	s.Helper()
	tx, err := conn.Begin(s.ctx)
	s.must(err)
	return tx
}

// wantLeft checks what a new consumer gets before a marker that is sent after it has subscribed.
func (s *site) wantLeft(want ...string) {
	s.Helper()
	conn := s.dial()
	sub := s.subscribe(conn, "")
	s.send(conn, "marker")
	var got []string
	for m, err := range sub.Messages(s.ctx) {
		s.must(err)
		s.must(m.Ack(s.ctx))
		if string(m.Body) == "marker" {
			break
		}
		got = append(got, string(m.Body))
	}
	s.must(conn.Disconnect(s.ctx))
	if !slices.Equal(got, want) {
		s.Errorf("left on the queue: %q, want %q", got, want)
	}
}

// beside gives another queue of the same broker.
func (s *site) beside() *site {
	other := *s
	other.queue = newQueue()
	return &other
}
