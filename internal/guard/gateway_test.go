package guard_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/guard"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store/storetest"
)

const proxyAddress = "proxy.test:3128"

// net/http reads the proxy's variables once for the process. Names under example.com go direct.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"HTTP_PROXY": "http://" + proxyAddress, "HTTPS_PROXY": "http://" + proxyAddress, "NO_PROXY": "example.com"} {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

// site is a gateway whose every lookup and dial goes to a fake network.
type site struct {
	*testing.T
	*guard.Network
	g *gatewaytest.Gateway
}

func newSite(t *testing.T, db, config string, wires map[string]string) site {
	n := guard.NewNetwork(wires)
	return site{t, n, gatewaytest.Start(t, db, config+"\nendpoint_defaults: {retry: []}", func(o *server.Options) {
		o.Dial, o.Guard = n.Dialer(), []guard.Option{guard.WithResolver(n), guard.WithDialer(n.Dialer())}
	})}
}

func (s site) put(fields map[string]string) gatewaytest.Response {
	body, _ := json.Marshal(fields)
	return s.g.Manage(http.MethodPut, "endpoints/out", string(body))
}

// try saves the endpoint if fields are given, and sends it a test event, whose attempt must have a cause and a detail.
func (s site) try(fields map[string]string, cause, detail string) {
	s.Helper()
	if fields != nil {
		if saved := s.put(fields); saved.Status/100 != 2 {
			s.Fatal(saved.Body)
		}
	}
	sent := gatewaytest.Decode[manage.TestSent](s.g.Manage(http.MethodPost, "endpoints/out/test", "").Expect(http.StatusAccepted))
	var attempts []manage.Attempt
	s.g.Await("an attempt", func() bool {
		attempts = gatewaytest.Decode[manage.List[manage.Attempt]](s.g.Manage(http.MethodGet, "deliveries/"+sent.DeliveryID+"/attempts", "")).Items
		return len(attempts) > 0
	})
	if got := attempts[0]; got.Cause != cause || !strings.Contains(got.Detail, detail) {
		s.Errorf("got %+v, want the cause %q and %q", got, cause, detail)
	}
}

func (s site) expectRefusal(r gatewaytest.Response) {
	s.Helper()
	if r.Refused(http.StatusUnprocessableEntity, guard.Code); !strings.Contains(r.Body, "allow_networks") {
		s.Errorf("the refusal does not name allow_networks: %s", r.Body)
	}
}

func TestAGatewayRefusesAPrivateNameOnSaveAndAtEveryDial(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := gatewaytest.NewReceiver(t, gatewaytest.Status(http.StatusOK, "Connection", "close"))
		s := newSite(t, db, "", map[string]string{guard.PublicAddr + ":80": strings.TrimPrefix(receiver.URL, "http://")})
		endpoint := map[string]string{"url": "http://example.com/"}
		s.Resolve("example.com", guard.PublicAddr)
		s.expectRefusal(s.put(endpoint))
		s.g.WriteConfig("allow_http: true\nendpoint_defaults: {retry: []}")
		s.g.Restart()
		s.Resolve("example.com", "")
		s.try(endpoint, "dns", "no such host")

		for _, private := range []string{"10.0.0.1", "100.64.0.1", "64:ff9b::a00:1", "2002:a00:1::1", "::ffff:10.0.0.1"} {
			s.Resolve("example.com", guard.PublicAddr)
			s.try(nil, "", "")
			s.Resolve("example.com", private)
			s.try(nil, guard.Code, "allow_networks")
			s.expectRefusal(s.g.Manage(http.MethodPost, "endpoints", `{"name":"new","url":"https://example.com/"}`))
			s.expectRefusal(s.g.Manage(http.MethodPost, "sources", `{"name":"new","type":"stomp","url":"stomp+tls://example.com:61614","destination":"/queue/a"}`))
		}
		if got := s.Dialled(); !slices.Equal(got, slices.Repeat([]string{guard.PublicAddr + ":80"}, 5)) {
			t.Errorf("dialled %v", got)
		}
	})
}

func TestAGatewayUsesItsProxyAndKeepsADeniedTargetFromIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		seen := make(chan string, 10)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if seen <- r.Method + " " + r.RequestURI; r.Method == http.MethodConnect {
				w.WriteHeader(http.StatusForbidden)
			}
		}))
		t.Cleanup(proxy.Close)
		s := newSite(t, db, "allow_http: true", map[string]string{proxyAddress: proxy.Listener.Addr().String()})
		for _, c := range []struct{ url, cause, detail, proxied string }{
			{"http://customer.test/in", "", "", "POST http://" + guard.PublicAddr + ":80/in"},
			{"https://customer.test/in", "connection", "proxy: it answered 403", "CONNECT " + guard.PublicAddr + ":443"},
		} {
			s.Resolve("customer.test", guard.PublicAddr)
			s.try(map[string]string{"url": c.url}, c.cause, c.detail)
			s.Resolve("customer.test", "10.0.0.1")
			s.try(nil, guard.Code, "allow_networks")
			if len(seen) != 1 {
				t.Fatalf("the proxy saw %d requests for %s, want only the allowed one", len(seen), c.url)
			} else if got := <-seen; got != c.proxied {
				t.Errorf("the proxy saw %s, want %s", got, c.proxied)
			}
		}
	})
}

func TestAGatewayTrustsAPrivateCAOnlyWhenGivenItAndPresentsAClientCertificate(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		receiver := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/mutual" && len(r.TLS.PeerCertificates) == 0 {
				w.WriteHeader(http.StatusForbidden)
			}
		}))
		receiver.TLS, receiver.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequestClientCert}, log.New(io.Discard, "", 0)
		receiver.StartTLS()
		t.Cleanup(receiver.Close)
		der, err := x509.MarshalPKCS8PrivateKey(receiver.TLS.Certificates[0].PrivateKey)
		if err != nil {
			t.Fatal(err)
		}
		ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: receiver.Certificate().Raw}))
		key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))

		s := newSite(t, db, "", map[string]string{guard.PublicAddr + ":443": receiver.Listener.Addr().String()})
		s.Resolve("example.com", guard.PublicAddr)
		s.Resolve("not.named.example.com", guard.PublicAddr)
		s.try(map[string]string{"url": "https://example.com/"}, "tls", "give the endpoint that CA")
		s.try(map[string]string{"url": "https://example.com/", "ca": ca}, "", "")
		s.try(map[string]string{"url": "https://not.named.example.com/", "ca": ca}, "tls", "not not.named.example.com")
		s.try(map[string]string{"url": "https://example.com/mutual", "ca": ca, "client_cert": ca, "client_key": key}, "", "")
		// Neither the connection with the certificate nor the trust outlives the setting.
		s.try(map[string]string{"url": "https://example.com/mutual", "ca": ca}, "http_403", "")
		s.try(map[string]string{"url": "https://example.com/"}, "tls", "unknown authority")
	})
}
