package session_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/hooklab/hooklab/stomp/frame"
	"github.com/hooklab/hooklab/stomp/session"
)

var (
	beating = session.Config{HeartBeat: session.HeartBeat{Send: time.Second, Receive: 2 * time.Second}}
	hello   = &session.Outgoing{Destination: "/q", Transient: true, OmitLength: true}
)

func with(name, value string) *session.Outgoing {
	m := *hello
	m.Header.Add(name, value)
	return &m
}

func TestConnectFrame(t *testing.T) {
	s := begin(t, session.Config{Login: "me", Passcode: `a:b\c`, HeartBeat: beating.HeartBeat})
	s.wantSent(`CONNECT accept-version:1.0,1.1,1.2 host:/ login:me passcode:a:b\c heart-beat:1000,2000`)
	s.refuses(session.ErrNotConnected)(s.Send(hello, plain))
	begin(t, session.Config{Versions: versions[:1], Host: "v"}).wantSent("CONNECT accept-version:1.0 host:v")
}

func TestConfigRefused(t *testing.T) {
	for _, c := range []struct {
		config session.Config
		want   error
	}{
		{session.Config{Versions: []frame.Version{"2.0"}}, session.ErrInvalid},
		{session.Config{Versions: versions[:1], HeartBeat: beating.HeartBeat}, session.ErrUnsupported},
		{session.Config{MaxReceipts: -1}, session.ErrInvalid},
		{session.Config{Login: "a\nhost:other"}, frame.ErrUnencodable},
	} {
		if _, err := session.New(c.config); !errors.Is(err, c.want) {
			t.Errorf("%+v: %v, want %v", c.config, err, c.want)
		}
	}
}

func TestNegotiation(t *testing.T) {
	for connected, want := range map[string]session.Info{
		"":                                       {Version: frame.V10},
		"version:1.0 heart-beat:500,500":         {Version: frame.V10},
		"version:1.1":                            {Version: frame.V11},
		"version:1.2 heart-beat:0,0":             {Version: frame.V12},
		"version:1.2 heart-beat:500,500":         {Version: frame.V12, HeartBeat: beating.HeartBeat},
		"version:1.2 heart-beat:5000,0":          {Version: frame.V12, HeartBeat: session.HeartBeat{Receive: 5 * time.Second}},
		"version:1.2 heart-beat:0,5000":          {Version: frame.V12, HeartBeat: session.HeartBeat{Send: 5 * time.Second}},
		"server:ActiveMQ/5.17.2":                 {Version: frame.V10, Broker: session.ActiveMQ},
		"server:ActiveMQ-Artemis/2.31":           {Version: frame.V10},
		"session:session-0123456789abcdefghijkl": {Version: frame.V10, Broker: session.RabbitMQ},
	} {
		s := connect(t, beating, connected)
		got := s.Info()
		_, ticks := s.Deadline()
		if got.Version != want.Version || got.HeartBeat != want.HeartBeat || got.Broker != want.Broker || ticks != (want.HeartBeat != session.HeartBeat{}) {
			t.Errorf("%q: %+v, ticks %v; want %+v", connected, got, ticks, want)
		}
	}
}

func TestProtocolViolations(t *testing.T) {
	for _, first := range []string{"CONNECTED", "CONNECTED version:1.1", "CONNECTED version:1.2 heart-beat:soon", "MESSAGE", "RECEIPT"} {
		if _, err := begin(t, session.Config{Versions: versions[2:]}).receive(first); !errors.Is(err, session.ErrProtocol) {
			t.Errorf("%s first: %v", first, err)
		}
	}
	for _, later := range []string{"CONNECTED", "SEND"} {
		if _, err := open(t, frame.V12).receive(later); !errors.Is(err, session.ErrProtocol) {
			t.Errorf("%s later: %v", later, err)
		}
	}
}

func TestHeartBeats(t *testing.T) {
	s := connect(t, beating, "version:1.1 heart-beat:1000,1000")
	beats := 0
	for s.Err() == nil {
		s.now, _ = s.Deadline()
		if s.Tick(s.now) == nil {
			s.wantSent(" ")
			beats++
		}
		if s.now.Sub(start) == 5*time.Second { // later than two intervals, as ActiveMQ's first can be
			_, _ = s.Receive(s.now, []byte("\n"))
		}
	}
	if lived := s.now.Sub(start); !errors.Is(s.Err(), session.ErrHeartBeat) || lived != 11*time.Second || beats != 21 {
		t.Errorf("after %v and %d beats: %v", lived, beats, s.Err())
	}
}

