package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
)

// quoted keeps text one word to a shell.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// known gives a credential for a command if this page reveals it, and otherwise the variable to put it in.
func (r *request) known(kind credential, variable string) (word string, revealed bool) {
	if i := slices.IndexFunc(r.Revealed, func(c credential) bool { return c.Label == kind.Label }); i >= 0 {
		return quoted(r.Revealed[i].Value), true
	}
	return `"$` + variable + `"`, false
}

// sendCommand sends a source a sample event. It is "" for a broker's queue.
func (r *request) sendCommand(s source) string {
	switch s.Type {
	case catalog.TypeSTOMP:
		return ""
	case catalog.TypeApplication:
		token, _ := r.known(sources.token, "APP_TOKEN")
		return fmt.Sprintf("curl %s \\\n  --oauth2-bearer %s \\\n  -H \"Idempotency-Key: $(date +%%s)\" -H 'Content-Type: application/json' \\\n  -d '{\"order\": 1001}'",
			quoted(r.Site.URL+"/api/v1/publish/order.paid"), token)
	}
	command := fmt.Sprintf("hooklab send --provider %s --secret-env SECRET --type ping \\\n  --url %s -", s.Type, quoted(s.Address))
	if secret, revealed := r.known(sources.secret, "SECRET"); revealed {
		command = "SECRET=" + secret + " \\\n  " + command
	}
	return `echo '{"type": "ping"}' |` + "\n  " + command
}

// listenCommand forwards a pull endpoint's deliveries. It is "" for any other endpoint.
func (r *request) listenCommand(e catalog.EndpointView) string {
	if e.URL != pullURL {
		return ""
	}
	token, _ := r.known(endpoints.token, "PULL_TOKEN")
	return fmt.Sprintf("HOOKLAB_URL=%s \\\nHOOKLAB_TOKEN=%s \\\n  hooklab listen %s --to http://localhost:3000/webhooks", quoted(r.Site.URL), token, e.Name)
}

func (r *request) portalCommand() string {
	return fmt.Sprintf("curl -X POST --oauth2-bearer \"$HOOKLAB_TOKEN\" \\\n  %s", quoted(r.Site.URL+"/api/v1/tenants/"+r.Tenant+"/consumers/cus_A1/portal"))
}
