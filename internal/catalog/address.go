package catalog

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxURL  = 2048
	maxPEM  = 512 << 10
	maxText = 1024
)

var (
	httpSchemes   = []string{"https", "http"}
	brokerSchemes = []string{"stomp", "stomp+tls"}

	// The start of a URL, up to where a password, a query or a random part could be.
	harmlessStart = regexp.MustCompile(`^([\w+]+:/+)?[\w. -]*(:\d{1,6}\b)?(/[a-z]{1,12}\b)*/?`)
)

func describeURL(text string, secret bool) string {
	start := harmlessStart.FindString(text)
	switch {
	case secret || start == "" || strings.Contains(text, "@"):
		return "the URL"
	case start != text:
		return quote(start + "…")
	}
	return quote(text)
}

// url parses a URL with one of the schemes. A bad one gives an empty URL.
func (c checker) url(text string, secret bool, schemes ...string) *url.URL {
	u, err := url.Parse(text)
	switch {
	case text == "":
		c.rejectf("is required")
	case len(text) > maxURL:
		c.rejectf("is longer than %d bytes", maxURL)
	case err == nil && u.User != nil:
		c.rejectf("must not hold a user or password: give them as login and passcode for a broker, or else as an Authorization header")
	case err != nil || strings.ContainsFunc(text, unicode.IsSpace):
		c.rejectf("%s cannot be parsed: look for spaces, and for characters that need %%-escapes", describeURL(text, secret))
	case !slices.Contains(schemes, u.Scheme):
		c.rejectf("%s must start with one of %s:", describeURL(text, secret), strings.Join(schemes, ":, "))
	case u.Scheme == pullScheme:
		if text == pullScheme+":" {
			return u
		}
		c.rejectf("%s must be just pull:", describeURL(text, secret))
	case u.Hostname() == "":
		c.rejectf("%s has no host", describeURL(text, secret))
	case !validPort(u.Port()):
		c.rejectf("%s has a port that is not between 1 and 65535", describeURL(text, secret))
	default:
		return u
	}
	return &url.URL{}
}

func validPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return text == "" || err == nil && port > 0
}

func usesTLS(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "stomp+tls" }

// origin is a URL's scheme, host and port.
func origin(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}

// TLSSpec sets whom a connection trusts, and who it says it is.
type TLSSpec struct {
	CA         string `json:"ca,omitempty" file:"either" doc:"PEM certificates to trust in place of the system's."`
	ClientCert string `json:"client_cert,omitempty" file:"either" doc:"A PEM certificate chain to present."`
	ClientKey  string `json:"client_key,omitempty" file:"secret" writeOnly:"true" doc:"The PEM key of client_cert. Give it again when the host changes."`
}

// compileTLS lays a spec over another's config and key. The spec's authorities are added to roots.
func compileTLS(c checker, spec TLSSpec, roots *x509.CertPool, base *tls.Config, baseKey string) (config *tls.Config, key string) {
	if config = base.Clone(); config == nil {
		config = &tls.Config{}
	}
	if len(spec.CA)+len(spec.ClientCert)+len(spec.ClientKey) > maxPEM {
		c.at("ca").rejectf("with client_cert and client_key, is longer than %d bytes", maxPEM)
		return config, ""
	}
	for field, public := range map[string]string{"ca": spec.CA, "client_cert": spec.ClientCert} {
		if strings.Contains(public, "PRIVATE KEY") {
			c.at(field).rejectf("holds a private key, and is not kept secret: give the key as client_key alone")
		}
	}
	if spec.CA != "" {
		if config.RootCAs = roots; !roots.AppendCertsFromPEM([]byte(spec.CA)) {
			c.at("ca").rejectf("holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----")
		}
	}
	switch {
	case spec.ClientCert == "" && spec.ClientKey == "":
	case spec.ClientCert == "":
		c.at("client_cert").rejectf("is required with client_key")
	case spec.ClientKey == "":
		c.at("client_key").rejectf("is required with client_cert")
	default:
		pair, err := tls.X509KeyPair([]byte(spec.ClientCert), []byte(spec.ClientKey))
		if err != nil {
			c.at("client_cert").rejectf("is not a PEM certificate that goes with client_key: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	digest := sha256.Sum256(encode([]string{baseKey, spec.CA, spec.ClientCert, spec.ClientKey}))
	return config, hex.EncodeToString(digest[:16])
}

// ownTLS is compileTLS for one URL.
func ownTLS(c checker, spec TLSSpec, u *url.URL, base *tls.Config, baseKey string) (config *tls.Config, key string) {
	if !usesTLS(u) && u.Scheme != "" {
		c.refuseFields(spec, "needs an https:// or stomp+tls:// URL")
		return nil, ""
	}
	if spec == (TLSSpec{}) {
		return base, baseKey
	}
	return compileTLS(c, spec, x509.NewCertPool(), base, baseKey)
}