func TestOnlyAReceiptConfirms(t *testing.T) {
	s := open(t, frame.V12)
	first := s.ok(s.Send(&session.Outgoing{Destination: "/q", ContentType: "text/plain"}, session.Request{Confirm: true}))
	s.wantSent("SEND destination:/q content-type:text/plain persistent:true receipt:1 content-length:0")
	second := s.ok(s.Send(hello, session.Request{Confirm: true}))
	if got := s.event("RECEIPT receipt-id:2", session.Confirmed).Receipt; got != second || first == second {
		t.Errorf("confirmed %d, want %d", got, second)
	}
	for _, stray := range []string{"RECEIPT receipt-id:2", "RECEIPT receipt-id:x", "RECEIPT"} {
		if events, err := s.receive(stray); len(events) > 0 || err != nil || s.Outstanding() != 1 {
			t.Errorf("%s: %+v, %v", stray, events, err)
		}
	}
}

func TestSendRefused(t *testing.T) {
	s := connect(t, session.Config{Limits: frame.Limits{MaxBody: 1}}, "version:1.1")
	for _, name := range []string{"destination", "receipt", "transaction", "content-length", "persistent"} {
		s.refuses(session.ErrInvalid)(s.Send(with(name, "x"), session.Request{Confirm: true}))
	}
	s.refuses(session.ErrInvalid)(s.Send(&session.Outgoing{}, plain))
	s.refuses(session.ErrNoTransaction)(s.Send(hello, in("t")))
	s.refuses(frame.ErrUnencodable)(s.Send(with("a", "\r"), session.Request{Confirm: true}))
	s.refuses(frame.ErrBodyTooLarge)(s.Send(&session.Outgoing{Destination: "/q", Body: []byte("12")}, plain))
	s.refuses(frame.ErrUnencodable)(s.Send(&session.Outgoing{Destination: "/q", Body: []byte{0}, OmitLength: true}, plain))
	s.refuses(session.ErrInvalid)(s.Commit("", false))
}

func TestSendHeadLeavesAGapForTheBody(t *testing.T) {
	s, m := open(t, frame.V12), &session.Outgoing{Destination: "/q", Body: []byte("body")}
	s.ok(s.Send(m, plain))
	whole := s.Output(s.now, session.Batch{}).Data
	_, gap, err := s.SendHead(m, plain)
	if got := slices.Insert(s.Output(s.now, session.Batch{}).Data, gap, m.Body...); err != nil || string(got) != string(whole) {
		t.Errorf("%q, %v; want %q", got, err, whole)
	}
}

func TestCapacities(t *testing.T) {
	s := connect(t, session.Config{MaxSubscriptions: 1, MaxTransactions: 1, MaxReceipts: 1, MaxUnsettled: 2}, "version:1.2")
	m := s.deliver("a", session.AckClient, 2)
	s.refuses(session.ErrCapacity)(s.Subscribe(subscription("b", session.AckAuto), false))
	s.ok(s.Begin("t", true))
	s.refuses(session.ErrCapacity)(s.Begin("u", false))
	s.refuses(session.ErrCapacity)(s.Ack(m[1], session.Request{Confirm: true}))
	s.refuses(session.ErrCapacity)(s.Commit("t", true))
	s.wantBacklog("a", 2, 0)
	s.event(message("a", 3), session.Overflowed)
	s.ok(s.Ack(m[2], plain))
	s.event(message("a", 4), session.Straggler) // Its ACK would settle the third, which nobody saw.
}

func TestUnsubscribeIsABarrier(t *testing.T) {
	for _, v := range versions {
		s := open(t, v)
		s.deliver("a", session.AckClient, 1)
		s.ok(s.Unsubscribe("a", nil, true))
		inFlight := s.event(message("a", 2), session.Delivered).Delivery
		s.event("RECEIPT receipt-id:1", session.Confirmed)
		s.event(message("a", 3), session.Straggler)
		s.refuses(session.ErrIDInUse)(s.Subscribe(subscription("a", session.AckClient), false))
		s.ok(s.Ack(inFlight, plain))

		m := s.deliver("a", session.AckClient, 1)
		s.refuses(session.ErrIDInUse)(0, s.Forget("a"))
		s.ok(s.Unsubscribe("a", nil, false))
		s.ok(0, s.Forget("a"))
		s.deliver("a", session.AckClient, 1)
		s.refuses(session.ErrNoSubscription)(s.Ack(m[1], plain))
	}
}

