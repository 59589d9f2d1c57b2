package session_test

import (
	"fmt"
	"testing"

	"github.com/hooklab/hooklab/stomp/frame"
	"github.com/hooklab/hooklab/stomp/session"
)

func TestMatrix(t *testing.T) {
	for _, v := range versions {
		for _, mode := range append(manualModes, session.AckAuto) {
			for _, verb := range []frame.Command{frame.Ack, frame.Nack} {
				for _, ending := range []frame.Command{frame.Commit, frame.Abort} {
					t.Run(fmt.Sprint(v, "/", mode, "/", verb, "/", ending), func(t *testing.T) { testCell(open(t, v), mode, verb, ending) })
				}
			}
		}
	}
}

func testCell(s *script, mode session.AckMode, verb, ending frame.Command) {
	v := s.Info().Version
	if v == frame.V10 && mode == session.AckClientIndividual {
		s.refuses(session.ErrUnsupported)(s.Subscribe(subscription("a", mode), true))
		return
	}
	s.deliver("bystander", session.AckClient, 2)
	m := s.deliver("a", mode, 5)
	s.ok(s.Begin("t", false))
	s.ok(s.Begin("other", false))
	s.wantSent("BEGIN transaction:t | BEGIN transaction:other")
	switch {
	case v == frame.V10 && verb == frame.Nack:
		s.refuses(session.ErrUnsupported)(s.settle(verb, m[2], in("t")))
		return
	case mode == session.AckAuto:
		s.refuses(session.ErrAutoAck)(s.settle(verb, m[2], in("t")))
		s.wantBacklog("a", 0, 0)
		return
	}

	s.ok(s.settle(verb, m[2], in("t")))
	s.ok(s.settle(verb, m[4], in("t"))) // in client mode, an extension
	s.wantSent(ackFrame(v, verb, "a", 2, "t") + " | " + ackFrame(v, verb, "a", 4, "t"))
	covered, overlapping := 2, []*session.Delivery{m[2], m[4]}
	if mode == session.AckClient {
		covered, overlapping = 4, m[1:]
	}
	for _, d := range overlapping {
		s.refuses(session.ErrStaged)(s.settle(verb, d, in("other")))
		s.refuses(session.ErrStaged)(s.settle(verb, d, plain))
	}
	s.refuses(session.ErrStaged)(s.settle(verb, m[4], in("t")))
	s.wantBacklog("a", 5, covered)

	s.ok(s.finish(ending, "t"))
	s.wantSent(string(ending) + " transaction:t")
	if ending == frame.Commit {
		s.wantBacklog("a", 5-covered, 0)
		s.refuses(session.ErrSettled)(s.settle(verb, m[4], plain))
	} else {
		s.wantBacklog("a", 5, 0)
		s.ok(s.settle(verb, m[2], plain))
		s.ok(s.settle(verb, m[4], plain))
		s.wantSent(ackFrame(v, verb, "a", 2, "") + " | " + ackFrame(v, verb, "a", 4, ""))
		s.wantBacklog("a", 5-covered, 0)
	}
	s.wantBacklog("bystander", 2, 0)
}
