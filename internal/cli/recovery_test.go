package cli

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/model"
)

func TestDeadLettersAreCountedAndRecovered(t *testing.T) {
	withGateway(t, func(s shell, g *gatewaytest.Gateway, receiver *gatewaytest.Receiver) {
		s.Setenv("SHOP", s.field("sources create shop type=application", "token"))
		s.expect(0, "endpoints create out url="+receiver.URL, "out")
		s.expect(0, "routes create all from=shop to=out", "all")
		event := s.field("publish order.paid - --token-env SHOP", "id")
		g.AwaitDeliveries(model.Dead, 1)

		s.expect(0, "dead-letters", `\nout +http_404 +1 `)
		s.expect(0, "dead-letters --rejected", `^SOURCE.*\n$`)
		s.expect(0, "bulk discard --endpoint out --since 1h --dry-run", `count +1\nof +dead letters`)
		s.expect(0, "bulk discard --rejected --yes", `count +0\nof +rejected events`)
		s.expect(1, "bulk discard", `This will discard 1 dead letter\. Go on\?.*\nNothing was changed`)
		s.expect(2, "bulk discard --yes --endpoint=", "--endpoint is empty")
		if status := Run(s.Context(), []string{"bulk", "retry"}, strings.NewReader("y\r\n"), io.Discard, io.Discard); status != 0 {
			s.Fatalf("answering y gave %d", status)
		}
		g.AwaitDeliveries(model.Delivered, 1)

		g.Manage(http.MethodPost, "endpoints/out/pause", "").Expect(http.StatusOK)
		job := s.field("bulk replay --type order.* --yes --detach", "id")
		s.expect(0, "jobs wait "+job, `state +finished\ntotal +1\ndone +1`)
		s.expect(0, "jobs", job+` .* replay .* finished .*\n.* retry `)
		s.expect(0, "cancel "+g.Deliveries(model.Pending)[0].ID.String(), `state +cancelled`)
		s.expect(1, "discard "+event, "not_rejected")
		s.expect(0, "erase "+event, `state +erased`)
	})
}
