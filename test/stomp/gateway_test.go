//go:build services

package stomp_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
	"github.com/hooklab/hooklab/stomp"
)

// way gives the settings by which a source or an endpoint reaches the queue.
func (s *site) way() string {
	return fmt.Sprintf("url: %q, destination: %s, login: %s, passcode_env: BROKER_PASSCODE, ca_file: %q", s.url, s.queue, s.broker.Login, s.broker.CAFile)
}

func (s *site) startGateway(config string) *gatewaytest.Gateway {
	return gatewaytest.Start(s, storetest.SQLite.New(s), config, gatewaytest.Env(map[string]string{"BROKER_PASSCODE": s.broker.Passcode}))
}

func awaitLink(g *gatewaytest.Node, path string, state model.LinkState) {
	g.Await(fmt.Sprint("the link of ", path, " to be ", state), func() bool {
		return gatewaytest.Decode[struct{ Link model.Link }](g.Manage(http.MethodGet, path, "").Expect(http.StatusOK)).Link.State == state
	})
}

func TestAMessageThatTheBrokerRefusesTakesNoOtherWithIt(t *testing.T) {
	onBrokers(t, latest, func(s *site) {
		g := s.startGateway(`
sources: [{name: github, type: github, secret_env: PROVIDER_SECRET}]
endpoints: [{name: bus, retry: [], message: text, ` + s.way() + `}]
routes: [{name: all, from: github, to: bus}]`)
		g.Manage(http.MethodPost, "endpoints/bus/pause", "").Expect(http.StatusOK)
		for i := range 20 {
			m := signature.Message{ID: fmt.Sprint(i), Type: "push", ContentType: "text/plain", Body: []byte("héllo")}
			if i == 10 { // The header is too long for ActiveMQ, and the body for RabbitMQ as it is set up.
				m.ContentType, m.Body = strings.Repeat("x", 12000), payload(3<<20)
			}
			g.Hook("github", "github", m).Expect(http.StatusOK)
		}
		g.Manage(http.MethodPost, "endpoints/bus/resume", "").Expect(http.StatusOK)
		owed := map[string]bool{}
		for _, d := range g.AwaitDeliveries(model.Delivered, 19) {
			owed[d.ID.String()] = true
		}
		g.AwaitDeliveries(model.Dead, 1)
		for sub := s.subscribe(s.dial(), ""); len(owed) > 0; {
			m := s.receive(sub)
			s.must(m.Ack(s.ctx))
			delete(owed, m.Header.Get("webhook-id"))
			// ActiveMQ gives a length to a BytesMessage, and none to a TextMessage.
			if string(m.Body) != "héllo" || m.Header.Get("type") != "push" || m.Header.Get("webhook-signature") == "" ||
				s.broker.Name == "ActiveMQ" && m.Header.Get("content-length") != "" {
				s.Fatalf("received %q with %q", m.Body, m.Header)
			}
		}
	})
}

func TestAnOversizedMessageStaysInItsQueue(t *testing.T) {
	onBrokers(t, latest, func(s *site) {
		conn, large := s.dial(), strings.Repeat("x", 100_000)
		s.must(conn.Send(s.ctx, stomp.Outgoing{Destination: s.queue, Body: []byte("1"), Header: stomp.Header{{Name: "type", Value: "job.made"}}}))
		s.send(conn, large, "after")
		g := s.startGateway(`sources: [{name: jobs, type: stomp, body_limit: 1KiB, ` + s.way() + `}]`)
		awaitLink(g.Node, "sources/jobs", model.LinkStopped)
		if events := g.Events(); len(events) != 1 || events[0].Type != "job.made" {
			s.Errorf("stored %+v", events)
		}
		s.wantLeft(large, "after")
	})
}
