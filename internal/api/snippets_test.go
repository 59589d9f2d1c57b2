//go:build services

package api_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

// Each driver follows its language's snippets. It publishes an event of each type in $TYPES, and verifies each request in $REQUESTS.
var snippetLanguages = []struct{ fence, program, file, driver string }{
	{"js", "node", "main.mjs", `
for (const type of JSON.parse(process.env.TYPES)) {
  await publish(type, { note: "é" }, { key: type, consumer: "c" }).then((a) => console.log(a.duplicate), (e) => console.log(e.message));
}
for (const r of JSON.parse(process.env.REQUESTS)) console.log(verify(r.Secret, r.Headers, Buffer.from(r.Body)));`},
	{"python", "python3", "main.py", `
for event_type in json.loads(os.environ["TYPES"]):
    try:
        print(json.dumps(publish(event_type, {"note": "é"}, key=event_type, consumer="c")["duplicate"]))
    except RuntimeError as error:
        print(error)
for r in json.loads(os.environ["REQUESTS"]):
    print(json.dumps(verify(r["Secret"], r["Headers"], r["Body"].encode())))`},
}

type toVerify struct {
	Secret, Body string
	Headers      map[string]string
}

func newToVerify(secret, body string, header http.Header) toVerify {
	r := toVerify{secret, body, map[string]string{}}
	for name := range header {
		r.Headers[strings.ToLower(name)] = header.Get(name)
	}
	return r
}

// flakyProxy lets the gateway store each of the first two requests, and then drops the connection or answers 503.
func flakyProxy(t *testing.T, gateway string) (address string, requests *atomic.Int64) {
	proxy, requests := httputil.NewSingleHostReverseProxy(must(url.Parse(gateway))), new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case 2:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			gatewaytest.Status(http.StatusServiceUnavailable, "Retry-After", "0")(w, r)
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func signedAt(at time.Time) http.Header {
	signer := must(signature.NewSigner(signature.Config{Provider: "standard-webhooks", Secrets: []string{gatewaytest.EndpointSecret}}))
	header := http.Header{}
	for _, h := range must(signer.Sign(signature.Message{ID: "1", Body: []byte("{}")}, at)).Headers {
		header.Set(h.Name, h.Value)
	}
	return header
}

func TestTheManualsSnippetsPublishAndVerify(t *testing.T) {
	t.Parallel()
	page := string(must(os.ReadFile("../../docs/publishing.md")))
	for _, language := range snippetLanguages {
		t.Run(language.fence, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db string) {
				receiver := gatewaytest.NewReceiver(t, nil)
				g := gatewaytest.Start(t, db, appOnly+"contracts: [{source: app, type: refused, schema: {required: [id]}}]")
				const old = gatewaytest.EndpointSecret
				subscribe(g, "out", receiver.URL, `,"consumer":"c","secret":"`+old+`"`)
				next := credential(g.Manage(post, "endpoints/out/rotate", ""), http.StatusOK).Secret
				publish(g, "a", `{"note": "é"}`, "Hooklab-Consumer", "c")
				got := receiver.Next()

				var program string
				for _, block := range regexp.MustCompile("(?s)```"+language.fence+"\r?\n(.*?)```").FindAllStringSubmatch(page, -1) {
					program += block[1]
				}
				file := filepath.Join(t.TempDir(), language.file)
				if err := os.WriteFile(file, []byte(program+language.driver), 0o600); err != nil {
					t.Fatal(err)
				}
				proxy, requests := flakyProxy(t, g.URL)
				cmd := exec.CommandContext(t.Context(), language.program, file)
				cmd.Env = append(os.Environ(), "HOOKLAB_URL="+proxy, "no_proxy=127.0.0.1", "SHOP_TOKEN="+gatewaytest.AppToken, `TYPES=["order.paid","refused"]`,
					"REQUESTS="+string(must(json.Marshal([]toVerify{
						newToVerify(next, got.Body, got.Header), newToVerify(old, got.Body, got.Header), newToVerify(old, "{}", signedAt(time.Now())),
						newToVerify(signature.NewSecret(), got.Body, got.Header), newToVerify(old, got.Body+" ", got.Header), newToVerify(old, got.Body, nil),
						newToVerify(old, "{}", signedAt(time.Now().Add(-10*time.Minute))), newToVerify(old, "{}", signedAt(time.Now().Add(10*time.Minute))),
					}))))
				output, err := cmd.CombinedOutput()
				if want := `^true\nnot published: .*contract_violation.*\n+(true\n){3}(false\n){5}$`; err != nil || !regexp.MustCompile(want).Match(output) {
					t.Fatalf("%v: got\n%swant %s", err, output, want)
				}
				if events := items[manage.Event](g, "events?type=order.paid&consumer=c"); len(events) != 1 || requests.Load() != 4 {
					t.Errorf("%d requests made %d events, want three for one event and one for the refusal", requests.Load(), len(events))
				}
			})
		})
	}
}
