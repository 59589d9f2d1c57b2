package testenv

import (
	"crypto/tls"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Proxy is a throwaway nginx.
type Proxy struct {
	URL string
	TLS *tls.Config // a client's
	// Dir stands in for its folders of logs and certificates.
	Dir string
}

// Nginx runs the text of a conf.d file, changing only its port, its folders and the gateway's address.
func Nginx(tb testing.TB, site, gateway string) Proxy {
	tb.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			tb.Fatal("nginx is not installed: run `apt-get install nginx`")
		}
	}
	var port int
	must(tb, pickBrokerPorts(&port))
	box, err := newSandbox(`kill "$(cat pid)"`)
	must(tb, err)
	tb.Cleanup(box.Close)
	client, err := IssueCertificate(box.dir)
	must(tb, err)
	for _, name := range []string{"cert.pem", "key.pem"} {
		must(tb, box.owner.give(filepath.Join(box.dir, name)))
	}

	address := fmt.Sprint("127.0.0.1:", port)
	site = strings.NewReplacer("listen 443", "listen "+address, "127.0.0.1:8787", gateway,
		"/etc/hooklab/tls", box.dir, "/var/log/nginx", box.dir).Replace(site)
	must(tb, box.write("nginx.conf", `pid pid; error_log error.log; events {}
http {
client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
access_log off;
`+site+"}\n"))
	// It listens before it goes to the background.
	must(tb, box.run(program, "-p", box.dir, "-e", "error.log", "-c", "nginx.conf"))
	return Proxy{"https://" + address, client, box.dir}
}
