//go:build services

package stomp_test

import (
	"bytes"
	"testing"

	"github.com/hooklab/hooklab/stomp"
)

var manualModes = []stomp.AckMode{stomp.AckClient, stomp.AckClientIndividual}

func everyByte() []byte {
	body := make([]byte, 256)
	for i := range body {
		body[i] = byte(i)
	}
	return body
}

func TestSendAndReceive(t *testing.T) {
	onBrokers(t, versions, func(s *site) {
		value := `a:b\c\t é`
		if s.version > stomp.V10 {
			value += "\nnext:line"
		}
		conn := s.dial()
		sub := s.subscribe(conn, "")
		for _, body := range [][]byte{everyByte(), {}, bytes.Repeat(everyByte(), 4096)} {
			s.must(conn.Send(s.ctx, stomp.Outgoing{Destination: s.queue, Body: body, Header: stomp.Header{{Name: "note", Value: value}}}))
			m := s.receive(sub)
			if !bytes.Equal(m.Body, body) || m.Header.Get("note") != value || m.Destination() != s.queue || m.ID() == "" {
				s.Errorf("received %d bytes with %q; sent %d with %q", len(m.Body), m.Header, len(body), value)
			}
			s.must(m.AckConfirmed(s.ctx))
		}
		s.must(conn.Disconnect(s.ctx))
		s.wantLeft()
	})
}

func TestSendInTransaction(t *testing.T) {
	onBrokers(t, versions, func(s *site) {
		conn := s.dial()
		aborted, committed := s.begin(conn), s.begin(conn)
		s.must(aborted.Send(s.ctx, s.message("aborted")))
		s.must(committed.Send(s.ctx, s.message("m1")))
		s.must(committed.Send(s.ctx, s.message("m2")))
		s.must(aborted.Abort(s.ctx))
		s.must(committed.Commit(s.ctx))
		s.must(conn.Disconnect(s.ctx))
		s.wantLeft("m1", "m2")
	})
}

// afterSecond is what is left of m1, m2 and m3 once only m2 was acknowledged.
var afterSecond = map[stomp.AckMode][]string{stomp.AckClient: {"m3"}, stomp.AckClientIndividual: {"m1", "m3"}}

func TestAckInTransaction(t *testing.T) {
	for _, mode := range manualModes {
		for _, ending := range []string{"COMMIT", "ABORT"} {
			t.Run(string(mode)+"/"+ending, func(t *testing.T) {
				onBrokers(t, versions[1:], func(s *site) {
					conn := s.dial()
					m := s.deliver(conn, mode, "m1", "m2", "m3")
					tx := s.begin(conn)
					s.must(tx.Ack(s.ctx, m[1]))
					finish, left := tx.Commit, afterSecond[mode]
					if ending == "ABORT" {
						finish, left = tx.Abort, []string{"m1", "m2", "m3"}
					}
					s.must(finish(s.ctx))
					s.must(conn.Disconnect(s.ctx))
					s.wantLeft(left...)
				})
			})
		}
	}
}

func TestAckOfOnlyTheSecondMessage(t *testing.T) {
	for _, mode := range manualModes {
		t.Run(string(mode), func(t *testing.T) {
			onBrokers(t, versions[1:], func(s *site) {
				conn := s.dial()
				s.must(s.deliver(conn, mode, "m1", "m2", "m3")[1].Ack(s.ctx))
				s.must(conn.Disconnect(s.ctx))
				s.wantLeft(afterSecond[mode]...)
			})
		})
	}
}

func TestTwoSubscriptionsAreIsolated(t *testing.T) {
	onBrokers(t, versions[1:], func(s *site) {
		conn, other := s.dial(), s.beside()
		other.deliver(conn, stomp.AckClient, "b1", "b2")
		s.must(s.deliver(conn, stomp.AckClient, "a1", "a2", "a3")[1].Ack(s.ctx))
		s.must(conn.Disconnect(s.ctx))
		s.wantLeft("a3")
		other.wantLeft("b1", "b2")
	})
}

func TestAckExtendedAfterAnAbort(t *testing.T) {
	onBrokers(t, versions, func(s *site) {
		conn := s.dial()
		m := s.deliver(conn, stomp.AckClient, "m1", "m2", "m3", "m4")
		tx := s.begin(conn)
		s.must(tx.Ack(s.ctx, m[0]))
		s.must(tx.Abort(s.ctx))
		tx = s.begin(conn)
		s.must(tx.Ack(s.ctx, m[0]))
		s.must(tx.Ack(s.ctx, m[2]))
		s.must(tx.Commit(s.ctx))
		s.must(conn.Disconnect(s.ctx))
		s.wantLeft("m4")
	})
}
