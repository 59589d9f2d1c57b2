package catalog

import (
	"cmp"
	"crypto/tls"
	"slices"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/signature"
)

// EndpointSpec is an endpoint as users write it.
type EndpointSpec struct {
	Name     string `json:"name,omitempty" doc:"Unique among the tenant's endpoints."`
	URL      string `json:"url" file:"either" mark:"SecretURL" doc:"http(s)://…, stomp(+tls)://… or pull:"`
	Consumer string `json:"consumer,omitempty" doc:"The customer whose events it gets, or * for everyone's. It never changes."`
	Secret   string `json:"secret,omitempty" file:"secret" rest:"OldSecrets" doc:"Signs deliveries. Made if not given, and shown once."`
	Token    string `json:"token,omitempty" file:"secret" rest:"OldTokens" doc:"Opens a pull endpoint. Made if not given, and shown once."`
	DeliverySpec
	SchemeSpec
	BrokerSpec

	// Only the config file gives these.
	OldSecrets, OldTokens []string `json:"-"`
	SecretURL             bool     `json:"-"`
}

// Kind is how an endpoint is reached.
type Kind uint8

// The kinds of endpoint.
const (
	KindHTTP Kind = iota
	KindSTOMP
	KindPull
)

func (k Kind) String() string { return [...]string{"http", "stomp", "pull"}[k] }

const pullScheme = "pull"

var endpointSchemes = slices.Concat(httpSchemes, brokerSchemes, []string{pullScheme})

// Endpoint is where deliveries go.
type Endpoint struct {
	ID                     model.ID
	Tenant, Name, Consumer string
	// URL may hold a credential. ShownURL is the one for logs and errors.
	URL  string
	Kind Kind
	// SecretURL says that the URL is itself the secret.
	SecretURL bool
	// FromFile is an endpoint of the operator's, which the address guard leaves alone.
	FromFile, Paused bool
	// Gated says that a rate, a concurrency or a circuit was configured.
	Gated       bool
	Timeout     time.Duration
	Concurrency int
	// Rate is per second, or 0 for no limit.
	Rate float64
	// Retry is the waits between attempts.
	Retry   []time.Duration
	RetryOn StatusSet
	Circuit Circuit
	Headers []signature.Header
	// TLS is nil for the defaults. TLSKey is equal for equal configs, and "" for nil.
	TLS    *tls.Config
	TLSKey string
	Broker *Broker

	concurrencySet bool
	signers        *timeline[*lazySigner]
}

// Signer signs with the current secret, and with each old one whose grace period has not ended.
func (e *Endpoint) Signer(now time.Time) *signature.Signer { return e.signers.at(now).get() }

// Secrets are those that Signer signs with.
func (e *Endpoint) Secrets(now time.Time) []string { return e.signers.at(now).secrets }

// ShownURL is the endpoint's scheme, host and port.
func (e *Endpoint) ShownURL() string {
	if e.Kind == KindPull {
		return e.URL
	}
	return origin(e.URL)
}

// Serves says whether the endpoint may get a consumer's events. The consumer is "" for none.
func (e *Endpoint) Serves(consumer string) bool {
	return e.Consumer == consumer || e.Consumer == AnyConsumer
}

// setEndpoint validates a spec and makes it the resource's.
func (r *resource) setEndpoint(c checker, spec EndpointSpec, settings *Settings) (made issued) {
	c.at("name").name(spec.Name)
	if spec.Consumer != AnyConsumer {
		c.at("consumer").consumer(spec.Consumer)
	}
	r.Consumer, r.SecretURL = spec.Consumer, spec.SecretURL
	made.secret = r.setSecrets(lasting(append([]string{spec.Secret}, spec.OldSecrets...)...), signature.NewSecret)
	if compileEndpoint(c, r, spec, settings).Kind == KindPull {
		made.token = r.setTokens(c.at("token"), pullTokenPrefix, append([]string{spec.Token}, spec.OldTokens...)...)
	} else if r.Tokens = nil; spec.Token != "" {
		c.at("token").rejectf("is only for a pull: endpoint; send a receiver's token as an Authorization header")
	}
	spec.Secret, spec.Token = "", ""
	r.spec = encode(spec)
	return made
}

func compileEndpoint(c checker, r *resource, spec EndpointSpec, settings *Settings) *Endpoint {
	e, defaults := *settings.defaults, settings.spec.EndpointDefaults
	e.ID, e.Tenant, e.Name, e.Consumer = r.id, r.tenant, r.name, r.Consumer
	e.URL, e.SecretURL, e.FromFile, e.Paused = spec.URL, r.SecretURL, r.FromFile, r.Paused

	u := c.at("url").url(spec.URL, r.SecretURL, endpointSchemes...)
	e.TLS, e.TLSKey = ownTLS(c, spec.TLSSpec, u, e.TLS, e.TLSKey)
	switch {
	case slices.Contains(brokerSchemes, u.Scheme):
		e.Kind, e.Broker = KindSTOMP, compileBroker(c, spec.BrokerSpec, u, e.TLS)
		e.Broker.Text = cmp.Or(spec.Message, defaults.Message) == textMessage
		e.Headers = nil // the defaults are HTTP's, and could mean something else to a broker
	case u.Scheme != "":
		const why = "is only for a stomp:// or stomp+tls:// URL"
		c.refuseFields(spec.BrokerSpec, why)
		c.refuseFields(DeliverySpec{Message: spec.Message}, why)
	}
	if u.Scheme == pullScheme {
		e.Kind = KindPull
	}
	e.overlay(c, spec.DeliverySpec)

	if scheme := cmp.Or(spec.SignAs, defaults.SignAs); canSignAs(scheme) {
		e.signers = compileSigners(c, signingConfig(scheme, spec.SchemeSpec), r.Secrets)
	}
	return &e
}
