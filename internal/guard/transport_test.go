package guard

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func post(transport http.RoundTripper, target string) (string, error) {
	reply, err := (&http.Client{Transport: transport}).Post(target, "text/plain", strings.NewReader("hi"))
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}

// tlsReceiver answers with the Host it was asked for. Its certificate is for example.com.
func tlsReceiver(t *testing.T) (address string, trusting *http.Transport) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host) }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), server.Client().Transport.(*http.Transport).Clone()
}

func TestTransportWithoutProxy(t *testing.T) {
	receiver, base := tlsReceiver(t)
	n := &network{
		names: map[string]string{"example.com": publicAddr, "inside.test": "10.0.0.1"},
		wires: map[string]string{publicAddr + ":443": receiver},
	}
	transport := n.guard(false).Transport(base)
	defer transport.CloseIdleConnections()
	if got, err := post(transport, "https://example.com/"); got != "example.com" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, target := range []string{"http://example.com:443/", "https://inside.test/"} {
		if _, err := post(transport, target); !refused(err) {
			t.Errorf("%s: %v", target, err)
		}
	}
}

func TestTransportBehindPrivateProxy(t *testing.T) {
	receiver, base := tlsReceiver(t)
	seen := make(chan string, 10)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Method + " " + r.RequestURI + " " + r.Header.Get("Proxy-Authorization")
		if r.Method != http.MethodConnect {
			return
		}
		upstream, err := net.Dial("tcp", receiver)
		if err != nil {
			t.Error(err)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(upstream, client); upstream.Close() }()
		_, _ = io.Copy(client, upstream)
		client.Close()
	}))
	defer proxy.Close()
	n := &network{
		names: map[string]string{"example.com": publicAddr, "inside.test": "10.0.0.1"},
		wires: map[string]string{"10.0.0.9:3128": proxy.Listener.Addr().String()},
	}
	base.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "10.0.0.9:3128", User: url.UserPassword("u", "p")})
	transport := n.guard(true).Transport(base)
	defer transport.CloseIdleConnections()

	for _, target := range []string{"https://inside.test/", "http://inside.test/", "http://10.0.0.9:3128/"} {
		if _, err := post(transport, target); !refused(err) || len(n.dialled) > 0 {
			t.Fatalf("%s: %v after dialling %v", target, err, n.dialled)
		}
	}
	for target, want := range map[string]string{
		"https://example.com/":          "CONNECT " + publicAddr + ":443 Basic dTpw",
		"http://example.com/a%20b?c=d1": "POST http://" + publicAddr + ":80/a%20b?c=d1 Basic dTpw",
	} {
		if _, err := post(transport, target); err != nil {
			t.Fatalf("%s: %v", target, err)
		}
		if got := <-seen; got != want {
			t.Errorf("the proxy saw %q, want %q", got, want)
		}
	}
}
