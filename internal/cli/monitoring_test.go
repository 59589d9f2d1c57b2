package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/signature"
)

func TestMonitoringCommands(t *testing.T) {
	withGateway(t, func(s shell, g *gatewaytest.Gateway, receiver *gatewaytest.Receiver) {
		s.Setenv("PROVIDER_SECRET", gatewaytest.ProviderSecret)
		s.expect(0, "sources create hook type=stripe secret_env=PROVIDER_SECRET", "hook")
		s.expect(0, "sources create github type=github secret_env=PROVIDER_SECRET", "github")
		s.expect(0, "endpoints create out url="+receiver.URL, "out")
		s.expect(0, "routes create r from=github to=out", "out")
		m := signature.Message{Type: "push", Body: []byte(`{}`)}
		g.Hook("github", "github", m).Expect(http.StatusOK)
		g.Hook("hook", "github", m).Expect(http.StatusUnauthorized)
		g.Await("two alerts", func() bool { return strings.Count(g.Logged(), `"msg":"alert"`) == 2 })
		g.Await("a finding", func() bool { return s.field("refusals hook", "items.0.finding.code") != "" })

		s.expect(0, "health", `out +failing +off +0 +- +1 +0 +-\n`)
		s.expect(0, "alerts", `dead_letters +out +- +- +http_404`)
		s.expect(0, "slo", `refused +1\n`)
		s.expect(0, "slo out --window 1h", `(?s)window +1h\n.*refused +0\n.*dead +1\n`)
		s.expect(1, "slo absent", "no such endpoint")
		s.expect(0, "refusals hook", `signature_missing +1 +2 +wrong_provider .*github`)
	})
}
