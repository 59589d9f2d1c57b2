package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"
)

// receiver is every endpoint. It records what comes to /0, /1 and so on, and never answers any other path.
// Its exported fields are for config templates.
type receiver struct {
	URL    string
	CAFile string

	listener    net.Listener
	book        *ledger
	answerTime  time.Duration
	connections atomic.Int64
	closed      chan struct{}
}

func startReceiver(b *bench, book *ledger, answerTime time.Duration, secure bool) (*receiver, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &receiver{URL: "http://" + listener.Addr().String(), listener: listener, book: book, answerTime: answerTime, closed: make(chan struct{})}
	if secure {
		r.URL, r.CAFile = "https://"+listener.Addr().String(), filepath.Join(b.dir, "ca.pem")
		certificate, err := selfSign(r.CAFile)
		if err != nil {
			listener.Close()
			return nil, err
		}
		r.listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	go func() {
		for conn, err := r.listener.Accept(); err == nil; conn, err = r.listener.Accept() {
			r.connections.Add(1)
			go r.serve(conn)
		}
	}()
	return r, nil
}

func (r *receiver) serve(conn net.Conn) {
	defer conn.Close()
	for requests := newWire(conn); requests.next() == nil; {
		path, err := strconv.Atoi(string(requests.word[1:]))
		if err != nil {
			<-r.closed
			return
		}
		answer := "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
		if bytes.HasPrefix(requests.body, []byte(stuckStart)) {
			answer = "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n"
		} else {
			r.book.record(path, requests.body)
		}
		time.Sleep(r.answerTime)
		if _, err := io.WriteString(conn, answer); err != nil {
			return
		}
	}
}

// close drops the requests that hang. Other connections end with their client.
func (r *receiver) close() {
	r.listener.Close()
	close(r.closed)
}

// selfSign makes a certificate for loopback, and writes it to a file for clients to trust.
func selfSign(file string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key},
		os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
}
