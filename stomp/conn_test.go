package stomp_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/stomp"
	"github.com/hooklab/hooklab/stomp/frame"
)

// jasonrbriggs/stomp.py#155
func TestHandshakeWithoutAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, dialed := dialPeer(t, stomp.Options{})
		p.expect(frame.Connect, "host:/", "heart-beat:10000,10000")
		p.fails(<-dialed, context.DeadlineExceeded)
		p.expectEnd()

		p, dialed = dialPeer(t, stomp.Options{Versions: versions[:1], Login: "me", Passcode: "pw", Host: "v"})
		p.expect(frame.Connect, "accept-version:1.0", "heart-beat:", "login:me", "passcode:pw", "host:v")
		p.link.Close()
		p.fails(<-dialed, stomp.ErrConnectionLost)
	})
}

// stomp-js/stompjs#188, and go-stomp's ignoring of 0,0.
func TestBrokerDeclinesHeartBeats(t *testing.T) {
	for _, connected := range []string{"version:1.2", "version:1.2 heart-beat:0,0"} {
		scripted(t, stomp.Options{}, connected, func(p *peer) {
			p.must(p.link.SetReadDeadline(time.Now().Add(time.Hour)))
			if n, _ := p.link.Read(make([]byte, 1)); n > 0 {
				p.Fatal("it sent a heart-beat")
			}
			p.must(p.link.SetReadDeadline(time.Time{}))
			p.roundTrip()
		})
	}
}

// go-stomp/stomp#32, jasonrbriggs/stomp.py#346
func TestHeartBeatsGoOnWhileNobodyReceives(t *testing.T) {
	scripted(t, stomp.Options{HeartBeat: time.Second}, "version:1.2 heart-beat:1000,1000", func(p *peer) {
		sub := p.subscribe(stomp.SubscribeOptions{ID: "s"})
		p.deliver("s", 1, 2)
		var beats strings.Builder
		heard := later(func() error { _, err := io.Copy(&beats, p.link); return err })
		for range 28 {
			time.Sleep(2500 * time.Millisecond)
			p.writeRaw("\n")
		}
		p.receive(sub, 1)
		silent := time.Now()
		p.must(<-heard)
		p.fails(p.conn.Err(), stomp.ErrHeartBeat)
		if time.Since(silent) != 3*time.Second || beats.Len() < 73 || strings.Trim(beats.String(), "\n") != "" {
			p.Errorf("ended after %v of silence, having sent %q", time.Since(silent), beats.String())
		}
	})
}

// go-stomp/stomp#88
func TestCloseWorksOnAStalledLink(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sent := p.send(p.ctx)
		p.stillWaits(sent)
		p.fails(p.conn.Close(), context.DeadlineExceeded)
		p.fails(<-sent, stomp.ErrOutcomeUnknown, stomp.ErrClosed)
		p.must(p.conn.Close())
	})
}

func TestDisconnectLetsReceiptsArrive(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sent, f := p.send(p.ctx), p.expect(frame.Send)
		disconnected := p.async(p.conn.Disconnect)
		p.stillWaits(disconnected)
		p.fails(<-p.send(p.ctx), stomp.ErrNotSent, stomp.ErrClosed)
		p.confirm(f)
		p.must(<-sent)
		p.confirm(p.expect(frame.Disconnect))
		p.must(<-disconnected)
		p.fails(p.conn.Err(), stomp.ErrClosed)
		p.expectEnd()
	})
}

// jasonrbriggs/stomp.py#394
func TestDrainLetsAcksFinish(t *testing.T) {
	inEachVersion(t, func(p *peer) {
		sub, m := p.first()
		p.deliver("s", 2, 3)
		drained := p.async(p.conn.Drain)
		p.stillWaits(drained)
		p.deliver("s", 4, 4)
		p.receiveFails(sub, stomp.ErrClosed)
		p.must(m.Ack(p.ctx))
		p.expectAck(frame.Ack, 1)
		p.confirm(p.expect(frame.Disconnect))
		p.must(<-drained)
	})
}
