package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/problem"
)

const (
	urlVariable    = "HOOKLAB_URL"
	tokenVariable  = "HOOKLAB_TOKEN"
	tenantVariable = "HOOKLAB_TENANT"

	// answerTime outlasts the longest wait that the API offers.
	answerTime = 2 * time.Minute
	// maxAnswer has room for the largest body, escaped.
	maxAnswer = 1 << 30
)

// gateway is a running gateway, as one command talks to it.
type gateway struct {
	printer
	ctx                context.Context
	url, token, tenant string
}

// remote makes cmd a command that talks to a running gateway, with --url, --token-env, --tenant and --json.
func remote(cmd *cobra.Command, run func(g *gateway, args []string) error) *cobra.Command {
	flags := cmd.Flags()
	flags.String("url", "", "the gateway's `URL` (default $"+urlVariable+", or the local gateway)")
	flags.String("token-env", tokenVariable, "the `variable` that holds the token")
	flags.String("tenant", "", "the tenant's `name` (default $"+tenantVariable+", or the token's own, or default)")
	flags.Bool("json", false, "print JSON, for scripts")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := connect(cmd)
		if err != nil {
			return err
		}
		return run(g, args)
	}
	return cmd
}

func connect(cmd *cobra.Command) (*gateway, error) {
	flag := func(name string) string { return cmd.Flag(name).Value.String() }
	g := &gateway{
		printer: printer{cmd.OutOrStdout(), cmd.ErrOrStderr(), flag("json") == "true"}, ctx: cmd.Context(),
		url:    strings.TrimRight(strings.TrimSpace(cmp.Or(flag("url"), os.Getenv(urlVariable))), "/"),
		token:  strings.TrimSpace(os.Getenv(flag("token-env"))),
		tenant: cmp.Or(flag("tenant"), os.Getenv(tenantVariable)),
	}
	// The admin token goes unasked only to the gateway that `hooklab serve` would start here.
	if g.url == "" {
		g.url = "http://" + cmp.Or(os.Getenv("HOOKLAB_LISTEN"), defaultListen)
		if g.token == "" && !cmd.Flag("token-env").Changed {
			g.token = localAdminToken()
		}
	}
	if u, err := url.Parse(g.url); err != nil || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, usagef("--url or %s must be the gateway's address, such as https://hooks.example.com", urlVariable)
	}
	if g.token == "" {
		return nil, usagef("set %s, or the variable that --token-env names, to a token of the gateway at %s", tokenVariable, g.url)
	}
	return g, nil
}

func localAdminToken() string {
	saved, _ := secret.ReadFile(filepath.Join(filepath.Dir(cmp.Or(os.Getenv("HOOKLAB_DB"), defaultDB)), server.AdminTokenFile)) // may be absent
	return cmp.Or(strings.TrimSpace(os.Getenv(server.AdminTokenVariable)), saved)
}

// apiPath fills each %s of a path with a name or an id, which stays one segment whatever it holds.
func apiPath(format string, names ...string) string {
	escaped := make([]any, len(names))
	for i, name := range names {
		escaped[i] = url.PathEscape(name)
	}
	return fmt.Sprintf(format, escaped...)
}

// tenantName asks the gateway whose token it is, unless the user has said.
func (g *gateway) tenantName() (string, error) {
	if g.tenant == "" {
		me, err := g.call(http.MethodGet, "/me", nil)
		if err != nil {
			return "", err
		}
		g.tenant = cmp.Or(me.Get("tenant").Str, model.DefaultTenant)
	}
	return g.tenant, nil
}

// call sends a request, and gives the JSON of the answer. A path is under the tenant's, or under /api/v1 if it
// starts with a slash. A body is nil, bytes to send as they are, or a value to encode. A refusal is a *problem.Error.
func (g *gateway) call(method, path string, body any) (gjson.Result, error) {
	return g.callWith(method, path, body, nil)
}

func (g *gateway) callWith(method, path string, body any, header http.Header) (answer gjson.Result, err error) {
	if !strings.HasPrefix(path, "/") {
		tenant, err := g.tenantName()
		if err != nil {
			return answer, err
		}
		path = strings.TrimSuffix(apiPath("/tenants/%s/", tenant)+path, "/")
	}
	text, isText := body.([]byte)
	if !isText && body != nil {
		text = encodeJSON(body)
	}
	ctx, cancel := context.WithTimeout(g.ctx, answerTime)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, g.url+"/api/v1"+path, bytes.NewReader(text))
	if err != nil {
		return answer, err
	}
	req.Header.Set("Content-Type", "application/json")
	for name, values := range header {
		req.Header[name] = values
	}
	req.Header.Set("Authorization", "Bearer "+g.token)
	// A redirect would turn a POST into a GET, and take the token along.
	resp, err := (&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}).Do(req)
	if err == nil {
		defer resp.Body.Close()
		text, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	}
	switch {
	case err != nil:
		return answer, g.unreachable(err)
	case resp.StatusCode == http.StatusNoContent || resp.StatusCode/100 == 2 && json.Valid(text):
		return gjson.ParseBytes(text), nil
	}
	return answer, g.refusal(resp, text)
}

// codeUnreachable is the code of a request that got no answer, and may or may not have had its effect.
const codeUnreachable = "gateway_unreachable"

func (g *gateway) unreachable(err error) error {
	if g.ctx.Err() != nil {
		return g.ctx.Err()
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the path may hold a token that was pasted by mistake
	}
	return problem.New(0, codeUnreachable, fmt.Sprintf("no answer from %s: %s", g.url, printable(err.Error())),
		"Start the gateway with `hooklab serve`, or name a running one in "+urlVariable+".")
}

// codeUnexpected is the code of an answer that is not a gateway's.
const codeUnexpected = "unexpected_answer"

// refusal reads a problem, and leaves nothing in it that a terminal would act on.
func (g *gateway) refusal(resp *http.Response, text []byte) *problem.Error {
	p := &problem.Error{}
	if json.Unmarshal(text, p) != nil || p.Code == "" {
		p = problem.New(0, codeUnexpected, fmt.Sprintf("%s answered %d, and not as a gateway does", g.url, resp.StatusCode),
			"Check "+urlVariable+", and any proxy in between. Redirects are not followed.")
	}
	p.Status, p.Code, p.Detail, p.Fix = resp.StatusCode, printable(p.Code), printable(p.Detail), printable(p.Fix)
	for i, m := range p.Errors {
		p.Errors[i] = problem.Mistake{Path: printable(m.Path), Detail: printable(m.Detail)}
	}
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31); err == nil {
		p.RetryAfter = time.Duration(seconds) * time.Second
	}
	return p
}

// send is call, and prints the answer.
func (g *gateway) send(method, path string, body any) error {
	answer, err := g.call(method, path, body)
	if err != nil {
		return err
	}
	return g.show(answer)
}
