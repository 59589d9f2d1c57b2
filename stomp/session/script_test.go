package session_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/stomp/frame"
	"github.com/hooklab/hooklab/stomp/session"
)

var (
	versions    = []frame.Version{frame.V10, frame.V11, frame.V12}
	manualModes = []session.AckMode{session.AckClient, session.AckClientIndividual}
	start       = time.Unix(1000, 0)
	plain       = session.Request{}
)

func in(tx string) session.Request { return session.Request{Transaction: tx} }

// script plays the broker. It writes a frame as its lines joined by spaces, and frames joined by " | ".
type script struct {
	*session.Session
	t   *testing.T
	now time.Time
}

func begin(t *testing.T, config session.Config) *script {
	t.Helper()
	s, err := session.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return &script{s, t, start}
}

func connect(t *testing.T, config session.Config, connected string) *script {
	t.Helper()
	s := begin(t, config)
	s.sent()
	s.event("CONNECTED "+connected, session.Connected)
	return s
}

func open(t *testing.T, v frame.Version) *script {
	t.Helper()
	return connect(t, session.Config{}, "version:"+string(v))
}

func (s *script) receive(lines string) ([]session.Event, error) {
	return s.Receive(s.now, []byte(strings.Join(strings.Fields(lines), "\n")+"\n\n\x00"))
}

func (s *script) event(lines string, want session.Kind) session.Event {
	s.t.Helper()
	events, err := s.receive(lines)
	if err != nil || len(events) != 1 || events[0].Kind != want {
		s.t.Fatalf("%s: %+v, %v; want one event of kind %d", lines, events, err, want)
	}
	return events[0]
}

func (s *script) sent() string {
	data := string(s.Output(s.now, session.Batch{}).Data)
	return strings.NewReplacer("\n\n\x00", " | ", "\n", " ").Replace(strings.TrimSuffix(data, "\n\n\x00"))
}

func (s *script) wantSent(want string) {
	s.t.Helper()
	if got := s.sent(); got != want {
		s.t.Fatalf("sent %q, want %q", got, want)
	}
}

func (s *script) ok(receipt session.Receipt, err error) session.Receipt {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
	return receipt
}

// refuses gives a check for the next call: that it fails with want, and leaves no frame or receipt behind.
func (s *script) refuses(want error) func(session.Receipt, error) {
	buffered, outstanding := s.Buffered(), s.Outstanding()
	return func(receipt session.Receipt, err error) {
		s.t.Helper()
		if !errors.Is(err, want) || receipt != 0 || s.Buffered() != buffered || s.Outstanding() != outstanding {
			s.t.Fatalf("got %v, receipt %d and %d more bytes; want only %v", err, receipt, s.Buffered()-buffered, want)
		}
	}
}

func subscription(id string, mode session.AckMode) session.Subscription {
	return session.Subscription{ID: id, Destination: "/q/" + id, Ack: mode}
}

func message(sub string, n int) string {
	return fmt.Sprintf("MESSAGE subscription:%[1]s message-id:%[1]s%[2]d ack:ack-%[1]s%[2]d", sub, n)
}

// deliver subscribes and delivers messages 1 to count, at those indexes.
func (s *script) deliver(sub string, mode session.AckMode, count int) []*session.Delivery {
	s.t.Helper()
	s.ok(s.Subscribe(subscription(sub, mode), false))
	s.sent()
	deliveries := make([]*session.Delivery, count+1)
	for n := 1; n <= count; n++ {
		deliveries[n] = s.event(message(sub, n), session.Delivered).Delivery
	}
	return deliveries
}

func (s *script) wantBacklog(sub string, unsettled, staged int) {
	s.t.Helper()
	if got := s.Backlog(sub); got.Unsettled != unsettled || got.Staged != staged {
		s.t.Fatalf("%s has %d unsettled and %d staged, want %d and %d", sub, got.Unsettled, got.Staged, unsettled, staged)
	}
}

func (s *script) settle(verb frame.Command, d *session.Delivery, r session.Request) (session.Receipt, error) {
	if verb == frame.Nack {
		return s.Nack(d, r, nil)
	}
	return s.Ack(d, r)
}

func (s *script) finish(verb frame.Command, tx string) (session.Receipt, error) {
	if verb == frame.Abort {
		return s.Abort(tx, false)
	}
	return s.Commit(tx, false)
}

// ackFrame is what each specification asks for.
func ackFrame(v frame.Version, verb frame.Command, sub string, n int, tx string) string {
	text := fmt.Sprintf(map[frame.Version]string{
		frame.V10: "%s message-id:%s%d",
		frame.V11: "%s message-id:%s%d subscription:%[2]s",
		frame.V12: "%s id:ack-%s%d",
	}[v], verb, sub, n)
	if tx != "" {
		text += " transaction:" + tx
	}
	return text
}