func TestMessageWithoutSubscriptionIn10(t *testing.T) {
	s := open(t, frame.V10)
	s.deliver("a", session.AckAuto, 0)
	s.deliver("b", session.AckAuto, 0)
	if got := s.event("MESSAGE destination:/q/b", session.Delivered).Subscription; got != "b" {
		t.Errorf("went to %q", got)
	}
	s.event("MESSAGE destination:/q/c", session.Straggler)
}

func TestNothingFollowsAnError(t *testing.T) {
	s := open(t, frame.V12)
	s.ok(s.Begin("t", true))
	s.ok(s.Begin("u", true))
	s.ok(s.Commit("u", true))
	events, err := s.Receive(s.now, []byte("RECEIPT\nreceipt-id:1\n\n\x00ERROR\nmessage:no\nreceipt-id:2\n\nwhy\nat line 3\x00RECEIPT\nreceipt-id:2\n\n\x00"))
	refusal, ok := errors.AsType[*session.BrokerError](err)
	if !ok || refusal.Receipt != 2 || len(events) != 1 || err.Error() != `the broker sent ERROR "no: why"` {
		t.Fatalf("%+v, %v", events, err)
	}
	s.refuses(refusal)(s.Commit("t", true))
	s.wantSent("")
}

func TestDisconnect(t *testing.T) {
	s := open(t, frame.V12)
	s.ok(s.Disconnect())
	s.wantSent("DISCONNECT receipt:1")
	s.refuses(session.ErrClosed)(s.Send(hello, plain))
	if events, err := s.receive("RECEIPT receipt-id:1"); len(events) != 1 || !errors.Is(err, session.ErrClosed) {
		t.Errorf("%+v, %v", events, err)
	}
}

func TestRabbitMQAcksAllOrNone(t *testing.T) {
	s := connect(t, session.Config{}, "version:1.2 server:RabbitMQ/4.2.5")
	m := s.deliver("a", session.AckClient, 2)
	broken := s.event("MESSAGE subscription:a message-id:a3", session.Delivered).Delivery
	s.refuses(session.ErrProtocol)(s.Ack(broken, plain))
	s.wantBacklog("a", 3, 0)
	s.ok(s.Ack(m[2], session.Request{Confirm: true}))
	s.wantSent("ACK id:ack-a1 | ACK id:ack-a2 receipt:1")
}

func TestRabbitMQHasOneManualSubscriptionIn10(t *testing.T) {
	s := connect(t, session.Config{}, "server:RabbitMQ/3.10.8")
	s.deliver("a", session.AckClient, 1)
	s.deliver("b", session.AckAuto, 1)
	s.ok(s.Unsubscribe("a", nil, false))
	s.refuses(session.ErrUnsupported)(s.Subscribe(subscription("c", session.AckClient), false))
}

func TestRabbitMQStragglerIsNoFailure(t *testing.T) {
	const straggler = "ERROR\nmessage:Subscription not found\n\nThere is no current subscription with tag 'T_a'.\x00"
	for _, c := range []struct {
		server       string
		left, isFine bool
	}{{"RabbitMQ/3.10.8", true, true}, {"RabbitMQ/3.10.8", false, false}, {"other", true, false}} {
		s := connect(t, session.Config{}, "version:1.2 server:"+c.server)
		if s.deliver("a", session.AckClient, 0); c.left {
			s.ok(s.Unsubscribe("a", nil, false))
		}
		if _, err := s.Receive(s.now, []byte(straggler)); (err == nil) != c.isFine {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestEscapesIn10FollowTheBroker(t *testing.T) {
	for server, want := range map[string]struct{ sent, read string }{
		"other":           {`a:\`, `\c`},
		"ActiveMQ/5.17.2": {`a\c\\`, `\c`},
		"RabbitMQ/3.10.8": {`a\c\\`, ":"},
	} {
		s := connect(t, session.Config{}, "server:"+server)
		s.refuses(frame.ErrUnencodable)(s.Send(with("h", "1\nforged:2"), plain))
		s.ok(s.Send(with("h", `a:\`), plain))
		s.wantSent("SEND destination:/q h:" + want.sent)
		if got := s.event(`MESSAGE h:\c`, session.Straggler).Header.Get("h"); got != want.read {
			t.Errorf("%s: read %q, want %q", server, got, want.read)
		}
	}
}
