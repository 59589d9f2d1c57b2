//go:build services

package stomp_test

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/testenv"
	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/session"
)

var latest = versions[2:]

// go-stomp's default host is refused by RabbitMQ.
func TestDefaultsConnect(t *testing.T) {
	onBrokers(t, latest, func(s *site) {
		s.url = s.broker.URL
		info := s.dialWith(s.broker.Options()).Info()
		s.Log(info.Header)
		want := map[string]session.Broker{"ActiveMQ": session.ActiveMQ, "RabbitMQ": session.RabbitMQ}[s.broker.Name]
		if info.Broker != want || info.HeartBeat.Send != stomp.DefaultHeartBeat {
			s.Errorf("negotiated %+v", info)
		}
	})
}

func TestRefusedConnections(t *testing.T) {
	onBrokers(t, latest, func(s *site) {
		opts := s.broker.Options()
		opts.Passcode = "wrong-passcode"
		_, err := stomp.Dial(s.ctx, s.url, opts)
		if _, ok := errors.AsType[*stomp.BrokerError](err); !ok || strings.Contains(err.Error(), opts.Passcode) {
			s.Errorf("with a wrong passcode: %v", err)
		}
		opts = s.broker.Options()
		opts.TLS = nil
		if _, err = stomp.Dial(s.ctx, s.url, opts); err == nil || !strings.Contains(err.Error(), "certificate") {
			s.Errorf("without the broker's authority: %v", err)
		}
	})
}

func TestRefusedSendIsABrokerError(t *testing.T) {
	onBrokers(t, latest, func(s *site) {
		conn, m := s.dial(), s.message("m1")
		m.Header.Add("message-id", strings.Repeat("x", 12000)) // reserved on one broker, too long for the other
		err := conn.Send(s.ctx, m)
		if _, ok := errors.AsType[*stomp.BrokerError](err); !ok || conn.Err() == nil {
			s.Errorf("Send: %v; connection: %v", err, conn.Err())
		}
		s.wantLeft()
	})
}

// ActiveMQ's first heart-beat comes after two intervals, and both brokers drop a client that is silent for three.
func TestIdleConnectionLives(t *testing.T) {
	t.Parallel()
	onBrokers(t, latest, func(s *site) {
		opts := s.broker.Options()
		opts.HeartBeat = time.Second
		conn := s.dialWith(opts)
		select {
		case <-conn.Done():
			s.Fatal(conn.Err())
		case <-time.After(4500 * time.Millisecond):
			s.send(conn, "still here")
		}
	})
}

func TestUnsubscribeWithABacklogLosesNothing(t *testing.T) {
	onBrokers(t, latest, func(s *site) {
		conn := s.dial()
		var bodies []string
		tx := s.begin(conn)
		for i := range 1000 {
			bodies = append(bodies, strconv.Itoa(i))
			s.must(tx.Send(s.ctx, s.message(bodies[i])))
		}
		s.must(tx.Commit(s.ctx))
		sub, err := conn.Subscribe(s.ctx, s.queue, stomp.SubscribeOptions{Prefetch: 1000})
		s.must(err)
		s.must(s.receive(sub).Ack(s.ctx))
		s.must(sub.Unsubscribe(s.ctx))
		s.beside().send(conn, "the connection goes on")
		s.must(conn.Disconnect(s.ctx))
		s.wantLeft(bodies[1:]...)
	})
}

func TestPrefetchHoldsTheBrokerBack(t *testing.T) {
	onBrokers(t, latest, func(s *site) {
		conn := s.dial()
		sub, err := conn.Subscribe(s.ctx, s.queue, stomp.SubscribeOptions{Buffer: 2})
		s.must(err)
		bodies := strings.Fields("1 2 3 4 5 6 7 8 9 10")
		s.send(conn, bodies...)
		for range bodies {
			s.must(s.receive(sub).Ack(s.ctx))
		}
		s.must(conn.Disconnect(s.ctx))
		s.wantLeft()
	})
}

