package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/hooklab/hooklab/internal/secret"
)

// LoadCertificate reads the TLS files, if there are any, for new connections. After an error the old certificate stays.
func (s *Server) LoadCertificate() error {
	o := s.options
	if o.TLSCert == "" {
		return nil
	}
	chain, chainErr := secret.ReadFile(o.TLSCert)
	key, keyErr := secret.ReadFile(o.TLSKey)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return fmt.Errorf("reading the TLS certificate and key: %w", err)
	}
	cert, err := tls.X509KeyPair([]byte(chain), []byte(key))
	if err != nil {
		return fmt.Errorf("%s and %s must be a PEM certificate chain and its unencrypted key: %w", o.TLSCert, o.TLSKey, err)
	}
	if time.Now().After(cert.Leaf.NotAfter) {
		s.Log.Warn("the TLS certificate has expired, so senders will refuse it", "file", o.TLSCert, "expired", cert.Leaf.NotAfter)
	}
	s.cert.Store(&cert)
	return nil
}

func (s *Server) secure(listener net.Listener) net.Listener {
	if s.cert.Load() == nil {
		return listener
	}
	return tls.NewListener(listener, &tls.Config{
		NextProtos:     []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.cert.Load(), nil },
	})
}

// Origin is the scheme and address that the gateway listens on.
func (s *Server) Origin() string {
	if s.cert.Load() != nil {
		return "https://" + s.Addr().String()
	}
	return "http://" + s.Addr().String()
}
