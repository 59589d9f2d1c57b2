package session_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/stomp/frame"
	"github.com/hooklab/hooklab/stomp/session"
)

// model states the rules over plain lists. Each step says what should be sent, or "" for a refusal.
type model struct {
	*script
	random   *rand.Rand
	subs     map[string]*modelSub
	txs      map[string]bool
	messages []*modelMessage
}

type modelSub struct {
	id      string
	mode    session.AckMode
	barrier session.Receipt
	closed  bool
}

type modelMessage struct {
	sub      *modelSub
	n        int
	delivery *session.Delivery
	tx       string
	settled  bool
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func TestAgainstModel(t *testing.T) {
	for seed := range uint64(180) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			connected := fmt.Sprint("version:", versions[seed%3])
			if seed%3 > 0 {
				connected += []string{"", " server:RabbitMQ/3.10.8", " server:ActiveMQ/5.17.2"}[seed/3%3]
			}
			m := &model{connect(t, session.Config{}, connected), rand.New(rand.NewPCG(seed, 0)), map[string]*modelSub{}, map[string]bool{}, nil}
			for range 300 {
				id := pick(m.random, "a", "b", "c")
				pick(m.random, m.subscribe, m.leave, m.arrive, m.arrive, m.arrive, m.arrive, m.ack, m.ack, m.ack, m.ack, m.open, m.end)(id)
				m.compare()
			}
		})
	}
}

func (m *model) unsettled(sub *modelSub) []*modelMessage {
	return slices.DeleteFunc(slices.Clone(m.messages), func(x *modelMessage) bool { return x.sub != sub || x.settled })
}

func (m *model) compare() {
	for id, sub := range m.subs {
		unsettled, staged := m.unsettled(sub), 0
		for _, x := range unsettled {
			if x.tx != "" {
				staged++
			}
		}
		m.wantBacklog(id, len(unsettled), staged)
		if len(unsettled) > 0 && m.Backlog(id).Oldest != unsettled[0].delivery {
			m.t.Fatalf("the oldest of %s is not message %d", id, unsettled[0].n)
		}
		if sub.closed && len(unsettled) == 0 {
			delete(m.subs, id)
		}
	}
}

// expect checks a call against the model's verdict, and passes the verdict on.
func (m *model) expect(allowed bool, err error, frames string) bool {
	m.t.Helper()
	if allowed != (err == nil) {
		m.t.Fatalf("%s: %v, but the model's verdict is %v", frames, err, allowed)
	}
	if !allowed {
		frames = ""
	}
	m.wantSent(frames)
	return allowed
}

func (m *model) subscribe(id string) {
	mode := pick(m.random, session.AckAuto, session.AckClient, session.AckClient, session.AckClientIndividual)
	wire := mode
	if m.Info().Broker == session.RabbitMQ && mode == session.AckClient {
		wire = session.AckClientIndividual
	}
	_, err := m.Subscribe(subscription(id, mode), false)
	allowed := m.subs[id] == nil && (m.Info().Version > frame.V10 || mode != session.AckClientIndividual)
	if m.expect(allowed, err, fmt.Sprintf("SUBSCRIBE id:%s destination:/q/%[1]s ack:%s", id, wire)) {
		m.subs[id] = &modelSub{id: id, mode: mode}
	}
}

func (m *model) leave(id string) {
	sub := m.subs[id]
	if sub != nil && sub.barrier != 0 && !sub.closed && m.random.IntN(2) == 0 {
		m.event(fmt.Sprint("RECEIPT receipt-id:", sub.barrier), session.Confirmed)
		sub.closed = true
		return
	}
	receipt, err := m.Unsubscribe(id, nil, true)
	if m.expect(sub != nil && sub.barrier == 0, err, fmt.Sprintf("UNSUBSCRIBE id:%s receipt:%d", id, receipt)) {
		sub.barrier = receipt
	}
}

func (m *model) arrive(id string) {
	sub, n := m.subs[id], len(m.messages)
	if sub == nil || sub.closed {
		m.event(message(id, n), session.Straggler)
		return
	}
	d := m.event(message(id, n), session.Delivered).Delivery
	m.messages = append(m.messages, &modelMessage{sub: sub, n: n, delivery: d, settled: sub.mode == session.AckAuto})
}

func (m *model) ack(tx string) {
	if len(m.messages) == 0 {
		return
	}
	info, verb := m.Info(), pick(m.random, frame.Ack, frame.Ack, frame.Nack)
	tx = pick(m.random, tx, "")
	last := pick(m.random, m.messages[max(len(m.messages)-12, 0):]...)
	allowed := !last.settled && last.tx == "" && (tx == "" || m.txs[tx]) && (verb == frame.Ack || info.Version > frame.V10)
	oneByOne := info.Broker == session.RabbitMQ || info.Broker == session.ActiveMQ && verb == frame.Nack
	var covered []*modelMessage
	var frames []string
	for _, x := range m.unsettled(last.sub) {
		switch {
		case x != last && (x.n > last.n || last.sub.mode != session.AckClient):
		case x.tx != "":
			allowed = allowed && x.tx == tx
		default:
			if covered = append(covered, x); x == last || oneByOne {
				frames = append(frames, ackFrame(info.Version, verb, x.sub.id, x.n, tx))
			}
		}
	}
	if _, err := m.settle(verb, last.delivery, in(tx)); m.expect(allowed, err, strings.Join(frames, " | ")) {
		for _, x := range covered {
			x.tx, x.settled = tx, tx == ""
		}
	}
}

func (m *model) open(tx string) {
	_, err := m.Begin(tx, false)
	m.expect(!m.txs[tx], err, "BEGIN transaction:"+tx)
	m.txs[tx] = true
}

func (m *model) end(tx string) {
	verb := pick(m.random, frame.Commit, frame.Abort)
	_, err := m.finish(verb, tx)
	m.expect(m.txs[tx], err, string(verb)+" transaction:"+tx)
	m.txs[tx] = false
	for _, x := range m.messages {
		if x.tx == tx {
			x.tx, x.settled = "", verb == frame.Commit
		}
	}
}
