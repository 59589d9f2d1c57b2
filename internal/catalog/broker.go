package catalog

import (
	"crypto/tls"
	"net/url"
	"strings"
)

// BrokerSpec is what a stomp source or endpoint needs besides its URL.
type BrokerSpec struct {
	Destination string `json:"destination,omitempty" doc:"The broker's queue or topic, such as /queue/events."`
	Login       string `json:"login,omitempty" file:"either" doc:"The broker's user."`
	Passcode    string `json:"passcode,omitempty" file:"secret" writeOnly:"true" doc:"The broker's password. Give it again when the host changes."`
	Host        string `json:"host,omitempty" doc:"The broker's virtual host."`
}

// Broker is a STOMP destination and the way to it.
type Broker struct {
	URL, Destination, Login, Passcode, Host string
	// Text asks for messages that JMS consumers get as a TextMessage.
	Text bool
	// Prefetch is how many messages a source takes before it has acknowledged any.
	Prefetch int
	// TLS is nil for the defaults.
	TLS *tls.Config
}

func compileBroker(c checker, spec BrokerSpec, u *url.URL, config *tls.Config) *Broker {
	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		c.at("url").rejectf("a broker's URL ends after its port: name the queue in destination, and a virtual host in host")
	}
	if spec.Destination == "" {
		c.at("destination").rejectf("is required, such as /queue/events")
	}
	if spec.Passcode != "" && spec.Login == "" {
		c.at("login").rejectf("is required with passcode")
	}
	c.at("destination").line(spec.Destination, maxText)
	c.at("login").line(spec.Login, maxText)
	c.at("passcode").line(spec.Passcode, maxCredential)
	c.at("host").line(spec.Host, maxText)
	return &Broker{
		URL: u.Scheme + "://" + u.Host, Destination: spec.Destination,
		Login: spec.Login, Passcode: spec.Passcode, Host: spec.Host, TLS: config,
	}
}