func TestActiveMQNeverCommitsAfterARefusedNack(t *testing.T) {
	onBroker(t, testenv.ActiveMQ(t), versions[1:], func(s *site) {
		conn := s.dial()
		m := s.deliver(conn, stomp.AckClient, "m1", "m2", "m3")
		tx := s.begin(conn)
		s.must(tx.Nack(s.ctx, m[1]))
		err := tx.Commit(s.ctx)
		if _, ok := errors.AsType[*stomp.BrokerError](err); !ok || !errors.Is(err, stomp.ErrNotSent) {
			s.Errorf("Commit: %v", err)
		}
		// There was no DISCONNECT to wait for, so a marker could overtake what the broker takes back.
		sub := s.subscribe(s.dial(), "")
		left := []string{string(s.receive(sub).Body), string(s.receive(sub).Body), string(s.receive(sub).Body)}
		if slices.Sort(left); !slices.Equal(left, []string{"m1", "m2", "m3"}) {
			s.Errorf("left on the queue: %q", left)
		}
	})
}

func TestActiveMQDeadLettersAllThatACumulativeNackCovers(t *testing.T) {
	onBroker(t, testenv.ActiveMQ(t), versions[1:], func(s *site) {
		conn := s.dial()
		m := s.deliver(conn, stomp.AckClient, "m1", "m2", "m3")
		s.must(m[1].Nack(s.ctx))
		s.must(m[2].Ack(s.ctx))
		s.must(conn.Disconnect(s.ctx))
		s.wantLeft()
		s.queue = "/queue/ActiveMQ.DLQ"
		s.wantLeft("m1", "m2")
	})
}

func TestActiveMQKeepsOmittedLength(t *testing.T) {
	s := newSite(t, testenv.ActiveMQ(t), stomp.V12)
	conn := s.dial()
	s.must(conn.Send(s.ctx, stomp.Outgoing{Destination: s.queue, Body: []byte("text"), OmitLength: true}))
	if m := s.receive(s.subscribe(conn, "")); string(m.Body) != "text" || m.Header.Get("content-length") != "" {
		t.Errorf("received %q with %q", m.Body, m.Header)
	}
}

func TestRabbitMQNack(t *testing.T) {
	onBroker(t, testenv.RabbitMQ(t), versions[1:], func(s *site) {
		conn := s.dial()
		m := s.deliver(conn, stomp.AckClient, "m1", "m2", "m3", "m4")
		s.must(m[1].Nack(s.ctx, stomp.Field{Name: "requeue", Value: "false"}))
		tx := s.begin(conn)
		s.must(tx.Nack(s.ctx, m[2], stomp.Field{Name: "requeue", Value: "false"}))
		s.must(tx.Commit(s.ctx))
		s.must(conn.Disconnect(s.ctx))
		s.wantLeft("m4")
	})
}

func TestRabbitMQRefusesASecondManualSubscriptionIn10(t *testing.T) {
	s := newSite(t, testenv.RabbitMQ(t), stomp.V10)
	conn := s.dial()
	s.subscribe(conn, stomp.AckClient)
	if _, err := conn.Subscribe(s.ctx, newQueue(), stomp.SubscribeOptions{}); !errors.Is(err, stomp.ErrUnsupported) {
		t.Errorf("Subscribe: %v", err)
	}
	s.beside().subscribe(conn, stomp.AckAuto)
}

func TestRabbitMQOverWebSocket(t *testing.T) {
	broker := testenv.RabbitMQ(t)
	for _, url := range []string{broker.WSURL, broker.WSSURL} {
		onBroker(t, broker, versions, func(s *site) {
			s.url = url
			conn := s.dial()
			sub := s.subscribe(conn, "")
			for _, body := range [][]byte{[]byte("héllo"), bytes.Repeat([]byte("large"), 50000), everyByte()} {
				s.send(conn, string(body))
				m := s.receive(sub)
				if !bytes.Equal(m.Body, body) {
					s.Errorf("received %.40q, want %.40q", m.Body, body)
				}
				s.must(m.Ack(s.ctx))
			}
			s.must(conn.Disconnect(s.ctx))
			s.wantLeft()
		})
	}
}
